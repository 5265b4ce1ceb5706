import type { Entry } from "../../journal/types.ts";
import type { RunEvent } from "../../kernel/types.ts";
import { ROOT } from "../../stages/shared/names.ts";
import type { Roles } from "../../stages/types/index.ts";
import type { ChecklistTerms, FlowTerms } from "../../stages/types/terms.ts";
import type { Workflow, WorkflowBudget } from "../../workflows/types.ts";
import type { StoredCasting } from "../casting/stored.ts";

// What a journal says of how a run was begun, and of how each of its hosts ran it.

export type Start = Extract<RunEvent<Roles>, { type: "run-started" }>;

export interface TemporalPlace {
  readonly address: string;
  readonly namespace: string;
  readonly taskQueue: string;
  readonly remote?: string;
}

/** How a host runs the steps, as the journal keeps it for the next one. */
export interface Launch extends StoredCasting {
  readonly runsCommands?: boolean;
  /** Of a fork: the run that it was made from, and how many of its first entries were retraced from that. */
  readonly fork?: { readonly of: string; readonly entries: number };
  /** Of a fork: the first run of its line. */
  readonly lineage?: string | undefined;
  /** A digest of the idempotency key with which it was resumed. */
  readonly key?: string | undefined;
  /** A digest of the request, if it was started with such a key. */
  readonly asked?: string | undefined;
  /** Of a run that goes on there, and of which this journal has a copy. */
  readonly temporal?: TemporalPlace | undefined;
  /** The seven stages need none. */
  readonly workflow?: LaunchedWorkflow | undefined;
}

export interface LaunchedWorkflow extends Pick<Workflow, "name" | "format"> {
  /** From the repository's root. Null if it is built in, or was passed in by a program. */
  readonly file: string | null;
  readonly isBuiltIn: boolean;
  /** Of a pipeline: its requirements, context files and flags, as they were given. */
  readonly request?: object;
  /** Of the steps that it began with. */
  readonly digest: string;
  readonly budget: WorkflowBudget;
}

type Entries = readonly Pick<Entry, "event">[];

/** A journal takes no run that begins with anything else. */
export const startOf = ([first]: Entries) => first?.event as Start;

/** The launch that an event brings, if it is one with which a host begins. */
export const launchIn = (event: Entry["event"]) => ("launch" in event ? (event.launch as Launch) : undefined);

/** How the run's latest host ran it. */
export function launchOf(entries: Entries): Launch {
  const latest = entries.findLast(({ event }) => launchIn(event));
  return (latest && launchIn(latest.event)) ?? {};
}

/** The terms of the step that conducts a run's workflow. The seven stages have none. */
export const rootTermsOf = (entries: Entries) =>
  startOf(entries).steps.find(({ id }) => id === ROOT)?.terms as (Partial<ChecklistTerms> & FlowTerms) | undefined;
