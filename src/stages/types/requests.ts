import type { Finding, StepOutput, StepSpec } from "../../kernel/types.ts";
import type { Advice, Stance } from "../../review/advice.ts";
import type { Fence } from "../../review/fence.ts";
import type { Plan } from "../../review/plan.ts";
import type { Reply } from "../../review/replies.ts";
import type { Declared } from "../../review/scope.ts";
import type { JsonSchema, PathFacts, Subject } from "../../review/types.ts";
import type { AgentTerms, ChecklistTerms, Gate, Scope, Seat } from "./terms.ts";
import type { ArtifactChanges, Artifacts, Batch, Commands, Handover, TestRun } from "./work.ts";

// What the stages ask the runtime to do, and what they hear back.

/** What a workflow asks of one step, beyond the run's task. */
export interface Assignment {
  readonly instruction: string;
  readonly context: string | undefined;
  readonly folder: string | undefined;
  readonly artifacts: Artifacts;
  readonly handovers: readonly Handover[];
  readonly advice?: Advice | undefined;
  readonly files?: Scope["files"];
  readonly background?: Scope["background"];
  readonly input?: unknown;
  readonly schema?: JsonSchema | undefined;
  readonly cwd?: string | undefined;
  readonly access?: AgentTerms["access"];
  /** The instruction is another step's, for which a plan is wanted. */
  readonly isErrand?: boolean;
}

/** The data from which a prompt is rendered. */
export interface Brief {
  readonly task: string;
  readonly fence: Fence;
  readonly base: string;
  readonly tree: string;
  readonly commands: Commands;
  readonly baseline: TestRun | null;
  /** Null for a step that has not needed one yet. */
  readonly plan: Plan | null;
  /** The whole change to show as a diff. */
  readonly change: string | null;
  /** The change under review is in `tree` already. */
  readonly isWritten?: boolean;
  readonly assignment?: Assignment | undefined;
  /** Of a member of a consensus. */
  readonly position?: Stance;
  /** The reply whose batch was last rejected. */
  readonly rejected: string | null;
  readonly findings: readonly Finding[];
}

/** A reply that was not yet the answer, with the files that it asked for or what was wrong with it. */
export type FollowUp = { readonly reply: string } & (
  | { readonly paths: readonly string[] }
  | { readonly message: string }
);

/** What an agent needs to pick up where it left off. No other agent can use it. */
export interface Conversation {
  readonly agent: string;
  readonly state: unknown;
}

type Advising = "analyse" | "brainstorm" | "vote" | "decide" | "design";

export interface Question<Type = "plan" | "code" | "score" | "document" | "work" | "answer" | Advising> {
  readonly type: Type;
  readonly paid: true;
  readonly seat: Seat | undefined;
  /** Counts a step's replies from 1, across its attempts. */
  readonly call: number;
  readonly conversation: Conversation | null;
  readonly brief: Brief;
  readonly followUps: readonly FollowUp[];
  /** Set when the same call has just failed. */
  readonly retry: { readonly count: number; readonly delayMs: number } | null;
}

/** What is known about a reply besides its text. */
export interface Call {
  /** What the agent could do in its checkout, if it had one. Its prompt depends on that. */
  readonly checkout?: "read" | "edit";
  /** The model did not finish the reply, however whole its text may look. */
  readonly isCutOff?: boolean;
  readonly conversation?: Conversation;
  /** The changes found in an agent's checkout. They are its batch, whatever its reply says. */
  readonly captured?: string;
  /** What it wrote among the artifacts, if it could write nothing else. */
  readonly artifacts?: ArtifactChanges;
  /** What it left there that git ignores, and so cannot deliver. */
  readonly ignored?: readonly string[];
}

type Replied<Type, Content> = { readonly type: Type; readonly reply: string; readonly call?: Call } & Readonly<Content>;

export interface Inspect {
  readonly type: "inspect";
  readonly tree: string;
  readonly written: string | null;
  readonly reply: string;
  readonly captured: string | null;
  readonly locked: NonNullable<Batch["locked"]>;
  readonly rewrites: readonly string[];
  readonly fence: Fence;
  readonly testCommand: string | null;
  /** Changes beneath this folder are to the artifacts, and no part of the batch. */
  readonly artifacts: { readonly folder: string; readonly files: Artifacts } | null;
}

export interface Lock {
  readonly type: "lock";
  readonly base: string;
  readonly change: string;
  readonly command: string;
  readonly lockfiles: readonly string[];
  readonly timeoutMs: number;
}

export interface Write {
  readonly type: "write";
  readonly base: string;
  readonly change: string;
}

export interface Test {
  readonly type: "test";
  readonly tree: string;
  readonly command: string;
  readonly setup: string | null;
  readonly timeoutMs: number;
  /** Paths of a change to put back as they were, for this run of the tests alone. */
  readonly revert: { readonly change: string; readonly paths: readonly string[] } | null;
  /** The paths that are put back are the code, and the tests stay new. */
  readonly triesNewTests?: boolean;
}

