import type { Decision, Protocol, RunEvent, Status } from "../kernel/types.ts";
import type { GitObject } from "../objects/store.ts";

/** An event, and what was decided on it. */
export interface Entry<P extends Protocol = Protocol> {
  readonly event: RunEvent<P>;
  readonly decisions: readonly Decision[];
  /** The ids of the objects that the run first needed for this event. */
  readonly objects: readonly string[];
}

export interface Appendage {
  readonly run: string;
  /** How many entries the run already has. Any other number is refused, so two writers cannot share a run. */
  readonly position: number;
  readonly entries: readonly Entry[];
  readonly objects: ReadonlyMap<string, GitObject>;
}

export interface RunListing {
  readonly id: string;
  readonly task: string;
  readonly status: Status;
  readonly startedAtMs: number;
}

export interface Journal {
  /** Stores everything or nothing. Once it resolves, the entries are as durable as this journal can make them. */
  append(appendage: Appendage): Promise<void>;
  /** The entries from a position on. Empty for an unknown run. */
  read(run: string, from?: number): Promise<readonly Entry[]>;
  /** Of a run, in the order asked. Rejects if one is missing. */
  objects(run: string, ids: readonly string[]): Promise<readonly GitObject[]>;
  /** Newest first. */
  list(filter?: { readonly idPrefix?: string; readonly limit?: number }): Promise<readonly RunListing[]>;
  /** Makes the caller a run's only host until it calls the result, or dies. Null if the run has a host already. */
  claim(run: string, onAskedToCancel: () => void): Promise<(() => void) | null>;
  /** Deletes those of these runs that still have that many entries. Gives their ids. */
  remove(runs: readonly { readonly id: string; readonly length: number }[]): Promise<string[]>;
  /** Until this, what was removed still takes room, and can still be read from the disk. */
  compact(): Promise<void>;
  hasHost(run: string): Promise<boolean>;
  /** Reaches the run's present host, if it has one. */
  askToCancel(run: string): Promise<void>;
  close(): Promise<void>;
}
