import type { StepSpec } from "../kernel/types.ts";
import type { AgentTerms } from "../stages/types/terms.ts";

// An agent step does not say what it is for, so its name has to.

const REVIEWING = /review|judge|audit|critique/i;
const PLANNING = /\b(?:plan(?:ning|ner)?|spec(?:ification)?|outline)\b/i;

const reviews = ({ id, stage, terms }: StepSpec) =>
  stage.endsWith("reviewer") ||
  (stage === "agent" && (REVIEWING.test(id) || (terms as AgentTerms).gates.some(({ type }) => type === "verdict")));

const writesCode = (step: StepSpec) =>
  step.stage === "coder" || (step.stage === "agent" && !!step.writes && !PLANNING.test(step.id) && !reviews(step));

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
