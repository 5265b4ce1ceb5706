import fs from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../refusal.ts";
import { foldersAbove } from "../../review/paths.ts";
import { joinFields, splitFields } from "./git.ts";
import { OWN_IDENTITY, type Repository, scratchCommit } from "./repository.ts";
import { takeSnapshot } from "./snapshot.ts";
import { type Swap, stagingOf, statOf, swapFiles, withStaging } from "./swap.ts";

/** A run's change: from the tree that it started on, to the tree that it wrote. */
export interface Delivery {
  readonly base: string;
  readonly tree: string;
}

export interface Applied {
  /** The paths that were written or removed. None, if the change was there already. */
  readonly written: readonly string[];
  /** The resulting tree. It is not the run's own where other changes had to be merged in or left out. */
  readonly tree: string;
}

/** The change cannot be combined with the user's files as they now are. Nothing was written. */
export class Conflict extends Error {
  override readonly name = "Conflict";
  readonly paths: readonly string[];

  constructor(paths: readonly string[], why: string, nextStep: string) {
    super(`Nothing was written, because ${why}: ${paths.join(", ")}. ${nextStep}`);
    this.paths = paths;
  }
}

/** Giving both sides the run's base as their parent makes it the merge base, whatever the history has become. */
async function merge(repository: Repository, ours: string, { base, tree }: Delivery) {
  if (ours === base) return { tree, conflicts: [] };
  const parent = await scratchCommit(repository, base);
  const sides = await Promise.all([ours, tree].map((side) => scratchCommit(repository, side, parent)));
  const command = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  const { exitCode, stdout, stderr } = await repository.git.attempt(command);
  const [merged, ...conflicts] = splitFields(stdout);
  if (!merged) throw new Error(`git merge-tree failed, and needs git 2.38 or later: ${stderr}`);
  // Some conflicts between renamed folders belong to no one file.
  return { tree: merged, conflicts: exitCode !== 0 && conflicts.length === 0 ? ["a renamed folder"] : conflicts };
}

async function swapsBetween({ git }: Repository, from: string, to: string): Promise<Swap[]> {
  const fields = await git.fields(["diff-tree", "-r", "-z", "--no-renames", "--name-status", from, to]);
  return fields.flatMap((status, index) =>
    index % 2 === 0 ? { path: fields[index + 1] as string, leaves: status !== "A", arrives: status !== "D" } : [],
  );
}

/** Merges a change into the user's files, all or nothing. The index and the branches stay as they are. */
export const applyToCheckout = (repository: Repository, delivery: Delivery): Promise<Applied> =>
  withStaging(repository, async () => {
    const { root } = repository;
    const startedMs = fs.statSync(stagingOf(root).dir).ctimeMs;
    const { tree: now } = await takeSnapshot(repository);
    const { tree, conflicts } = await merge(repository, now, delivery);
    if (conflicts.length > 0) {
      throw new Conflict(
        conflicts,
        "the change conflicts with your later edits",
        "Set those aside, or run the task again.",
      );
    }
    const wanted = await swapsBetween(repository, now, tree);
    await stage(repository, tree, wanted);
    const swaps = wanted.filter((swap) => !isInPlace(root, swap));
    const leaving = new Set(swaps.filter(({ leaves }) => leaves).map(({ path }) => statOf(join(root, path))?.ino));
    const blocked = swaps.filter((swap) => isBlocked(root, swap, leaving, startedMs)).map(({ path }) => path);
    if (blocked.length > 0) {
      throw new Conflict(
        blocked,
        "ignored or newly edited files are in the way of",
        "Move them aside and apply again.",
      );
    }
    swapFiles(root, swaps);
    return { written: swaps.map(({ path }) => path), tree };
  });

