import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { temporaryFolder } from "./folders.js";

const LOG_SUFFIX = "-wal";

const pathsIn = (dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, name));

/** The size of a store's files. SQLite reuses its log, which some engines leave behind, so that is folded in first. */
export function storedBytes(dir) {
  const copy = temporaryFolder();
  cpSync(dir, copy, { recursive: true });
  for (const log of pathsIn(copy).filter((path) => path.endsWith(LOG_SUFFIX))) {
    const database = new DatabaseSync(log.slice(0, -LOG_SUFFIX.length));
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    database.close();
  }
  return pathsIn(copy)
    .map((path) => statSync(path))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);
}
