import type { StepSpec } from "../kernel/types.ts";
import { gatesOf } from "./outline.ts";

// An agent step does not say what it is for, so its name has to.

const REVIEWING = /review|judge|audit|critique/i;
const PLANNING = /\b(?:plan(?:ning|ner)?|spec(?:ification)?|outline)\b/i;

const reviews = (step: StepSpec) =>
  step.stage.endsWith("reviewer") ||
  (step.stage === "agent" && (REVIEWING.test(step.id) || gatesOf(step).some(({ type }) => type === "verdict")));

const writesCode = (step: StepSpec) =>
  step.stage === "coder" || (step.stage === "agent" && !!step.writes && !PLANNING.test(step.id) && !reviews(step));

/** The agent steps that look like reviews of finished work, although nothing that they say can stop it. */
export function findIdleReviews(steps: readonly StepSpec[]): StepSpec[] {
  const lastAuthor = steps.findLastIndex(writesCode);
  const isUnheard = (step: StepSpec) => step.stage === "agent" && reviews(step) && gatesOf(step).length === 0;
  // A person or a gate that comes later may act on what it found.
  const lastJudge = steps.findLastIndex((step) => step.stage !== "agent" || gatesOf(step).length > 0);
  return lastAuthor < 0 ? [] : steps.slice(Math.max(lastAuthor, lastJudge) + 1).filter(isUnheard);
}

/** The reviewers that are the same model as an author before them. `modelsOf` gives those that answer for a step. */
export function findSelfReviews(steps: readonly StepSpec[], modelsOf: (step: StepSpec) => readonly string[]) {
  const authors = new Map<string, string>();
  return steps.flatMap((step) => {
    if (writesCode(step)) for (const model of modelsOf(step)) authors.set(model, step.id);
    const shared = reviews(step) ? modelsOf(step).find((model) => authors.has(model)) : undefined;
    if (shared === undefined) return [];
    const who = `The reviewer "${step.id}" is the same model as the author "${authors.get(shared)}" (${shared})`;
    return { id: step.id, message: `${who}, so it is no second opinion.` };
  });
}
