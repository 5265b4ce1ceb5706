import { match } from "ts-pattern";
import type { StepSpec } from "../kernel/types.ts";
import { located } from "../refusal.ts";
import { compilePattern } from "../review/matchers.ts";
import type { CommandTerms, Gate } from "../stages/types/terms.ts";
import { gatesOf, pendingIn } from "./outline.ts";
import { findIdleReviews } from "./reviews.ts";
import type { Workflow } from "./types.ts";

// What is legal in a workflow, but unlikely to be meant.

const ANY_TEXTS = ["x", "No. 0 of 3 were done!\n", "错误"];
const VERDICT_WORD =
  /^(?:approved?|accept(?:ed)?|pass(?:ed)?|ok|lgtm|ship|success(?:ful)?|valid|verified|done|ready|completed?|safe|good)$/i;
const ALWAYS_SUCCEEDS = /(?:^|\|\||;)\s*(?:true|:|exit 0)\s*$|^(?:echo|printf)\b[^|&;]*$/;
const ANNOTATIONS = ["$schema", "title", "description"];

const cannotFail = (gate: Gate, steps: ReadonlyMap<string, StepSpec>): boolean =>
  match(gate)
    .with({ type: "output_contains" }, ({ value }) => value === "")
    .with({ type: "regex_match" }, ({ pattern, flags }) => ANY_TEXTS.every(compilePattern(pattern, flags).test))
    .with({ type: "json_schema" }, ({ schema }) => Object.keys(schema).every((key) => ANNOTATIONS.includes(key)))
    .with({ type: "word_count_bounds" }, ({ min, max }) => !min && max === undefined)
    .with({ type: "subprocess_gate" }, ({ command }) => ALWAYS_SUCCEEDS.test(command))
    // A command that fails ends the run, unless its failure is recorded.
    .with(
      { type: "steps_green" },
      ({ ids }) => !ids.some((id) => (steps.get(id)?.terms as CommandTerms | undefined)?.recordsFailure),
    )
    .otherwise(() => false);

/** A text that says the opposite of what a gate looks for, and passes it. */
function negationOf(gate: Gate, isModel: boolean): string | undefined {
  const { source, test } = match(gate)
    .with({ type: "output_contains" }, ({ value }) => ({ source: value, test: (text: string) => text.includes(value) }))
    .with({ type: "regex_match" }, ({ pattern, flags }) => ({ ...compilePattern(pattern, flags), source: pattern }))
    .otherwise(() => ({ source: "", test: () => false }));
  const words = source.replace(/\\[a-z]/gi, " ").match(/[a-z_]{2,}/gi) ?? [];
  const isVerdict = (word: string) => VERDICT_WORD.test(word) || (isModel && word === word.toUpperCase());
  const said = words.some(isVerdict) ? [source, ...words.filter(isVerdict)] : [];
  return said
    .filter(test)
    .map((text) => `NOT ${text}`)
    .findLast(test);
}

function describeWeakGates({ outline, source }: Workflow): string[] {
  const steps = new Map(outline.map(({ step }) => [step.id, step]));
  return outline.flatMap(({ name, line, step }) =>
    gatesOf(step).flatMap((gate) => {
      const warn = (flaw: string) => located(source, line, `The ${gate.type} gate of "${name}" ${flaw}`);
      if (cannotFail(gate, steps)) return warn("cannot fail, so it checks nothing.");
      const negation = negationOf(gate, step.stage === "agent");
      return negation ? warn(`also matches its negation, "${negation}". Anchor it, or use the verdict gate.`) : [];
    }),
  );
}

function describeIdleReviews(workflow: Workflow): string[] {
  // A flow's own code may act on what a step says.
  const idle = new Set(workflow.format === "flow" ? [] : findIdleReviews(pendingIn(workflow)));
  const gate = workflow.format === "markdown" ? "<!-- gate: verdict -->" : "verification: { type: verdict }";
  return workflow.outline
    .filter(({ step }) => idle.has(step))
    .map(({ name, line }) =>
      located(workflow.source, line, `Nothing that "${name}" finds can stop the run. To let it, add ${gate}`),
    );
}

/** Both `check` and `run` give these. */
export const warningsOf = (workflow: Workflow): string[] => [
  ...workflow.warnings,
  ...describeWeakGates(workflow),
  ...describeIdleReviews(workflow),
];
