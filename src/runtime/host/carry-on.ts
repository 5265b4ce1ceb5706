import { redact } from "../../process/credentials.ts";
import type { ReadyCast } from "../casting/cast.ts";
import { passedIn } from "../effects/tests.ts";
import type { History } from "../record/history.ts";
import type { RunResult } from "../record/result.ts";
import { Summary } from "../record/summary.ts";
import { type Arrival, type Driver, drive } from "./loop.ts";
import type { Opened } from "./open.ts";
import type { Precautions } from "./precautions.ts";
import { narrate } from "./progress.ts";
import type { Host } from "./types.ts";

/** A run that is ready to go on. */
export type Readied = Opened & Pick<Host, "run" | "flows"> & Pick<Driver, "ready"> & { readonly cast: ReadyCast };

/** A run that is handed to other machines. They take its precautions, and have its agents. */
export type Commission = Readied & Pick<Driver, "onEntry"> & { readonly precautions: Precautions };

/** Where runs go on, if not in this process. */
export interface Venue {
  /** Does what the local loop would, and leaves the same entries in the journal. */
  drive(history: History, first: readonly Arrival[], commission: Commission): Promise<void>;
}

/** Drives a run from its history until it ends, or waits for a person. */
export async function carryOn(
  host: Omit<Commission, "onEntry">,
  history: History,
  first: readonly Arrival[],
): Promise<RunResult> {
  const summary = new Summary(history.entries);
  const { hear, look, onActivity } = narrate(summary, {
    // A script spends nothing, so no limit is escaped by its silence on usage.
    budget: host.cast.isReal ? host.budget : {},
    foreseen: host.cast.lineup.pending,
    redact: (text) => redact(text, host.conceal),
    logOf: (id) => new TextDecoder().decode(host.objects.peek(id)),
    tell: (progress) => host.onProgress?.(progress),
  });
  let heard = 0;
  const onEntry: Driver["onEntry"] = (entry, state) => {
    hear(entry, state);
    if (++heard === first.length) host.onProgress?.({ type: "started", id: host.run, look });
  };
  host.signal?.throwIfAborted();
  if (host.venue) await host.venue.drive(history, first, { ...host, onEntry });
  else await drive(history, first, { ...host, signal: host.signal, tested: passedIn(history), onEntry, onActivity });
  return summary.result();
}
