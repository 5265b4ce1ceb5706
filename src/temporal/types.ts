import type { Entry } from "../journal/types.ts";
import type { Usage } from "../kernel/budget.ts";
import type { Effect, RunEvent, RunState } from "../kernel/types.ts";
import type { StoredCasting } from "../runtime/casting/stored.ts";
import type { Config } from "../runtime/settings/config.ts";
import type { Result, Roles } from "../stages/types/index.ts";

// What passes through Temporal. Files, replies and logs never do: they travel as commits on the git remote.

/** A commit, and the name of the run's ref that keeps it on the remote. */
export interface Shipment {
  readonly name: string;
  readonly commit: string;
}

/** The commit that leads to a run's entries and to all that they need, and how many entries there are. */
export interface Ledger {
  readonly commit: string;
  readonly length: number;
}

/** What a run's latest submitter gave the workers. */
export interface Terms {
  /** The commit that holds the user's files, and how the run is to be hosted. */
  readonly kit: string;
  /** A real model works in this run, so its commands need the sandbox. */
  readonly isReal: boolean;
  /** Enough to tell which task queue a step's agent is on. */
  readonly casting: StoredCasting;
  readonly config: Pick<Config, "defaultAgent" | "steps"> & {
    readonly agents: Readonly<Record<string, { readonly taskQueue?: string | undefined }>>;
  };
}

/** All that an execution of the workflow starts from, be it the first or one that continues another. */
export interface Checkpoint {
  readonly run: string;
  readonly terms: Terms;
  readonly state: RunState<Roles>;
  readonly unstarted: readonly Effect<Roles>[];
  readonly ledger: Ledger;
  /** The setup command has yet to show that it works. */
  readonly needsSetup: boolean;
}

/** A person's answer, a change of agents, or a cancellation. */
export interface Delivery {
  readonly terms?: Terms;
  readonly arrivals: readonly { readonly event: RunEvent<Roles>; readonly objects: readonly string[] }[];
}

/** Shown by Temporal for each run, so that listing and following need no worker. */
export interface Memo {
  readonly task: string;
  readonly startedAtMs: number;
  readonly status: RunState<Roles>["status"];
  readonly ledger: Ledger;
}

/** Where a worker finds all that the run has made so far. */
export interface Whereabouts extends Pick<Checkpoint, "run" | "ledger">, Pick<Terms, "kit" | "isReal"> {
  /** What effects have made since the ledger was written. */
  readonly parcels: readonly Shipment[];
  /** The entries since then, if the activity has a use for them. */
  readonly unrecorded: readonly Entry<Roles>[];
}

export interface Performed {
  readonly result: Result;
  readonly usage?: Usage;
  /** The ids of the objects that it touched, which are in its parcel. */
  readonly objects: readonly string[];
  readonly parcel?: Shipment;
}

export interface Activities {
  /** Resolves to why the run cannot begin, or null. */
  prepare(whereabouts: Whereabouts): Promise<string | null>;
  /** Resolves to null for a model call that was lost. */
  perform(effect: Effect<Roles>, whereabouts: Whereabouts): Promise<Performed | null>;
  record(whereabouts: Whereabouts): Promise<Ledger>;
}