/** Git writes the new files, so that they get the user's line endings. They keep the old files' permissions. */
async function stage({ git, root }: Repository, tree: string, swaps: readonly Swap[]): Promise<void> {
  const { dir, incoming } = stagingOf(root);
  const env = { GIT_INDEX_FILE: join(dir, "index") };
  const arriving = swaps.filter(({ arrives }) => arrives);
  await git.bytes(["-c", "core.sparseCheckout=false", "read-tree", tree], { env });
  const input = joinFields(arriving.map(({ path }) => path));
  await git.bytes(["checkout-index", "-z", "--stdin", `--prefix=${incoming}/`], { env, input });
  for (const { path } of arriving) {
    const [old, staged] = [statOf(join(root, path)), statOf(join(incoming, path))];
    if (!old?.isFile() || !staged?.isFile()) continue;
    const keepsExecute = (old.mode & 0o100) === (staged.mode & 0o100);
    const execute = staged.mode & 0o100 ? (old.mode & 0o444) >> 2 : 0;
    fs.chmodSync(join(incoming, path), keepsExecute ? old.mode : (old.mode & ~0o111) | execute);
  }
}

/** A file that git ignores is in no snapshot, so an earlier apply of it shows only in its bytes. */
function isInPlace(root: string, { path, leaves }: Swap): boolean {
  const [present, staged] = [join(root, path), join(stagingOf(root).incoming, path)];
  return !leaves && !!statOf(present)?.isFile() && fs.readFileSync(present).equals(fs.readFileSync(staged));
}

/** Whether a swap would destroy something that the merge did not see. `leaving` holds the inodes of the files that go. */
function isBlocked(root: string, { path, leaves }: Swap, leaving: ReadonlySet<unknown>, startedMs: number): boolean {
  const isOpenFolder = (folder: string) => {
    const stats = statOf(join(root, folder));
    return !stats || stats.isDirectory() || leaving.has(stats.ino);
  };
  const staysBehind = (target: string): boolean => {
    const stats = statOf(target);
    if (!stats?.isDirectory()) return !!stats && !leaving.has(stats.ino);
    return fs.readdirSync(target).some((name) => staysBehind(join(target, name)));
  };
  const above = foldersAbove(path);
  if (!above.every(isOpenFolder)) return true;
  if (above.some((folder) => leaving.has(statOf(join(root, folder))?.ino ?? -1))) return false;
  const stats = statOf(join(root, path));
  return leaves ? !stats || stats.isDirectory() || stats.ctimeMs > startedMs : staysBehind(join(root, path));
}

/** Commits the change alone onto HEAD as a new branch. Uncommitted work that the run saw is not published with it. */
export async function applyToBranch(
  repository: Repository,
  delivery: Delivery,
  branch: string,
  message: string,
): Promise<Applied> {
  const { git } = repository;
  const ref = `refs/heads/${branch}`;
  const succeeds = async (...args: string[]) => (await git.attempt(args)).exitCode === 0;
  if (/^-|^HEAD$/.test(branch) || !(await succeeds("check-ref-format", ref))) {
    throw new Refusal(`"${branch}" is not a valid branch name. Choose another.`);
  }
  if (await succeeds("show-ref", "--verify", "-q", ref))
    throw new Refusal(`The branch ${branch} exists. Choose a new name.`);
  if (!(await succeeds("rev-parse", "--verify", "-q", "HEAD"))) {
    throw new Refusal("The repository has no commit to branch from. Commit first, or apply without --branch.");
  }

  const [head, headTree] = (await git.text(["rev-parse", "HEAD", "HEAD^{tree}"])).split("\n") as [string, string];
  const { tree, conflicts } = await merge(repository, headTree, delivery);
  if (conflicts.length > 0) {
    throw new Conflict(conflicts, "the change rests on work that HEAD does not have in", "Apply it without --branch.");
  }
  const env = (await succeeds("var", "GIT_COMMITTER_IDENT")) ? {} : OWN_IDENTITY;
  const commit = await git.text(["commit-tree", tree, "-p", head], { input: `${message}\n`, env });
  await git.bytes(["update-ref", ref, commit, ""]);
  return { written: (await swapsBetween(repository, headTree, tree)).map(({ path }) => path), tree };
}