export interface Run {
  readonly type: "run";
  readonly command: string;
  readonly tree: string;
  readonly leftovers: readonly string[];
  readonly artifacts: Artifacts;
  readonly setup: string | null;
  readonly timeoutMs: number;
  readonly setupTimeoutMs: number;
  readonly variables: Readonly<Record<string, string>>;
  /** The paths whose changes are its batch. With null, all that it leaves is discarded. */
  readonly claims: readonly Declared[] | null;
  /** It claims them even if it fails. */
  readonly recordsFailure?: boolean;
  readonly delayMs: number;
}

export interface Check {
  readonly type: "check";
  readonly gate: Exclude<Gate, { readonly command: string }>;
  readonly subject: Subject;
}

/** Ticks a finished step in `plan.md`, which that step may have rewritten, and finds the next. */
export interface Tick {
  readonly type: "tick";
  readonly terms: ChecklistTerms;
  readonly before: string;
  readonly after: string;
  /** The step's place in the plan `before`. */
  readonly finished: number | null;
  /** The ids of the steps that have run. */
  readonly used: readonly string[];
}

/** Lets a flow's body go on with these results. */
export interface Advance {
  readonly type: "advance";
  readonly scope: Scope;
  readonly outputs: readonly StepOutput[];
}

export interface FlowEnding {
  readonly reason: "success" | "declined" | "step_failed" | "needs_human";
  readonly detail?: string | undefined;
  readonly value?: unknown;
}

/** A survey finds the user's uncommitted changes. */
export type Request =
  Question | Inspect | Lock | Write | Test | Run | Check | Tick | Advance | { readonly type: "survey" };

export type Result =
  | Replied<"planned", { plan: Plan }>
  | Replied<"proposed", Pick<Reply<"proposal">, "summary" | "needs">>
  | Replied<"scored", Reply<"review">>
  | Replied<"worked", { value: unknown; hasChanges: boolean; needs: Reply<"work">["needs"] }>
  | Replied<"advised", { value: unknown }>
  | Replied<"files-wanted", { paths: readonly string[] }>
  | Replied<"unusable", { message: string; excerpt: string }>
  /** `batch` identifies the proposal as written against its tree, and `change` what it all comes to. */
  | {
      readonly type: "inspected";
      readonly batch: string;
      readonly change: string;
      readonly paths: readonly PathFacts[];
      readonly artifacts?: { readonly changes: ArtifactChanges; readonly findings: readonly Finding[] };
    }
  | {
      readonly type: "locked";
      readonly exitCode: number | null;
      readonly log: string;
      readonly files: NonNullable<Batch["locked"]>;
    }
  | { readonly type: "written"; readonly tree: string }
  | { readonly type: "tested"; readonly tree?: string; readonly exitCode: number | null; readonly log: string }
  | {
      readonly type: "ran";
      readonly exitCode: number | null;
      /** The end of each stream. */
      readonly stdout: string;
      readonly stderr: string;
      readonly log: string;
      /** The changes that it claimed. */
      readonly captured?: string;
      /** Its other changes: as a layer, now and then merged with the layers that it saw, and some by name. */
      readonly left?: { readonly layer: string; readonly merged: string | null; readonly paths: readonly string[] };
    }
  | { readonly type: "checked"; readonly passed: boolean; readonly message: string }
  | { readonly type: "surveyed"; readonly change: string | null }
  | { readonly type: "ticked"; readonly message: string }
  | {
      readonly type: "ticked";
      /** Where `plan.md` is, and its id. */
      readonly path: string;
      readonly plan: string;
      readonly next: { readonly step: StepSpec; readonly index: number; readonly isBlocked: boolean } | null;
      /** The names of the steps that are marked to be passed over. */
      readonly skipped: readonly string[];
      /** Those that were pending, and that the latest step removed or ticked off. */
      readonly dropped: readonly string[];
    }
  | {
      readonly type: "advanced";
      readonly steps: readonly StepSpec[];
      /** For each step, a digest of the call that asked for it. */
      readonly calls: readonly string[];
      readonly ending: FlowEnding | null;
    }
  | { readonly type: "answered"; readonly isYes: boolean; readonly note?: string }
  | {
      readonly type: "errored";
      readonly message: string;
      readonly call?: Pick<Call, "checkout">;
      /** Names a cause that a stage or a program may act on. */
      readonly rule?: "timeout" | "read-only";
      readonly failure?: {
        readonly kind: "rate-limit" | "transient" | "quota" | "login" | "other";
        readonly retryAfterMs?: number | undefined;
      };
    };

export type ResultOf<Type extends Result["type"]> = Extract<Result, { readonly type: Type }>;
