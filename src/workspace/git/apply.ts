import { type Change, changesBetween } from "./changes.ts";
import { writeIncoming } from "./incoming.ts";
import { type Delivery, merge } from "./merge.ts";
import type { Repository } from "./repository.ts";
import { takeSnapshot } from "./snapshot.ts";
import { type Staging, withStaging } from "./staging.ts";
import { isInPlace, survey } from "./survey.ts";
import { swapFiles } from "./swap.ts";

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

const pathsOf = (changes: readonly Change[]) => changes.map(({ path }) => path);

/** Merges a change into the user's files, all or nothing. The index and the branches stay as they are. */
export const applyToCheckout = (repository: Repository, delivery: Delivery): Promise<Applied> =>
  withStaging(repository, async (staging) => {
    const now = await takeSnapshot(repository);
    const { tree, conflicts } = await merge(repository, now, delivery);
    if (conflicts.length > 0) {
      if (await isApplied(repository, staging, delivery)) return { written: [], tree: now };
      const why = "the change conflicts with your later edits";
      throw new Conflict(conflicts, why, "Set those aside, or run the task again.");
    }

    const changes = await changesBetween(repository.git, now, tree);
    await writeIncoming(repository, staging, tree, changes);
    const { swaps, absent, blocked } = survey(staging, changes);
    if (absent.length > 0) {
      const why = "these files are not checked out";
      throw new Conflict(pathsOf(absent), why, 'Add them with "git sparse-checkout add", or apply with --branch.');
    }
    if (blocked.length > 0) {
      const why = "ignored or newly edited files are in the way of";
      throw new Conflict(pathsOf(blocked), why, "Move them aside and apply again.");
    }
    swapFiles(staging, swaps);
    return { written: swaps.map(({ path }) => path), tree };
  });

/** Git may store an applied file with other line endings than the run's, and then it conflicts with itself. */
async function isApplied(repository: Repository, staging: Staging, { base, tree }: Delivery): Promise<boolean> {
  const changes = await changesBetween(repository.git, base, tree);
  await writeIncoming(repository, staging, tree, changes);
  return changes.every((change) => isInPlace(staging, change));
}
