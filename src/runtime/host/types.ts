import type { StepSpec } from "../../kernel/types.ts";
import type { ModelAdapter } from "../../models/types.ts";
import type { ObjectStore } from "../../objects/store.ts";
import type { Subject } from "../../review/types.ts";
import type { Advance, Result, ResultOf } from "../../stages/types/index.ts";
import type { Seat } from "../../stages/types/terms.ts";
import type { Secrecy } from "./secrecy.ts";

/** A model, and the terms on which a step calls it. */
export interface Agent {
  readonly name: string;
  readonly adapter: ModelAdapter;
  readonly timeoutMs: number;
  /** It may look at a checkout but never edit it, so it proposes its changes as data. */
  readonly isReadOnly: boolean;
}

/** Who plays the steps of one run, those that it has yet to add included. */
export interface Cast {
  /** Rejects with a `Refusal` if the step has no agent that can work. */
  agentFor(id: string, seat: Seat | undefined): Promise<Agent>;
  /** A review step with the panel that the user chose for it. `prefix` will start its id. */
  seatPanel(step: StepSpec, prefix: string): StepSpec;
  /** Whether a plan that a model wrote may hand work to this agent. */
  mayName(agent: string): boolean;
}

/** The bodies of the flows that are under way in one run. */
export interface Flows {
  advance(request: Advance, host: Host): Promise<Result>;
  check(step: string, gate: "schema" | "predicate", subject: Subject, host: Host): Promise<Result>;
}

/** All of the outside world that an effect can reach. */
export interface Host extends Omit<Secrecy, "harmless"> {
  readonly run: string;
  readonly cast: Cast;
  /** Only a run whose workflow is a flow has any. */
  readonly flows: Flows | undefined;
  /** The trees that have been tested, by a digest of the tree and its commands. */
  readonly tested: Map<string, ResultOf<"tested">>;
  /** What an effect touches through this store is journaled with its result. */
  readonly objects: ObjectStore;
  readonly signal: AbortSignal;
  /** Told what the agent that was called under this key is doing now. */
  readonly onActivity?: (key: string, activity: string) => void;
}
