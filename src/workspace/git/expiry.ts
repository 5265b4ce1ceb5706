import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "../../process/lock.ts";
import { removeAll, statOf } from "../files.ts";
import type { Repository } from "./repository.ts";
import { indexIn, openPool } from "./slot.ts";
import { cacheDirOf } from "./workspace.ts";

interface Expiry {
  readonly cacheDir: string | undefined;
  readonly cutoffMs: number;
  readonly dryRun: boolean;
}

/** Resolves to how many scratch checkouts were idle since the cutoff. */
export async function expireSlots(repository: Repository, { cacheDir, cutoffMs, dryRun }: Expiry): Promise<number> {
  const pool = openPool(repository, cacheDirOf(cacheDir));
  let count = 0;
  for (const name of readdirSync(pool).filter((entry) => /^\d+$/.test(entry))) {
    const home = join(pool, name);
    const release = tryLock(`${home}.lock`);
    if (!release) continue;
    using _held = { [Symbol.dispose]: release };
    if ((statOf(indexIn(home))?.mtimeMs ?? 0) > cutoffMs) continue;
    count += 1;
    if (!dryRun) removeSlot(home);
  }
  return count;
}

/** The index and the notes go first. Without them, a checkout that is only half removed is written afresh. */
function removeSlot(home: string): void {
  for (const part of readdirSync(home)) if (part !== "checkout") removeAll(join(home, part));
  removeAll(home);
}
