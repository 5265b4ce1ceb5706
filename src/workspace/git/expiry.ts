import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "../../process/lock.ts";
import { removeAll, statOf } from "../files.ts";
import type { Repository } from "./repository.ts";
import { openPool } from "./slot.ts";
import { cacheDirOf } from "./workspace.ts";

/** Resolves to how many scratch checkouts were idle since the cutoff. */
export async function expireSlots(
  repository: Repository,
  {
    cacheDir,
    cutoffMs,
    dryRun,
  }: { readonly cacheDir: string | undefined; readonly cutoffMs: number; readonly dryRun: boolean },
): Promise<number> {
  const pool = openPool(repository, cacheDirOf(cacheDir));
  let count = 0;
  for (const name of readdirSync(pool).filter((entry) => /^\d+$/.test(entry))) {
    const release = await tryLock(join(pool, `${name}.lock`));
    const isOld = release && (statOf(join(pool, name, "index"))?.mtimeMs ?? 0) <= cutoffMs;
    if (isOld) count += 1;
    // Without its index and notes, a checkout that is only half removed is written afresh.
    const parts =
      isOld && !dryRun
        ? readdirSync(join(pool, name)).sort((a, b) => Number(a === "checkout") - Number(b === "checkout"))
        : null;
    for (const part of parts ? [...parts, "."] : []) removeAll(join(pool, name, part));
    release?.();
  }
  return count;
}
