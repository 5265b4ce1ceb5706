import type { Finding, Status } from "../../kernel/types.ts";
import type { Artifacts, Inquiry, Outputs, TestRun } from "../../stages/types/index.ts";
import type { TemporalPlace } from "./launch.ts";

// A run as users and programs are given it.

/** One attempt at a step. */
export interface StepRecord {
  readonly id: string;
  readonly stage: string;
  /** Null where no model worked. */
  agent: string | null;
  /** Null when a price is unknown. */
  costUsd: number | null;
  /** Input and output together. Cached tokens are part of the input, and so are counted once. */
  tokens: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  durationMs: number;
  outcome: "running" | "waiting" | "done" | "back" | "failed" | "abandoned";
  output: unknown;
  /** The files that a workflow's own step created or changed, and some that a command left outside its paths. */
  produced?: readonly string[] | undefined;
  leftovers?: readonly string[] | undefined;
  findings: readonly Finding[];
  /** It was taken from the run that this one is a fork of, which paid for it. */
  reused?: true;
}

export interface RunResult {
  readonly id: string;
  /** A run without one goes by its workflow's name. */
  readonly task: string;
  /** Null for the seven stages, when no workflow was named. */
  readonly workflow: string | null;
  readonly status: Status;
  /** Why it did not succeed. */
  readonly reason: string | null;
  /** Whether `resume` can continue it from the way that it ended. */
  readonly resumable: boolean;
  /** No model was called, since no agent was named. */
  readonly rehearsal: boolean;
  readonly forkedFrom: string | null;
  /** Only a run on Temporal has this. */
  readonly temporal?: TemporalPlace;
  readonly startedAtMs: number;
  /** Null while it runs or waits. */
  readonly endedAtMs: number | null;
  /** Every attempt in start order, without the baseline. */
  readonly steps: readonly Readonly<StepRecord>[];
  /** The workflow's result. Of the seven stages, and of a run that stopped short, it is the summary. */
  readonly output: unknown;
  readonly summary: string | null;
  /** The questions that a person has yet to answer. */
  readonly waiting: readonly (Inquiry & { readonly step: string })[];
  /** The pending steps that a rewritten plan removed or ticked off. */
  readonly dropped: readonly string[];
  /** The ids of the files that are kept with the run, by path. */
  readonly artifacts: Artifacts;
  /** Of all attempts. */
  readonly findings: readonly Finding[];
  /** What `apply` would write. Empty unless the run succeeded. */
  readonly changed: readonly string[];
  readonly tests: "passed" | "failed" | "none";
  readonly testCommand: string | null;
  readonly baseline: TestRun | null;
  /** The git tree that the run started from, and the one that it delivered. */
  readonly base: string;
  readonly tree: string | null;
  /** The tree of the last batch that was approved and written, whatever became of it. */
  readonly writtenTree: string | null;
  readonly costUsd: number | null;
}

/** What an attempt left, if it was at this stage and came to an end. */
export const outputOf = <Stage extends keyof Outputs>(step: Readonly<StepRecord>, stage: Stage) =>
  step.stage === stage && step.outcome !== "waiting" ? (step.output as Outputs[Stage] | null) : null;

/** The outputs that a stage's attempts left, oldest first. */
export const outputsOf = <Stage extends keyof Outputs>(steps: RunResult["steps"], stage: Stage) =>
  steps.map((step) => outputOf(step, stage)).filter((output) => output !== null);
