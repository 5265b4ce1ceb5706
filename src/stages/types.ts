import type { Draft } from "immer";
import type { Ending, Finding } from "../kernel/types.ts";
import type { Fence } from "../review/fence.ts";
import type { Plan } from "../review/plan.ts";
import type { Reply } from "../review/replies.ts";
import type { Scores, Verdict } from "../review/rubric.ts";
import type { PathFacts } from "../review/types.ts";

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
}

// What the stages ask the runtime to do, and what they hear back.

/** The data from which a prompt is rendered. */
export interface Brief {
  readonly task: string;
  readonly fence: Fence;
  readonly base: string;
  readonly tree: string;
  readonly commands: Commands;
  readonly baseline: TestRun | null;
  readonly plan: Plan;
  /** The whole change to show as a diff. */
  readonly change: string | null;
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

export interface Question<Type = "plan" | "code" | "score" | "document"> {
  readonly type: Type;
  readonly paid: true;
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
  /** The model did not finish the reply, however whole its text may look. */
  readonly isCutOff?: boolean;
  readonly conversation?: Conversation;
  /** The changes found in an agent's checkout. They are its batch, whatever its reply says. */
  readonly captured?: string;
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
}

export type Request = Question | Inspect | Lock | Write | Test;

export type Result =
  | Replied<"planned", { plan: Plan }>
  | Replied<"proposed", Pick<Reply<"proposal">, "summary" | "needs">>
  | Replied<"scored", Reply<"review">>
  | Replied<"files-wanted", { paths: readonly string[] }>
  | Replied<"unusable", { message: string; excerpt: string }>
  /** `batch` identifies the proposal as written against its tree, and `change` what it all comes to. */
  | {
      readonly type: "inspected";
      readonly batch: string;
      readonly change: string;
      readonly paths: readonly PathFacts[];
    }
  | {
      readonly type: "locked";
      readonly exitCode: number | null;
      readonly log: string;
      readonly files: NonNullable<Batch["locked"]>;
    }
  | { readonly type: "written"; readonly tree: string }
  | { readonly type: "tested"; readonly exitCode: number | null; readonly log: string }
  | {
      readonly type: "errored";
      readonly message: string;
      readonly failure?: {
        readonly kind: "rate-limit" | "transient" | "quota" | "login" | "other";
        readonly retryAfterMs?: number | undefined;
      };
    };

export type ResultOf<Type extends Result["type"]> = Extract<Result, { readonly type: Type }>;

export interface Memory {
  /** The one request that the step has out. */
  readonly awaiting: Request | null;
  readonly calls: number;
  readonly conversation: Conversation | null;
}

/** What a role sees when it decides. It reads `work`, and records what it learns on the draft `next`. */
export interface Desk {
  readonly id: string;
  readonly work: Work;
  readonly memory: Memory;
  readonly next: Draft<Work>;
}

export interface Roles {
  readonly work: Work;
  readonly memory: Memory;
  readonly request: Request;
  readonly result: Result;
}

// What each stage leaves in the run's record.

export interface TestOutput {
  readonly tests: "passed" | "failed" | "none";
  readonly tree: string;
  /** How the original tests fared on the new code, if they had to run. */
  readonly originalTests: "passed" | "failed" | null;
}

export interface Outputs {
  readonly baseline: TestRun | null;
  readonly planner: Plan;
  readonly coder: {
    readonly summary: string;
    readonly needs: Reply<"proposal">["needs"];
    readonly ignored?: readonly string[] | undefined;
  };
  /** Without scores, the rules rejected the batch before any model saw it. */
  readonly "senior-reviewer": {
    readonly verdict: Verdict | "rejected";
    readonly scores: Scores | null;
    readonly remarks: Reply<"review">["findings"];
  };
  readonly writer: { readonly tree: string; readonly paths: readonly string[] };
  readonly tester: TestOutput;
  readonly documenter: { readonly docs: "written" | "unchanged" | "dropped"; readonly summary: string };
  readonly reporter: {
    readonly summary: string;
    /** The delivered tree, and how it differs from the base. Null and empty unless the run succeeded. */
    readonly tree: string | null;
    readonly changed: readonly string[];
    /** Planned paths that the delivered change leaves alone. */
    readonly untouched: readonly string[];
    readonly tests: "passed" | "failed" | "none";
  };
}
