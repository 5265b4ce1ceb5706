import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout } from "node:timers/promises";
import type { GitObject } from "../objects/store.ts";
import { missingObject, refuseNewerFormat } from "./format.ts";
import { pack } from "./pack.ts";
import { query } from "./query.ts";
import type { Entry } from "./types.ts";

// The journal's tables, and opening a file of any format.

const FORMAT = 2;
const BUSY_TIMEOUT_MS = 30_000;
const OPEN_TRIES = 50;

/** One row holds all that was appended at once, so that a commit touches few pages. `length` is the run's, with it. */
const TABLES = `
  CREATE TABLE IF NOT EXISTS runs (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, task TEXT NOT NULL,
    status TEXT NOT NULL, startedAtMs INTEGER NOT NULL
  );
  CREATE TABLE appendages (
    run INTEGER NOT NULL REFERENCES runs, length INTEGER NOT NULL,
    contents TEXT, entries TEXT NOT NULL, bytes BLOB, PRIMARY KEY (run, length)
  );`;

export function prepareAppending(db: DatabaseSync) {
  const insert = db.prepare("INSERT INTO appendages VALUES (?, ?, ?, ?, ?)");
  return (run: number, length: number, entries: readonly Entry[], objects: ReadonlyMap<string, GitObject>) => {
    const { contents = null, bytes = null } = objects.size > 0 ? pack(objects) : {};
    insert.run(run, length, contents, JSON.stringify(entries), bytes);
  };
}

/** Format 1 had a row for each entry, and one table of objects for all runs, where an empty file is null. */
function migrateFrom1(db: DatabaseSync): void {
  const append = prepareAppending(db);
  const getObject = query<GitObject>(db, "SELECT type, ifnull(bytes, x'') AS bytes FROM objects WHERE id = ?");
  const getEntries = query<{ run: number; position: number; body: string }>(db, "SELECT * FROM entries");
  for (const { run, position, body } of getEntries.iterate()) {
    const entry: Entry = JSON.parse(body);
    const objects = entry.objects.map((id) => [id, getObject.get(id) ?? missingObject(id)] as const);
    append(run, position + 1, [entry], new Map(objects));
  }
  db.exec("DROP TABLE entries; DROP TABLE objects; ALTER TABLE runs DROP COLUMN length");
}

const formatOf = (db: DatabaseSync) => Number(db.prepare("PRAGMA user_version").get()?.user_version);

/** All or nothing, and once, however many processes open the file together. */
function upgrade(db: DatabaseSync): void {
  db.exec("PRAGMA journal_mode = WAL; BEGIN IMMEDIATE");
  const format = formatOf(db);
  if (format < FORMAT) db.exec(`${TABLES} PRAGMA user_version = ${FORMAT}`);
  if (format === 1) migrateFrom1(db);
  db.exec("COMMIT");
}

export async function connect(file: string): Promise<DatabaseSync> {
  mkdirSync(dirname(file), { recursive: true });
  for (let tries = 1; ; tries++) {
    const db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
    try {
      const format = formatOf(db);
      refuseNewerFormat(format, FORMAT, `The journal ${file}`);
      db.exec("PRAGMA synchronous = FULL");
      if (format < FORMAT) upgrade(db);
      return db;
    } catch (error) {
      db.close();
      // SQLite does not wait for its turn when two processes switch a new file to WAL at once.
      if (tries === OPEN_TRIES || !/database is locked/.test(String(error))) throw error;
      await setTimeout(tries);
    }
  }
}
