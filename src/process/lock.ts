import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { messageOf } from "../refusal.ts";

/** A connection that is garbage-collected closes, which would release a lock that is meant to outlast its taker. */
const held = new Set<DatabaseSync>();

/**
 * Takes an exclusive lock and returns its release, or null if someone holds it. Node has no file lock of its own, and
 * SQLite's is the system's: it ends with its process, however that dies, so no stale lock is ever left to break.
 */
export function tryLock(file: string): (() => void) | null {
  mkdirSync(dirname(file), { recursive: true });
  const db = new DatabaseSync(file);
  try {
    // A file that cannot be written is opened for reading, and then only a write shows that nothing is locked.
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE; PRAGMA user_version = 1");
    held.add(db);
    return () => {
      held.delete(db);
      db.close();
    };
  } catch (error) {
    db.close();
    if (/database is locked/.test(String(error))) return null;
    throw new Error(`Cannot lock ${file}: ${messageOf(error)}. Mend that, and try again.`, { cause: error });
  }
}
