import fs from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Refusal } from "../../refusal.ts";
import { foldersAbove } from "../../review/paths.ts";
import { tryLock } from "./lock.ts";
import type { Repository } from "./repository.ts";

// Changes a set of the user's files all at once. Files only ever move, by renames that a written plan can reverse.

const LOCK_WAIT_MS = 60_000;

/** In the checkout, because a rename cannot cross to another disk. */
export const stagingOf = (root: string) => {
  const dir = join(root, ".planbound-apply");
  return { dir, incoming: join(dir, "new"), outgoing: join(dir, "old"), plan: join(dir, "plan.json") };
};

export interface Swap {
  readonly path: string;
  /** Whether the path's present file goes, and whether a staged one comes. */
  readonly leaves: boolean;
  readonly arrives: boolean;
}

interface PlannedSwap extends Swap {
  /** Recognises the file that arrived, so that undoing never takes away an edit that was made to it since. */
  readonly identity: string | null;
}

/** A path that leads through a file does not exist either. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

function identityOf(path: string): string | null {
  const stats = statOf(path);
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : null;
}

function move(from: string, to: string): void {
  // The checks before a swap let a folder stand in a file's way only if it holds nothing but empty folders.
  if (statOf(to)?.isDirectory()) removeEmptyFolders(to);
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.renameSync(from, to);
}

function removeEmptyFolders(folder: string): void {
  for (const name of fs.readdirSync(folder)) removeEmptyFolders(join(folder, name));
  fs.rmdirSync(folder);
}

function pruneAbove(root: string, path: string): void {
  for (const folder of foldersAbove(path).slice(0, -1)) {
    try {
      fs.rmdirSync(join(root, folder));
    } catch {
      // It still holds something.
      return;
    }
  }
}

/** Carries out all of the swaps, or none. */
export function swapFiles(root: string, swaps: readonly Swap[]): void {
  const { incoming, outgoing, plan } = stagingOf(root);
  const planned = swaps.map((swap) => ({
    ...swap,
    identity: swap.arrives ? identityOf(join(incoming, swap.path)) : null,
  }));
  fs.writeFileSync(`${plan}.part`, JSON.stringify(planned), { flush: true });
  fs.renameSync(`${plan}.part`, plan);
  try {
    for (const { path, leaves } of swaps) if (leaves) move(join(root, path), join(outgoing, path));
    for (const { path, arrives } of swaps) if (arrives) move(join(incoming, path), join(root, path));
  } catch (error) {
    undo(root);
    throw error;
  }
  for (const { path, arrives } of swaps) if (!arrives) pruneAbove(root, path);
  fs.rmSync(plan);
}

/** Safe to interrupt and repeat. Returns whether there was anything to undo. */
function undo(root: string): boolean {
  const { incoming, outgoing, plan } = stagingOf(root);
  if (!fs.existsSync(plan)) return false;
  const planned: PlannedSwap[] = JSON.parse(fs.readFileSync(plan, "utf8"));
  for (const { path, identity } of planned) {
    if (identity === null) continue;
    if (identityOf(join(root, path)) === identity) move(join(root, path), join(incoming, path));
    pruneAbove(root, path);
  }
  for (const { path, leaves } of planned) {
    if (!leaves || !statOf(join(outgoing, path))) continue;
    if (statOf(join(root, path))?.isDirectory() === false) {
      throw new Refusal(
        `An apply was interrupted, and ${path} has been edited since. Its earlier version is ${join(outgoing, path)}. ` +
          "Keep the one that you want, delete the other, and try again.",
      );
    }
    move(join(outgoing, path), join(root, path));
  }
  fs.rmSync(plan);
  return true;
}

/** Gives `work` an empty staging folder, and sole use of it, once any interrupted swap has been undone. */
export async function withStaging<T>(
  { root, gitDir }: Repository,
  work: (wasUndone: boolean) => Promise<T>,
): Promise<T> {
  const { dir, plan } = stagingOf(root);
  const release = await waitForLock(join(gitDir, "planbound", "apply.lock"));
  try {
    const wasUndone = undo(root);
    fs.rmSync(dir, { recursive: true, force: true });
    fs.mkdirSync(dir);
    fs.writeFileSync(join(dir, ".gitignore"), "*\n");
    return await work(wasUndone);
  } finally {
    // While the plan exists, the folder holds the only copy of some of the user's files.
    if (!fs.existsSync(plan)) fs.rmSync(dir, { recursive: true, force: true });
    release();
  }
}

export const undoInterruptedSwap = async (repository: Repository): Promise<boolean> =>
  fs.existsSync(stagingOf(repository.root).dir) && withStaging(repository, async (wasUndone) => wasUndone);

async function waitForLock(file: string): Promise<() => void> {
  for (const deadline = Date.now() + LOCK_WAIT_MS; Date.now() < deadline; await setTimeout(20)) {
    const release = await tryLock(file);
    if (release) return release;
  }
  throw new Refusal("Another apply is still at work in this checkout. Try again when it has finished.");
}
