import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { tryLock } from "../process/lock.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { Database } from "./database.ts";
import type { Appendage, Journal } from "./types.ts";

const CANCEL_POLL_MS = 100;

/** SQLITE_CORRUPT and SQLITE_NOTADB. After any other error the journal is whole, and must stay where it is. */
const DAMAGE_CODES = [11, 26];

/** A repository's journal lives in its git folder, where it is no part of the checkout. */
function journalFileFor(dir: string): string {
  const dotGit = resolve(dir, ".git");
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return resolve(dir, "journal.db");
  // In a linked worktree or a submodule, ".git" is a file that says where the folder is.
  const gitDir = found.isFile() ? resolve(dir, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim()) : dotGit;
  return join(gitDir, "planbound", "journal.db");
}

/** SQLite allows 512, and adds "-journal" to the name. */
const MAX_PATH_BYTES = 504;

function adviceOn(error: unknown, file: string): string {
  if (DAMAGE_CODES.includes((error as { errcode: number }).errcode)) return "Restore it, or move it aside";
  if (Buffer.byteLength(file) > MAX_PATH_BYTES)
    return `SQLite takes no path over ${MAX_PATH_BYTES} bytes. Move the project`;
  return "Check that its disk has room, and that you may write there";
}

/** A journal in SQLite, for the repository whose root is `dir`, or else in `dir` itself. */
export function durableJournal(dir: string): Journal {
  const file = journalFileFor(dir);
  const lockOf = (run: string) => `${file}-${run}.lock`;
  const cancelRequestOf = (run: string) => `${file}-${run}.cancel`;
  let opening: Promise<Database> | undefined;
  let group: { readonly appendages: Appendage[]; readonly refusals: Promise<unknown[]> } | undefined;

  function failureTo(verb: string, error: unknown): Refusal {
    if (error instanceof Refusal) return error;
    return new Refusal(`Cannot ${verb} the journal ${file}: ${messageOf(error)}. ${adviceOn(error, file)}.`);
  }

  function open(): Promise<Database> {
    opening ??= import("./database.ts")
      .then(({ openDatabase }) => openDatabase(file))
      .catch((error) => {
        opening = undefined;
        throw failureTo("open", error);
      });
    return opening;
  }

  /** SQLite's own errors name no file. */
  const using = <T>(verb: string, work: (database: Database) => T) =>
    open()
      .then(work)
      .catch((error) => Promise.reject("errcode" in error ? failureTo(verb, error) : error));

  /** Reading creates nothing. */
  const reading = async <T>(work: (database: Database) => T[]) =>
    opening || existsSync(file) ? using("read", work) : [];

  /** Appends made in the same turn of the event loop share one commit. */
  async function commitSoon(appendages: readonly Appendage[]): Promise<unknown[]> {
    const database = await setImmediate()
      .then(open)
      .finally(() => {
        group = undefined;
      });
    return database.commit(appendages);
  }

  return {
    async append(appendage) {
      if (!group) {
        const appendages: Appendage[] = [];
        group = { appendages, refusals: commitSoon(appendages) };
      }
      const index = group.appendages.push(appendage) - 1;
      const refusal = (await group.refusals)[index];
      if (refusal) throw refusal;
    },
    read: (run, from = 0) => reading((database) => database.read(run, from)),
    objects: async (run, ids) => (ids.length === 0 ? [] : using("read", (database) => database.objects(run, ids))),
    list: ({ idPrefix = "", limit = -1 } = {}) => reading((database) => database.list(idPrefix, limit)),
    async claim(run, onAskedToCancel) {
      await open();
      const [lock, request] = [lockOf(run), cancelRequestOf(run)];
      const release = tryLock(lock);
      if (!release) return null;
      // One that is left over was meant for an earlier host.
      rmSync(request, { force: true });
      const watch = setInterval(() => existsSync(request) && onAskedToCancel(), CANCEL_POLL_MS).unref();
      return () => {
        clearInterval(watch);
        // Should a rival lock the file as it goes, the position of its first append still tells the two apart.
        for (const path of [request, lock]) rmSync(path, { force: true });
        release();
      };
    },
    async remove(runs) {
      const removed = runs.length === 0 ? [] : await using("change", (database) => database.remove(runs));
      for (const id of removed) rmSync(lockOf(id), { force: true });
      return removed;
    },
    compact: () => using("shrink", (database) => database.compact()),
    async hasHost(run) {
      if (!existsSync(lockOf(run))) return false;
      const release = tryLock(lockOf(run));
      release?.();
      return !release;
    },
    askToCancel: async (run) => writeFileSync(cancelRequestOf(run), ""),
    async close() {
      await Promise.allSettled([group?.refusals]);
      const database = await opening;
      opening = undefined;
      database?.close();
    },
  };
}
