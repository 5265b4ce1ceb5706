import type { GitObject } from "../objects/store.ts";
import { listingAfter, missingObject } from "./format.ts";
import type { Entry, Journal, RunListing } from "./types.ts";

/** A journal that lasts as long as the process. */
export function memoryJournal(): Journal {
  const runs = new Map<string, { listing: RunListing; entries: Entry[]; objects: Map<string, GitObject> }>();
  const hosts = new Map<string, () => void>();
  return {
    async append(appendage) {
      const stored = runs.get(appendage.run);
      const { entries = [], objects = new Map() } = stored ?? {};
      const listing = listingAfter(stored && { listing: stored.listing, length: entries.length }, appendage);
      for (const entry of appendage.entries) entries.push(entry);
      for (const [id, object] of appendage.objects) objects.set(id, object);
      runs.set(appendage.run, { listing, entries, objects });
    },
    read: async (run, from) => runs.get(run)?.entries.slice(from) ?? [],
    objects: async (run, ids) => ids.map((id) => runs.get(run)?.objects.get(id) ?? missingObject(id)),
    list: async ({ idPrefix = "", limit } = {}) =>
      Array.from(runs.values(), ({ listing }) => listing)
        .filter(({ id }) => id.startsWith(idPrefix))
        .reverse()
        .slice(0, limit),
    async claim(run, onAskedToCancel) {
      if (hosts.has(run)) return null;
      hosts.set(run, onAskedToCancel);
      return () => void hosts.delete(run);
    },
    remove: async (wanted) =>
      wanted.filter(({ id, length }) => runs.get(id)?.entries.length === length && runs.delete(id)).map(({ id }) => id),
    compact: async () => {},
    hasHost: async (run) => hosts.has(run),
    askToCancel: async (run) => hosts.get(run)?.(),
    close: async () => {},
  };
}
