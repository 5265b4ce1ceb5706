import type { Ending } from "../../kernel/types.ts";
import type { Advice } from "../../review/advice.ts";
import type { Fence } from "../../review/fence.ts";
import type { Plan, PlanEntry } from "../../review/plan.ts";

// What the stages share. Trees, changes, replies and logs appear only as ids, so all of it stays small.

/** Fixed when the run starts, so nothing that a model writes can alter them. */
export interface Commands {
  readonly test: string | null;
  readonly setup: string | null;
  readonly lock: string | null;
  readonly timeoutMs: number;
}

export interface TestRun {
  readonly tree: string;
  readonly passed: boolean;
  /** Null when the command ran out of time. */
  readonly exitCode: number | null;
  readonly log: string;
}

/** A whole change against the run's base: every batch written so far, and possibly one more. */
export interface Candidate {
  readonly change: string;
  readonly paths: readonly string[];
  /** The paths to put back as they were in the base, to run the original tests on the new code. */
  readonly originalTests: readonly string[];
  /** The paths to put back to run the new tests on the old code. None, if there is nothing to learn from that. */
  readonly changedCode: readonly string[];
  /** The deletions and rewrites that it rests on, whichever plan granted them. */
  readonly granted: readonly PlanEntry[];
  /** The artifacts that its latest batch writes. */
  readonly artifacts: ArtifactChanges;
}

/** The ids of files that are kept with the run and never delivered, by path. */
export type Artifacts = Readonly<Record<string, string>>;
export type ArtifactChanges = Readonly<Record<string, string | null>>;

/** What a step or a person said, for later steps to read. */
export interface Handover {
  readonly step: string;
  readonly text: string;
}

/** The latest proposal, on its way to being written. */
export interface Batch {
  /** The step that proposed it. */
  readonly author: string;
  readonly summary: string;
  readonly reply: string;
  readonly captured: string | null;
  /** Lockfiles that the lock command regenerated. Null until it has run. */
  readonly locked: readonly { readonly path: string; readonly blob: string }[] | null;
  /** Set once the rules pass. */
  readonly candidate: Candidate | null;
  readonly approved: boolean;
}

export interface Written extends Candidate {
  readonly author: string;
  readonly tree: string;
  /** The verdict on exactly this tree. Null until it has one. */
  readonly tests: "passed" | "failed" | "none" | null;
}

export interface Work {
  readonly task: string;
  readonly fence: Fence;
  readonly commands: Commands;
  /** The tree that the run started from, and the lockfiles in it. */
  readonly base: string;
  readonly lockfiles: readonly string[];
  readonly baseline: TestRun | null;
  readonly plan: Plan;
  /** The step that rules on amendments. */
  readonly planner: string;
  readonly batch: Batch | null;
  readonly written: Written | null;
  /** Batches and changes that were turned down under this plan, by id. */
  readonly turnedDown: readonly { readonly id: string; readonly ending: Ending }[];
  /** A person must approve each plan. */
  readonly approvesPlans?: boolean;
  readonly artifacts?: Artifacts;
  readonly advice?: Advice;
  /** The latest few. */
  readonly handovers?: readonly Handover[];
  /** What commands left outside their `paths`, as layers of changes to lay over the latest tree. */
  readonly leftovers?: readonly string[];
}
