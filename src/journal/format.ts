import { Refusal } from "../refusal.ts";
import type { Appendage, RunListing } from "./types.ts";

export function refuseNewerFormat(found: number, known: number, what: string): void {
  if (found > known)
    throw new Refusal(`${what} has format ${found}, and this Planbound reads up to ${known}. Upgrade Planbound.`);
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
  let { status } = listing;
  for (const { decisions } of entries)
    for (const made of decisions) if (made.type === "status-changed") status = made.status;
  return { ...listing, status };
}

export function missingObject(id: string): never {
  throw new Error(`The journal lacks object ${id}.`);
}
