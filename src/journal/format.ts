import { Refusal } from "../refusal.ts";
import type { Appendage, RunListing } from "./types.ts";

/** Covers the journal's tables, the recording's lines, and the entries in both. */
export const FORMAT_VERSION = 1;

export function refuseNewerFormat(version: number, what: string): void {
  if (version > FORMAT_VERSION) {
    throw new Refusal(
      `${what} has format ${version}, and this Planbound reads up to ${FORMAT_VERSION}. Upgrade Planbound.`,
    );
  }
}

/** A run's listing once an appendage is stored. Throws if the appendage does not continue the run as it stands. */
export function listingAfter(
  stored: { readonly listing: RunListing; readonly length: number } | undefined,
  { run, position, entries }: Appendage,
): RunListing {
  const length = stored?.length ?? 0;
  if (position !== length) throw new Error(`Run ${run} has ${length} entries, not ${position}: it has another writer.`);
  const first = entries[0]?.event;
  const listing =
    stored?.listing ??
    (first?.type === "run-started" && {
      id: run,
      task: first.title,
      status: "running" as const,
      startedAtMs: first.atMs,
    });
  if (!listing) throw new Error(`Run ${run} must begin with its start.`);
  const change = entries.flatMap(({ decisions }) => decisions).findLast(({ type }) => type === "status-changed");
  return change?.type === "status-changed" ? { ...listing, status: change.status } : listing;
}

export function missingObject(id: string): never {
  throw new Error(`The journal lacks object ${id}.`);
}
