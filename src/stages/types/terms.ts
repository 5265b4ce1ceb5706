import type { Finding, StepSpec } from "../../kernel/types.ts";
import type { Advice, Stance } from "../../review/advice.ts";
import type { Plan } from "../../review/plan.ts";
import type { Declared } from "../../review/scope.ts";
import type { CheckableGate, JsonSchema, ValuePath } from "../../review/types.ts";

// What every format of workflow comes to: steps whose terms are plain data.

export type Gate =
  | CheckableGate
  | { readonly type: "subprocess_gate"; readonly command: string; readonly from_output?: ValuePath }
  /** The project's own verification, on a clean checkout. It runs only if the step changed the tree. */
  | { readonly type: "verification"; readonly command: string }
  /** Code in a flow: the step's schema, or its predicate. The verdict is recorded, and never worked out again. */
  | { readonly type: "callback"; readonly name: "schema" | "predicate" };

/** Who should answer for a step, as far as its workflow says. The user's own choices outrank it. */
export interface Seat {
  /** A preset, or a program such as "claude". */
  readonly agent?: string | undefined;
  readonly model?: string | undefined;
  /** The role whose configured agent will do. */
  readonly role?: string;
  /** The step whose agent will do, if that role has none. */
  readonly standsIn?: { readonly step: string; readonly seat: Seat | undefined };
  /** The step on whose panel `agent` sits. */
  readonly panelOf?: string;
  /** Its place in a consensus, from 0. */
  readonly place?: number;
  readonly timeoutMs?: number | undefined;
  /** How often a call that was lost on the way is made again. */
  readonly retries?: number | undefined;
  /** The agent must have no tool that reaches the network. */
  readonly isOffline?: boolean | undefined;
}

/** What the steps of one workflow share. A child workflow has its own. */
export interface Scope {
  /** Starts the id of each step. */
  readonly prefix: string;
  /** In place of the run's. */
  readonly task?: string | undefined;
  readonly input?: unknown;
  /** The folder of its artifacts, if it has any. */
  readonly folder?: string;
  /** The paths that each of its steps is shown. */
  readonly files?: readonly string[] | undefined;
  /** What an earlier run settled, for this one to carry out. */
  readonly advice?: Advice;
  /** The id of an account of the runs that it follows. */
  readonly background?: string | undefined;
}

export interface Terms {
  readonly scope?: Scope;
  readonly seat?: Seat | undefined;
  readonly instruction?: string;
  /** The id of text that is shown with every step's instruction. */
  readonly context?: string;
}

export interface PlannerTerms extends Terms {
  /** Set when it plans for one step alone, which then keeps the plan to itself. */
  readonly errand?: {
    readonly plan: Plan | null;
    readonly requests: readonly Finding[];
    readonly input: unknown;
    readonly cwd: string | undefined;
  };
}

export interface ReviewTerms extends Terms {
  /** The agents that review side by side. Without it, the step's one agent does. */
  readonly panel?: readonly string[] | undefined;
  /** A poor verdict goes back to the change's author, and does not end the run at once. */
  readonly sendsBack?: boolean;
}

export interface PanelistTerms extends Terms {
  readonly subject: { readonly change: string; readonly isWritten: boolean };
}

export interface ConsensusTerms extends Terms {
  /** The agents that its workflow names, which take the stances in turn. */
  readonly panel?: readonly string[] | undefined;
  /** One for each member. By default, each stance once. */
  readonly stances?: readonly Stance[] | undefined;
}

export interface VoterTerms extends Terms {
  readonly member: string;
  readonly position: Stance;
}

export interface TesterTerms extends Terms {
  /** The last check of a whole workflow, from which nothing goes back. */
  readonly isFinal?: boolean;
}

export interface GatedTerms extends Terms {
  readonly paths?: readonly Declared[] | undefined;
  readonly bindings?: Readonly<Record<string, { readonly step: string; readonly path?: ValuePath }>> | undefined;
  readonly gates: readonly Gate[];
  /** How many attempts its gates may turn down, the last one included. */
  readonly maxIterations: number;
}

export interface AgentTerms extends GatedTerms {
  readonly instruction: string;
  /** With "none", the model is shown no files. */
  readonly access: "write" | "read" | "none";
  readonly schema?: JsonSchema | undefined;
  readonly cwd?: string | undefined;
  /** A Planner step comes before it. */
  readonly isPlanned?: boolean;
  /** A call that runs out of time ends the step with nothing, and the workflow goes on. */
  readonly outlastsTimeout?: boolean;
  /** What was wrong with its last result, when it is run again to mend that. */
  readonly findings?: readonly Finding[];
}

export interface CommandTerms extends GatedTerms {
  readonly command: string;
  readonly timeoutMs: number;
  /** A status other than 0 is a result like any other. */
  readonly recordsFailure: boolean;
}

export interface HumanTerms extends Terms {
  readonly question: string;
  readonly to?: string | undefined;
  /** "No" is the step's result, and does not end the run. */
  readonly reportsNo?: boolean;
}

export interface GraphTerms extends Terms {
  readonly scope: Scope;
  readonly steps: readonly StepSpec[];
}

export interface ChecklistTerms extends Terms {
  readonly scope: Scope & { readonly folder: string };
  /** The id of the workflow's text as its author wrote it. Only this grants anything. */
  readonly original: string;
  /** The artifacts that it starts with, `plan.md` among them: ids by path. */
  readonly artifacts: Readonly<Record<string, string>>;
  readonly verification: string | null;
}

export interface FlowTerms extends Terms {
  readonly scope: Scope;
}

/** What a workflow's own step leaves for later ones. Its `value` is the step's output. */
export interface Product {
  readonly value: unknown;
  /** The files that it created or changed. */
  readonly produced?: readonly string[];
  /** The artifacts that it wrote, by id, or removed. */
  readonly artifacts?: Readonly<Record<string, string | null>>;
  /** Some of what a command left outside its `paths`. */
  readonly leftovers?: readonly string[];
  readonly isTimedOut?: boolean;
  /** What a flow said as it ended. */
  readonly detail?: string | undefined;
}
