import assert from "node:assert/strict";
import { join } from "node:path";

/** FULL syncs every commit, as Planbound always does. NORMAL may lose the latest commits when the power fails. */
const LEVELS = { NORMAL: 1, FULL: 2 };

export const storeIn = (dir) => join(dir, "store.db");

/** Sets a connection's sync level. `query` gives a statement's first row. The result asserts that the level still holds. */
export async function holdSyncLevel(query, level = "FULL") {
  await query(`PRAGMA synchronous = ${level}`);
  return async () => assert.equal((await query("PRAGMA synchronous")).synchronous, LEVELS[level]);
}
