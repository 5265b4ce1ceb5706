import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import type { GitObject } from "../objects/store.ts";
import { FORMAT_VERSION, listingAfter, missingObject, refuseNewerFormat } from "./format.ts";
import type { Appendage, Entry, Journal, RunListing } from "./types.ts";

const BUSY_TIMEOUT_MS = 30_000;
const OPEN_TRIES = 50;

const SCHEMA = `
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS runs (
    serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, task TEXT NOT NULL,
    status TEXT NOT NULL, startedAtMs INTEGER NOT NULL, length INTEGER NOT NULL
  );
  CREATE TABLE IF NOT EXISTS entries (
    run INTEGER NOT NULL REFERENCES runs, position INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, position)
  );
  CREATE TABLE IF NOT EXISTS objects (id TEXT PRIMARY KEY, type TEXT NOT NULL, bytes BLOB);
  PRAGMA user_version = ${FORMAT_VERSION};
  COMMIT;`;

async function connect(file: string): Promise<DatabaseSyncInstance> {
  mkdirSync(dirname(file), { recursive: true });
  for (let tries = 1; ; tries++) {
    const db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
    try {
      const { user_version: version } = db.prepare("PRAGMA user_version").get();
      refuseNewerFormat(version, `The journal ${file}`);
      db.exec("PRAGMA synchronous = FULL");
      if (version === 0) db.exec(`PRAGMA journal_mode = WAL; ${SCHEMA}`);
      return db;
    } catch (error) {
      db.close();
      // SQLite does not wait for its turn when two processes switch a new file to WAL at once.
      if (tries === OPEN_TRIES || !/database is locked/.test(String(error))) throw error;
      await setTimeout(tries);
    }
  }
}

/** The journal's tables, and every statement run on them. */
export async function openDatabase(file: string) {
  const db = await connect(file);
  const findRun = db.prepare("SELECT * FROM runs WHERE id = ?");
  const putRun = db.prepare(`
    INSERT INTO runs (id, task, status, startedAtMs, length) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (id) DO UPDATE SET status = excluded.status, length = excluded.length RETURNING serial`);
  const putEntry = db.prepare("INSERT INTO entries VALUES (?, ?, ?)");
  const putObject = db.prepare("INSERT OR IGNORE INTO objects VALUES (?, ?, ?)");
  const getEntries = db.prepare(
    "SELECT body FROM entries JOIN runs ON run = serial WHERE id = ? AND position >= ? ORDER BY position",
  );
  const getObject = db.prepare("SELECT type, bytes FROM objects WHERE id = ?");
  const listRuns = db.prepare(
    "SELECT id, task, status, startedAtMs FROM runs WHERE substr(id, 1, length(:idPrefix)) = :idPrefix ORDER BY serial DESC LIMIT :limit",
  );

  /** Returns the refusal of an appendage that does not fit, before anything of it is written. */
  function store(appendage: Appendage): unknown {
    const { position, entries, objects } = appendage;
    const row = findRun.get(appendage.run);
    let listing: RunListing;
    try {
      listing = listingAfter(row && { listing: row, length: row.length }, appendage);
    } catch (refusal) {
      return refusal;
    }
    const { serial } = putRun.get(
      listing.id,
      listing.task,
      listing.status,
      listing.startedAtMs,
      position + entries.length,
    );
    for (const [index, entry] of entries.entries()) putEntry.run(serial, position + index, JSON.stringify(entry));
    for (const [id, { type, bytes }] of objects) putObject.run(id, type, bytes);
    return undefined;
  }

  function atomically<T>(work: () => T): T {
    db.exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      db.exec("COMMIT");
      return result;
    } finally {
      if (db.isTransaction) db.exec("ROLLBACK");
    }
  }

  function remove(runs: Parameters<Journal["remove"]>[0]): string[] {
    const [dropEntries, dropRun] = [
      db.prepare("DELETE FROM entries WHERE run = ?"),
      db.prepare("DELETE FROM runs WHERE serial = ?"),
    ];
    const removed = atomically(() => {
      const rows = runs
        .map(({ id, length }) => ({ ...findRun.get(id), expected: length }))
        .filter((row) => row.length === row.expected);
      for (const { serial } of rows) for (const statement of [dropEntries, dropRun]) statement.run(serial);
      db.exec("DELETE FROM objects WHERE id NOT IN (SELECT value FROM entries, json_each(body, '$.objects'))");
      return rows.map(({ id }) => id);
    });
    // Until then, the file keeps both its size and the deleted text.
    db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    return removed;
  }

  return {
    /** One transaction, and so one sync, for all the appendages. Returns each one's refusal, if it has any. */
    commit: (appendages: readonly Appendage[]): unknown[] => atomically(() => appendages.map(store)),
    remove,
    read: (run: string, from: number): Entry[] => getEntries.all(run, from).map(({ body }) => JSON.parse(body)),
    object(id: string): GitObject {
      const { type, bytes } = getObject.get(id) ?? missingObject(id);
      // The driver stores an empty blob as null.
      return { type, bytes: bytes ?? new Uint8Array() };
    },
    list: (idPrefix: string, limit: number): RunListing[] => listRuns.all({ idPrefix, limit }),
    close: () => db.close(),
  };
}

export type Database = Awaited<ReturnType<typeof openDatabase>>;
