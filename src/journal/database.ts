import type { GitObject } from "../objects/store.ts";
import { listingAfter, missingObject } from "./format.ts";
import { idsIn, type Pack, unpack } from "./pack.ts";
import { query } from "./query.ts";
import { connect, prepareAppending } from "./schema.ts";
import type { Appendage, Entry, Journal, RunListing } from "./types.ts";

/** SQLite makes the rows into JSON faster than the driver makes them into objects. */
const listing = (condition: string) => `
  SELECT json_group_array(json_object('id', id, 'task', task, 'status', status, 'startedAtMs', startedAtMs)) AS runs
  FROM (SELECT * FROM runs WHERE ${condition} ORDER BY serial DESC LIMIT :limit)`;

/** Every statement that is run on the journal. */
export async function openDatabase(file: string) {
  const db = await connect(file);
  const [begin, commit] = [db.prepare("BEGIN IMMEDIATE"), db.prepare("COMMIT")];
  const findRun = query<RunListing & { serial: number; length: number }>(
    db,
    "SELECT *, (SELECT max(length) FROM appendages WHERE run = serial) AS length FROM runs WHERE id = ?",
  );
  const addRun = db.prepare("INSERT INTO runs (id, task, status, startedAtMs) VALUES (?, ?, ?, ?)");
  const setStatus = db.prepare("UPDATE runs SET status = ? WHERE serial = ?");
  const append = prepareAppending(db);
  const ofRun = "FROM appendages WHERE run = (SELECT serial FROM runs WHERE id = ?)";
  const getEntries = query<{ length: number; entries: string }>(
    db,
    `SELECT length, entries ${ofRun} AND length > ? ORDER BY length`,
  );
  const getContents = query<{ rowid: number; contents: string }>(
    db,
    `SELECT rowid, contents ${ofRun} AND contents NOT NULL`,
  );
  const getPack = query<Pack>(db, "SELECT contents, bytes FROM appendages WHERE rowid = ?");
  const listAll = query<{ runs: string }>(db, listing("TRUE"));
  const listByPrefix = query<{ runs: string }>(db, listing("id >= :idPrefix AND id < :idPrefix || char(0x10ffff)"));

  /** Returns the refusal of an appendage that does not fit, before anything of it is written. */
  function store(appendage: Appendage): unknown {
    const { position, entries, objects } = appendage;
    const row = findRun.get(appendage.run);
    let after: RunListing;
    try {
      after = listingAfter(row && { listing: row, length: row.length }, appendage);
    } catch (refusal) {
      return refusal;
    }
    const { id, task, status, startedAtMs } = after;
    const serial = row?.serial ?? Number(addRun.run(id, task, status, startedAtMs).lastInsertRowid);
    if (row && row.status !== status) setStatus.run(status, serial);
    append(serial, position + entries.length, entries, objects);
    return undefined;
  }

  function atomically<T>(work: () => T): T {
    begin.run();
    try {
      const result = work();
      commit.run();
      return result;
    } finally {
      if (db.isTransaction) db.exec("ROLLBACK");
    }
  }

  function remove(runs: Parameters<Journal["remove"]>[0]): string[] {
    const drops = ["appendages WHERE run", "runs WHERE serial"].map((rows) => db.prepare(`DELETE FROM ${rows} = ?`));
    return atomically(() => {
      const unchanged = runs.flatMap(({ id, length }) => findRun.all(id).filter((row) => row.length === length));
      for (const { serial } of unchanged) for (const drop of drops) drop.run(serial);
      return unchanged.map(({ id }) => id);
    });
  }

  function read(run: string, from: number): Entry[] {
    const rows = getEntries.all(run, from);
    const entries = rows.flatMap((row) => JSON.parse(row.entries));
    return entries.slice(from - (rows.at(-1)?.length ?? 0));
  }

  function objects(run: string, ids: readonly string[]): GitObject[] {
    const wanted = new Set(ids);
    const packs = getContents.all(run).filter(({ contents }) => idsIn(contents).some((id) => wanted.has(id)));
    const found = new Map(packs.flatMap(({ rowid }) => getPack.all(rowid).flatMap(unpack)));
    return ids.map((id) => found.get(id) ?? missingObject(id));
  }

  return {
    /** One transaction, and so one sync, for all the appendages. Returns each one's refusal, if it has any. */
    commit: (appendages: readonly Appendage[]): unknown[] => atomically(() => appendages.map(store)),
    remove,
    compact: () => db.exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"),
    read,
    objects,
    list: (idPrefix: string, limit: number): RunListing[] =>
      JSON.parse((idPrefix === "" ? listAll.get({ limit }) : listByPrefix.get({ idPrefix, limit }))?.runs ?? "[]"),
    close: () => db.close(),
  };
}

export type Database = Awaited<ReturnType<typeof openDatabase>>;
