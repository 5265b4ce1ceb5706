import { copyFileSync, statSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../refusal.ts";
import { MODE } from "../../review/paths.ts";
import { joinBytes, statOf } from "../files.ts";
import { Git, type GitExit, joinFields, splitFields } from "./git.ts";
import { type Repository, refuseUnfinishedOperation } from "./repository.ts";
import { inScratchFolder } from "./scratch.ts";

/** Git rereads a file only if it is no older than the index, so a copy with a fresh time would miss quick edits. */
export function copyIndex(from: string, to: string): void {
  const found = statSync(from, { throwIfNoEntry: false });
  if (!found) return;
  copyFileSync(from, to);
  utimesSync(to, found.atime, Math.floor(found.mtimeMs / 1000));
}

/** Gives `work` a git that has a copy of an index, so that the user's own is never written. */
const withCopyOf = <T>(index: string, root: string, work: (git: Git) => Promise<T>): Promise<T> =>
  inScratchFolder((folder) => {
    const copy = join(folder, "index");
    copyIndex(index, copy);
    return work(new Git(root, [], { GIT_INDEX_FILE: copy }));
  });

/** The user's files as a tree, uncommitted and untracked work included. */
export async function takeSnapshot(repository: Repository): Promise<string> {
  await refuseUnfinishedOperation(repository);
  return withCopyOf(join(repository.gitDir, "index"), repository.root, async (git) => {
    const tracked = await listIndex(git, ["-v"]);
    refuseConflicts(tracked);
    await revealHiddenEdits(git, repository.root, tracked);
    await addEverything(git);
    await dropPackageLinks(git, tracked);
    return git.text(["write-tree"]);
  });
}

/** What a commit made now would hold. For "git commit -a" or "git commit PATH", a hook is told of another index. */
export function stagedTree({ root, gitDir }: Repository): Promise<string> {
  const index = resolve(root, process.env.GIT_INDEX_FILE || join(gitDir, "index"));
  return withCopyOf(index, root, async (git) => {
    refuseConflicts(await listIndex(git, ["-v"]));
    return git.text(["write-tree"]);
  });
}

/** Empty before the first commit. */
export async function committedTree(git: Git): Promise<string> {
  const head = await git.attempt(["rev-parse", "--verify", "--quiet", "HEAD^{tree}"]);
  return head.exitCode === 0 ? head.stdout.toString().trim() : git.text(["mktree"], { input: "" });
}

/** Null if the index has no such file. */
export async function stagedFile(repository: Repository, path: string): Promise<Buffer | null> {
  const { exitCode, stdout } = await repository.git.attempt([
    "cat-file",
    "blob",
    `${await stagedTree(repository)}:${path}`,
  ]);
  return exitCode === 0 ? stdout : null;
}

/** The tree of a ref, and the one at which the current branch left it. */
export async function treesOfRef(git: Git, ref: string): Promise<{ tip: string; fork: string }> {
  const named = await git.attempt(["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
  if (named.exitCode !== 0) throw new Refusal(`Git knows no commit "${ref}". Check the name, or fetch it first.`);
  const common = await git.attempt(["merge-base", named.stdout.toString().trim(), "HEAD"]);
  if (common.exitCode !== 0) {
    throw new Refusal(`"${ref}" shares no commit with this branch. In a shallow clone, run "git fetch --unshallow".`);
  }
  const treeOf = ({ stdout }: GitExit) => git.text(["rev-parse", `${stdout.toString().trim()}^{tree}`]);
  return { tip: await treeOf(named), fork: await treeOf(common) };
}

// A name need not be UTF-8, so paths on their way back to git are held as Latin-1, which keeps every byte.

const bytesOf = (text: string) => Buffer.from(text, "latin1");

const listIndex = async (git: Git, args: readonly string[]) =>
  splitFields(await git.bytes(["ls-files", "-z", ...args]), "latin1");

async function updateIndex(git: Git, option: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await git.bytes(["update-index", option, "-z", "--stdin"], { input: bytesOf(joinFields(paths)) });
}

/** The paths whose `ls-files -v` tag is one of these: H plain, S skip-worktree, M unmerged; small if assume-unchanged. */
const tagged = (rows: readonly string[], tags: string) =>
  rows.filter((row) => tags.includes(row.charAt(0))).map((row) => row.slice(2));

function refuseConflicts(tracked: readonly string[]): void {
  const [path] = tagged(tracked, "Mm");
  if (path) throw new Refusal(`${bytesOf(path)} has an unresolved merge conflict. Resolve it and "git add" it.`);
}

/** The assume-unchanged and skip-worktree flags make git overlook a file's edits. */
async function revealHiddenEdits(git: Git, root: string, tracked: readonly string[]): Promise<void> {
  // A skipped file that is absent lies outside a sparse checkout. It was not deleted.
  const skipped = tagged(tracked, "Ss").filter((path) => statOf(joinBytes(root, bytesOf(path))));
  await updateIndex(git, "--no-skip-worktree", skipped);
  await updateIndex(git, "--no-assume-unchanged", tagged(tracked, "hs"));
}

async function addEverything(git: Git): Promise<void> {
  if (await git.succeeds(["add", "-A"])) return;
  // A nested repository without commits stops git. It lists each nested repository as a folder.
  const untracked = await git.fields(["ls-files", "-o", "--exclude-standard", "-z"]);
  const excluded = untracked.filter((path) => path.endsWith("/")).map((path) => `:(exclude,literal)${path}`);
  const { exitCode, stderr } = await git.attempt(["add", "-A", "--", ".", ...excluded]);
  if (exitCode === 0) return;
  throw new Refusal(
    /failed to insert into database|unable to write loose object/.test(stderr)
      ? `Git cannot store a snapshot. Check that you may write to the git folder, and that its disk has room: ${stderr}`
      : `Git cannot read all of the checkout. Mend or ignore the file that it names: ${stderr}`,
  );
}

/** The rule "node_modules/" does not ignore a link. In a scratch checkout, the link would lead to the user's files. */
async function dropPackageLinks(git: Git, tracked: readonly string[]): Promise<void> {
  const rows = await listIndex(git, ["-s", "--", "node_modules", "*/node_modules"]);
  const links = rows
    .filter((row) => row.startsWith(MODE.symlink) && /[\t/]node_modules$/.test(row))
    .map((row) => row.slice(row.indexOf("\t") + 1));
  if (links.length === 0) return;
  const known = new Set(tagged(tracked, "HhSs"));
  const untracked = links.filter((link) => !known.has(link));
  await updateIndex(git, "--force-remove", untracked);
}
