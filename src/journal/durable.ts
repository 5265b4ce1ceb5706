import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { tryLock } from "../process/lock.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { Database } from "./database.ts";
import type { Appendage, Journal } from "./types.ts";

/** A repository's journal lives in its git folder, where it is no part of the checkout. */
function journalFileFor(dir: string): string {
  const dotGit = resolve(dir, ".git");
  const found = statSync(dotGit, { throwIfNoEntry: false });
  if (!found) return resolve(dir, "journal.db");
  // In a linked worktree or a submodule, ".git" is a file that says where the folder is.
  const gitDir = found.isFile() ? resolve(dir, readFileSync(dotGit, "utf8").replace("gitdir:", "").trim()) : dotGit;
  return join(gitDir, "planbound", "journal.db");
}

/** A journal in SQLite, for the repository whose root is `dir`, or else in `dir` itself. */
export function durableJournal(dir: string): Journal {
  const file = journalFileFor(dir);
  let opening: Promise<Database> | undefined;
  let group: { readonly appendages: Appendage[]; readonly refusals: Promise<unknown[]> } | undefined;

  function open(): Promise<Database> {
    opening ??= import("./database.ts")
      .then(({ openDatabase }) => openDatabase(file))
      .catch((error) => {
        opening = undefined;
        if (error instanceof Refusal) throw error;
        throw new Refusal(`Cannot open the journal ${file}: ${messageOf(error)}. Restore it, or move it aside.`);
      });
    return opening;
  }

  /** Reading creates nothing. */
  const openIfPresent = async () => (opening || existsSync(file) ? open() : undefined);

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
    read: async (run) => (await openIfPresent())?.read(run) ?? [],
    objects: async (ids) => ids.map((await open()).object),
    list: async ({ idPrefix = "", limit = -1 } = {}) => (await openIfPresent())?.list(idPrefix, limit) ?? [],
    async claim(run) {
      await open();
      const lock = `${file}-${run}.lock`;
      const release = await tryLock(lock);
      if (!release) return null;
      return () => {
        // Should a rival lock the file as it goes, the position of its first append still tells the two apart.
        rmSync(lock, { force: true });
        release();
      };
    },
    async close() {
      await Promise.allSettled([group?.refusals]);
      const database = await opening;
      opening = undefined;
      database?.close();
    },
  };
}
