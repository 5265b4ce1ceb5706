import type { Budget, Spent, Usage } from "./budget.ts";
import type { Table } from "./table.ts";

/** The types that a family of stages shares. The kernel carries such values and never looks inside them. */
export interface Protocol {
  /** Seen and changed by every step of a run. */
  readonly work: unknown;
  /** Private to one step, and kept across its attempts. */
  readonly memory: unknown;
  /** A paid request is made only while the run is within its budget. */
  readonly request: { readonly type: string; readonly paid?: boolean };
  readonly result: { readonly type: string };
}

// What a workflow is made of.

export interface StepSpec {
  readonly id: string;
  /** The name of the reducer that runs this step. */
  readonly stage: string;
  readonly dependsOn?: readonly string[];
  /** Steps that may write run one at a time. All others overlap. */
  readonly writes?: boolean;
  /** Runs after every other step, however the run ends. */
  readonly always?: boolean;
  /** How often work may be sent back to this step. Never, by default. */
  readonly maxReturns?: number;
  /** Starts however much has been spent, and its time does not count as the workflow's. */
  readonly unmetered?: boolean;
  /** What the stage is to do here. Only the stage reads it. */
  readonly terms?: unknown;
}

export interface Finding {
  readonly rule: string;
  readonly path: string | null;
  readonly message: string;
  /** The id of stored text behind the finding: a command's output or a raw reply. */
  readonly evidence?: string;
}

/** Why a run stops short of success. */
export interface Ending {
  readonly status: "rejected" | "failed" | "declined" | "canceled";
  readonly reason: string;
  /** The work was interrupted rather than judged, so the run can be resumed. */
  readonly resumable?: boolean;
}

export type Status = "running" | "waiting" | "succeeded" | Ending["status"];

// What passes between the kernel and a stage.

export type Outcome = { readonly output: unknown; readonly findings: readonly Finding[] } & (
  | { readonly type: "done" }
  | { readonly type: "waiting" }
  | { readonly type: "failed"; readonly ending: Ending }
  /** `ending` applies if `to` has no returns left. */
  | { readonly type: "back"; readonly to: string; readonly ending: Ending }
  /** Another attempt at this same step, which is sent the findings. The stage keeps its own count. */
  | { readonly type: "again" }
  /** The attempt goes on when all of its children are done, or any of them. These steps join its children. */
  | { readonly type: "delegated"; readonly steps: readonly StepSpec[]; readonly until: "all" | "any" }
);

export interface Stage<P extends Protocol> {
  readonly step: StepSpec;
  readonly work: P["work"];
  readonly memory: P["memory"] | null;
  /** Null while the attempt goes on. */
  readonly outcome: Outcome | null;
}

export interface StageStarted {
  readonly type: "started";
  /** What this step was last sent back with. */
  readonly findings: readonly Finding[];
  /** Set when the run has already stopped short, which only a step that always runs can see. */
  readonly ending: Ending | null;
  /** Its last attempt was cut short by the run's ending, and the run has been resumed. */
  readonly isResumed?: boolean;
  /** The outputs of the steps that it depends on. */
  readonly inputs?: readonly StepOutput[];
}

export interface StepOutput {
  readonly step: string;
  readonly output: unknown;
}

export interface ChildrenDone {
  readonly type: "children-done";
  /** Of those that the step has not heard of before. */
  readonly outputs: readonly StepOutput[];
}

export type StageEvent<P extends Protocol> = StageStarted | ChildrenDone | P["result"];

export type Reducer<P extends Protocol> = (
  stage: Stage<P>,
  event: StageEvent<P>,
) => { readonly state: Stage<P>; readonly effects: readonly P["request"][] };

// What passes between the kernel and the runtime.

