import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ownProgram } from "../../installation.ts";
import { tryLock } from "../../process/lock.ts";
import { onDeath } from "../../process/watchdog.ts";
import { Refusal } from "../../refusal.ts";
import { removeAll } from "../files.ts";
import type { Repository } from "./repository.ts";
import { type SwapFolders, undoSwap } from "./swap.ts";

// An apply works from a folder in the checkout, because a rename cannot cross to another disk. The folder has a random
// name that only the git folder records, so no file of the project's can be mistaken for it.

const LOCK_WAIT_MS = 60_000;
const LOCK_RETRY_MS = 20;

export interface Staging extends SwapFolders {
  /** A place for a temporary git index. */
  readonly index: string;
  /** When the apply began, by the disk's own clock. */
  readonly startedMs: number;
}

/** Holds the staging folder's name, from before that is made until after it is gone. */
const recordOf = ({ gitDir }: Repository) => join(gitDir, "planbound", "apply.staging");

function foldersOf({ root }: Repository, name: string) {
  const dir = join(root, name);
  return { root, dir, incoming: join(dir, "new"), outgoing: join(dir, "old"), plan: join(dir, "plan.json") };
}

/** Gives `work` an empty staging folder, and sole use of the checkout, once any interrupted apply has been undone. */
export const withStaging = <T>(repository: Repository, work: (staging: Staging) => Promise<T>): Promise<T> =>
  withLock(repository, async () => {
    recover(repository);
    const name = `.planbound-apply-${randomBytes(6).toString("hex")}`;
    const { dir, ...folders } = foldersOf(repository, name);
    fs.writeFileSync(recordOf(repository), name, { flush: true });
    const dismiss = onDeath(ownProgram("workspace/git/undo.js"), repository.root);
    try {
      fs.mkdirSync(dir, { mode: 0o700 });
      fs.writeFileSync(join(dir, ".gitignore"), "*\n");
      fs.mkdirSync(folders.incoming);
      fs.mkdirSync(folders.outgoing);
      return await work({ ...folders, index: join(dir, "index"), startedMs: fs.statSync(dir).ctimeMs });
    } finally {
      try {
        // While the plan exists, the folder holds the only copy of some of the user's files.
        if (!fs.existsSync(folders.plan)) recover(repository);
      } finally {
        dismiss();
      }
    }
  });

/** Resolves to whether any of the user's files had to be put back. */
export const undoInterruptedApply = async (repository: Repository): Promise<boolean> =>
  fs.existsSync(recordOf(repository)) && withLock(repository, async () => recover(repository));

/** Undoes the recorded apply if it is incomplete, and clears its folder away. Returns whether it undid one. */
function recover(repository: Repository): boolean {
  const record = recordOf(repository);
  if (!fs.existsSync(record)) return false;
  const name = fs.readFileSync(record, "utf8");
  let wasUndone = false;
  // A record that was cut short names no folder, as none had been made yet.
  if (/^\.planbound-apply-\w{12}$/.test(name)) {
    const folders = foldersOf(repository, name);
    wasUndone = undoSwap(folders);
    removeAll(folders.dir);
  }
  fs.unlinkSync(record);
  return wasUndone;
}

async function withLock<T>({ gitDir }: Repository, work: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (Date.now() < deadline) {
    const release = tryLock(join(gitDir, "planbound", "apply.lock"));
    if (release) return work().finally(release);
    await setTimeout(LOCK_RETRY_MS);
  }
  throw new Refusal("Another apply is still at work in this checkout. Try again when it has finished.");
}
