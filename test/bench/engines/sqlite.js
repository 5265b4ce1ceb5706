import assert from "node:assert/strict";
import { join } from "node:path";

/** It syncs every commit, as Planbound always does. */
const FULL = 2;

export const storeIn = (dir) => join(dir, "store.db");

/** Sets a connection's sync level. `query` gives a statement's first row. The result asserts that the level still holds. */
export async function holdSyncLevel(query) {
  await query(`PRAGMA synchronous = ${FULL}`);
  return async () => assert.equal((await query("PRAGMA synchronous")).synchronous, FULL);
}
