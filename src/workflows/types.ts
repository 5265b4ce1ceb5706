import type { Budget } from "../kernel/budget.ts";
import type { StepSpec } from "../kernel/types.ts";
import type { AnyFlow } from "./flow/types.ts";

export type StepState = "pending" | "done" | "blocked" | "skipped";

/** A step as its file shows it. */
export interface Outlined {
  readonly name: string;
  /** The agent that the file names for it. */
  readonly agent: string | null;
  readonly state: StepState;
  readonly line: number;
  readonly step: StepSpec;
  /** In a flow: the body may make this call any number of times. */
  readonly mayRepeat?: boolean;
}

export interface WorkflowBudget extends Budget {
  /** Shared by all of the workflow's runs in one UTC day. */
  readonly dollarsPerDay?: number;
}

/** A workflow that has been read and found sound. */
export type Workflow = {
  readonly name: string;
  /** The file, as messages name it. */
  readonly source: string;
  /** All of its steps. Of a flow, those that its text shows without being run. */
  readonly outline: readonly Outlined[];
  readonly warnings: readonly string[];
  readonly budget: WorkflowBudget;
} & (
  | { readonly format: "yaml" }
  | {
      readonly format: "markdown";
      readonly text: string;
      /** The inputs that decide whether some of its steps run. */
      readonly flags: readonly string[];
    }
  | {
      readonly format: "flow";
      readonly flow: AnyFlow;
      readonly defaults: Defaults;
      /** Its outline has every call that the body can make. */
      readonly isWhole: boolean;
    }
);

/** What the nearest `flows.json` says. */
export interface Defaults {
  readonly cli?: string | undefined;
  readonly models?: readonly string[] | undefined;
}