export type RunEvent<P extends Protocol> = { readonly atMs: number } & (
  | {
      readonly type: "run-started";
      readonly id: string;
      readonly title: string;
      readonly steps: readonly StepSpec[];
      readonly work: P["work"];
      readonly budget: Budget;
      /** The host's own note of how it runs the steps. */
      readonly launch?: unknown;
    }
  /** A host takes up a run that was interrupted, or whose last host died. `count` is 1 the first time. */
  | { readonly type: "run-resumed"; readonly count: number; readonly budget: Budget; readonly launch?: unknown }
  /** Sent now and then under a budget in time, so that a long call cannot outrun it and a kill does not erase it. */
  | { readonly type: "time-passed" }
  /** Answers the effect, or ends the wait, that has this key. */
  | { readonly type: "result-arrived"; readonly key: string; readonly result: P["result"]; readonly usage?: Usage }
  | { readonly type: "run-canceled"; readonly reason: string }
  /** The host has found, after recording the run, that it should never have begun. */
  | { readonly type: "run-refused"; readonly reason: string }
);

export interface Effect<P extends Protocol> {
  /** The same whenever the same history is decided again. */
  readonly key: string;
  readonly step: string;
  readonly request: P["request"];
}

/** Journaled beside the event that caused it, so that reading a run never has to decide again. */
export type Decision =
  | { readonly type: "step-started"; readonly step: string; readonly stage: string }
  | {
      readonly type: "effect-requested";
      readonly step: string;
      readonly key: string;
      readonly effect: string;
      readonly paid?: boolean;
    }
  | { readonly type: "step-waiting"; readonly step: string; readonly key: string; readonly output: unknown }
  | {
      readonly type: "step-ended";
      readonly step: string;
      readonly outcome: "done" | "back" | "failed" | "abandoned";
      readonly output: unknown;
      readonly findings: readonly Finding[];
    }
  | {
      readonly type: "status-changed";
      readonly status: Status;
      readonly reason: string | null;
      readonly resumable?: boolean;
    };

export interface Transition<P extends Protocol> {
  readonly state: RunState<P>;
  readonly effects: readonly Effect<P>[];
  readonly decisions: readonly Decision[];
}

// What the kernel remembers.

export interface StepState {
  readonly spec: StepSpec;
  readonly phase: "pending" | "running" | "waiting" | "delegating" | "done";
  readonly parent: string | null;
  /** How many of the steps above it write. Each of those lends its turn at writing to its children. */
  readonly writersAbove: number;
  readonly children: Children | null;
  readonly output: unknown;
  /** How many of its dependencies are not done. */
  readonly blockers: number;
  readonly dependents: readonly string[];
  readonly returns: number;
  readonly findings: readonly Finding[];
  readonly memory: unknown;
  readonly isResumed: boolean;
  readonly keysIssued: number;
  /** The keys whose results it will accept. A result under any other key is stale or repeated. */
  readonly openKeys: readonly string[];
  readonly runningSinceMs: number;
}

export interface Children {
  readonly until: "all" | "any";
  readonly unfinished: number;
  /** Those whose outputs the parent is given when it next wakes. */
  readonly toReport: readonly string[];
}

/** Step ids in the order of their turn. Taking one moves a cursor, so it costs the same however many are left. */
export interface Queue {
  readonly ids: readonly string[];
  readonly next: number;
}

export type Lane = "reading" | `writing ${number}` | "closing";

export interface RunState<P extends Protocol> {
  readonly status: "new" | Status;
  readonly ending: Ending | null;
  readonly work: P["work"];
  readonly steps: Table<StepState>;
  /** Steps whose turn has come, by the lane that they queue in. */
  readonly queues: Readonly<Partial<Record<Lane, Queue>>>;
  readonly running: readonly string[];
  readonly waiting: readonly string[];
  /** Steps that are idle until their children are done. */
  readonly delegating: readonly string[];
  /** Steps whose attempt the run's ending cut short. Resuming starts them again. */
  readonly interrupted: readonly string[];
  readonly resumptions: number;
  /** How many steps are not done, apart from those that always run. */
  readonly unfinished: number;
  /** True once a step that always runs has started. Nothing can be canceled from then on. */
  readonly closing: boolean;
  readonly budget: Budget;
  readonly spent: Spent;
}
