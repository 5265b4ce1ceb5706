import type { ModelAdapter } from "../models/types.ts";
import type { ObjectStore } from "../objects/store.ts";
import type { Conceal } from "../process/credentials.ts";
import type { Session } from "../workspace/types.ts";

/** A model, and the terms on which a step calls it. */
export interface Agent {
  readonly name: string;
  readonly adapter: ModelAdapter;
  readonly timeoutMs: number;
  /** It may look at a checkout but never edit it, so it proposes its changes as data. */
  readonly isReadOnly: boolean;
}

/** All of the outside world that an effect can reach. */
export interface Host {
  readonly run: string;
  /** By step id. */
  readonly agents: ReadonlyMap<string, Agent>;
  readonly session: Session;
  /** What an effect touches through this store is journaled with its result. */
  readonly objects: ObjectStore;
  /** Masks the values of the user's own credentials, which need not look like any. */
  readonly conceal: Conceal;
  readonly signal: AbortSignal;
}
