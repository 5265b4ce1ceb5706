import type { Draft } from "immer";
import type { Outcome } from "../../kernel/types.ts";
import type { Advice, Ballot, Tally } from "../../review/advice.ts";
import type { Opinion, Remark } from "../../review/panel.ts";
import type { Plan } from "../../review/plan.ts";
import type { Reply } from "../../review/replies.ts";
import type { Scores, Verdict } from "../../review/rubric.ts";
import type { Conversation, Request, Result } from "./requests.ts";
import type { Terms } from "./terms.ts";
import type { ArtifactChanges, TestRun, Work } from "./work.ts";

export type * from "./requests.ts";
export type * from "./work.ts";

/** The one request that a step has out, or the pause that it is in. */
export type Awaited = Request | { readonly type: "waiting" | "delegated" };

export interface Memory {
  readonly awaiting: Awaited | null;
  /** The request or the wait that an attempt ended at without an answer, and the tree that it was made on. */
  readonly unfinished?: { readonly move: Request | Outcome; readonly tree: string } | null;
  readonly calls: number;
  readonly conversation: Conversation | null;
  readonly notes: object;
}

/** What a role sees when it decides. It reads `work`, and records what it learns on the draft `next`. */
export interface Desk<Given extends Terms = Terms, Notes = unknown> {
  readonly id: string;
  readonly terms: Given;
  /** A fresh copy of what the role keeps for itself, which it may change. */
  readonly notes: Notes;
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
  /** How the new tests fared on the old code, if they were tried. Tests that pass there do not show the change. */
  readonly newTestsOnOldCode?: "passed" | "failed" | "timed-out";
}

export interface Review {
  readonly verdict: Verdict;
  /** A panel's are the lowest that any member gave. */
  readonly scores: Scores;
  readonly remarks: readonly Remark[];
  readonly members?: readonly Pick<Opinion, "member" | "scores">[];
}

/** What a step that waits for a person shows. */
export interface Inquiry {
  readonly question: string;
  readonly to: string | null;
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
  readonly "senior-reviewer":
    | Review
    | { readonly verdict: "rejected"; readonly scores: null; readonly remarks: readonly [] };
  readonly reviewer: Review | "nothing to review";
  readonly panelist: Opinion;
  readonly analyst: NonNullable<Advice["analysis"]>;
  readonly brainstormer: NonNullable<Advice["approaches"]>;
  readonly consensus: Tally;
  readonly voter: Ballot;
  readonly decider: NonNullable<Advice["decision"]>;
  readonly architect: NonNullable<Advice["design"]>;
  readonly writer: { readonly tree: string; readonly paths: readonly string[]; readonly artifacts?: ArtifactChanges };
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
