import { match } from "ts-pattern";
import type { StepSpec } from "../kernel/types.ts";
import { votersOf } from "../stages/consensus.ts";
import { MAX_VERIFICATIONS } from "../stages/shared/gated.ts";
import { MAX_AMENDMENTS, MAX_ATTEMPTS, MAX_CORRECTIONS, MAX_READINGS } from "../stages/shared/questions.ts";
import type { AgentTerms, ConsensusTerms, ReviewTerms } from "../stages/types/terms.ts";
import { isToDo } from "./outline.ts";
import type { Outlined } from "./types.ts";

// The most replies that a step can be billed for. A call that fails and is made again is not counted.

/** One question, with each request for files and each correction. */
const QUESTION = 1 + MAX_READINGS + MAX_CORRECTIONS;
const QUESTION_WITHOUT_FILES = 1 + MAX_CORRECTIONS;

function agentCalls({ access, paths, maxIterations, isPlanned }: AgentTerms, isVerified: boolean): number {
  if (access !== "write") return maxIterations * (access === "none" ? QUESTION_WITHOUT_FILES : QUESTION);
  const amendments = paths ? 0 : MAX_AMENDMENTS;
  const plans = paths ? 0 : amendments + (isPlanned ? 0 : 1);
  const attempts = maxIterations + MAX_ATTEMPTS - 1 + (isVerified ? MAX_VERIFICATIONS - 1 : 0);
  return (attempts + amendments + plans) * QUESTION;
}

function callsOf(step: StepSpec, isVerified: boolean): number {
  const reviewers = (step.terms as ReviewTerms | undefined)?.panel?.length ?? 1;
  return match(step.stage)
    .with("agent", () => agentCalls(step.terms as AgentTerms, isVerified))
    .with("planner", () => (1 + MAX_AMENDMENTS) * QUESTION)
    .with("coder", () => (MAX_ATTEMPTS + MAX_AMENDMENTS) * QUESTION)
    .with("senior-reviewer", () => MAX_ATTEMPTS * reviewers * QUESTION_WITHOUT_FILES)
    .with("reviewer", () => reviewers * QUESTION_WITHOUT_FILES)
    .with("documenter", "analyst", "brainstormer", "architect", () => QUESTION)
    .with("decider", () => QUESTION_WITHOUT_FILES)
    .with("consensus", () => votersOf(step.id, step.terms as ConsensusTerms).length * QUESTION_WITHOUT_FILES)
    .otherwise(() => 0);
}

/** For each step, with its panel seated. Null where a flow's loop or child decides. */
export function worstCaseCalls(outline: readonly Outlined[], isVerified: boolean): (number | null)[] {
  const lastSender = outline.findLastIndex(({ step }) => (step.terms as ReviewTerms | undefined)?.sendsBack);
  let returns = 0;
  return outline.map(({ step, state, mayRepeat }, index) => {
    if (!isToDo({ state })) return 0;
    // Work that a review sends back passes through every step from its author on.
    if (index < lastSender && step.writes) returns += step.maxReturns ?? 0;
    const calls = callsOf(step, isVerified) * (index <= lastSender ? 1 + returns : 1);
    return step.stage === "child" || (mayRepeat && calls > 0) ? null : calls;
  });
}
