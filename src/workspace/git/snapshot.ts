import { copyFileSync, lstatSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../../refusal.ts";
import { LOCKFILES } from "../../review/lockfiles.ts";
import { Git, joinFields } from "./git.ts";
import { type Repository, refuseUnfinishedOperation } from "./repository.ts";

/** Pathspecs for every manifest and lockfile. */
export const PACKAGE_FILES = [...LOCKFILES].flat(2).map((name) => `:(glob)**/${name}`);

/** Git rereads a file only if it is no older than the index, so a copy with a fresh time would miss quick edits. */
export function copyIndex(from: string, to: string): void {
  const found = statSync(from, { throwIfNoEntry: false });
  if (!found) return;
  copyFileSync(from, to);
  utimesSync(to, found.atime, Math.floor(found.mtimeMs / 1000));
}

/** The user's files as a tree, uncommitted and untracked work included. Their own index is never written. */
export async function takeSnapshot(repository: Repository): Promise<{ tree: string; packageFiles: string[] }> {
  refuseUnfinishedOperation(repository);
  const scratch = mkdtempSync(join(tmpdir(), "planbound-"));
  try {
    const index = join(scratch, "index");
    copyIndex(join(repository.gitDir, "index"), index);
    const git = new Git(repository.root, ["-c", "core.sparseCheckout=false"], { GIT_INDEX_FILE: index });
    await revealHiddenEdits(git, repository.root);
    await addEverything(git);
    const [tree, packageFiles] = await Promise.all([
      git.text(["write-tree"]),
      git.fields(["ls-files", "-z", "--", ...PACKAGE_FILES]),
    ]);
    return { tree, packageFiles };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The assume-unchanged and skip-worktree flags make git overlook a file's edits. */
async function revealHiddenEdits(git: Git, root: string): Promise<void> {
  const flagged = (await git.fields(["ls-files", "-v", "-z"])).filter((line) => line[0] !== "H");
  const conflicted = flagged.find((line) => /^m/i.test(line));
  if (conflicted)
    throw new Refusal(`${conflicted.slice(2)} has an unresolved merge conflict. Resolve it and "git add" it.`);
  // A skipped file that is absent lies outside a sparse checkout. It was not deleted.
  const isPresent = (line: string) => lstatSync(join(root, line.slice(2)), { throwIfNoEntry: false });
  const hidden = flagged.filter((line) => line[0] === "h" || isPresent(line)).map((line) => line.slice(2));
  if (hidden.length === 0) return;
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
    await git.bytes(["update-index", flag, "-z", "--stdin"], { input: joinFields(hidden) });
  }
}

async function addEverything(git: Git): Promise<void> {
  if ((await git.attempt(["add", "-A"])).exitCode === 0) return;
  // A nested repository without commits stops git. It lists each nested repository as a folder.
  const untracked = await git.fields(["ls-files", "-o", "--exclude-standard", "-z"]);
  const excluded = untracked.filter((path) => path.endsWith("/")).map((path) => `:(exclude,literal)${path}`);
  const { exitCode, stderr } = await git.attempt(["add", "-A", "--", ".", ...excluded]);
  if (exitCode !== 0)
    throw new Refusal(`Git cannot read all of the checkout. Mend or ignore the file that it names: ${stderr}`);
}
