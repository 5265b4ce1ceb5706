import type { StepSpec } from "../../kernel/types.ts";
import { Refusal } from "../../refusal.ts";
import { valueAt } from "../../review/values.ts";
import { namer } from "../../stages/shared/names.ts";
import { isToDo } from "../outline.ts";
import type { Outlined, Workflow } from "../types.ts";
import { type Checklist, CONDITIONS, type Comment, type Entry, parseChecklist } from "./parse.ts";
import { agentOf, describeOddComments, refuseDisorder, stepOf } from "./steps.ts";

export const MAX_STEPS = 500;

/** A workflow without steps is one instruction. */
export const WHOLE_TEXT: Entry = {
  name: "agent",
  state: "pending",
  line: 1,
  comments: [],
  body: ["Do as the workflow says."],
};

/** `ran` lists the steps that are done because this run did them. */
export function outlineOf(
  { entries }: Pick<Checklist, "entries">,
  source: string,
  ran: readonly string[] = [],
): Outlined[] {
  const idFor = namer();
  const steps = entries.map((entry) => ({ entry, step: stepOf(idFor(entry.name), entry, source) }));
  refuseDisorder(
    steps.filter(({ entry, step }) => isToDo(entry) || ran.includes(step.id)),
    source,
  );
  return steps.map(({ entry, step }) => {
    const { name, state, line } = entry;
    return { name, agent: agentOf(entry), state, line, step };
  });
}

const conditionsOf = ({ comments }: Entry) => comments.filter(({ key }) => CONDITIONS.includes(key));

export function loadMarkdown(text: string, name: string, source: string): Workflow {
  const checklist = parseChecklist(text, source, MAX_STEPS);
  const warnings = [...checklist.warnings, ...checklist.entries.flatMap((entry) => describeOddComments(entry, source))];
  const outline = outlineOf(checklist, source);
  const flags = checklist.entries.flatMap(conditionsOf).map(({ value }) => value);
  return { format: "markdown", name, source, text: checklist.lines.join("\n"), flags, outline, warnings, budget: {} };
}

/** The workflow without the steps whose conditions this input does not meet, or that are not wanted. */
export function forInput<Given extends Workflow & { format: "markdown" }>(
  workflow: Given,
  input: unknown,
  isWanted: (step: StepSpec) => boolean,
): Given {
  const { text, name, source } = workflow;
  const { lines, entries } = parseChecklist(text, source, MAX_STEPS);
  const isMet = ({ key, value }: Comment) => (valueAt(input, [value]) === true) === (key === "if-input");
  const unmet = entries.filter(
    (entry, index) => !conditionsOf(entry).every(isMet) || !isWanted((workflow.outline[index] as Outlined).step),
  );
  if (unmet.length === entries.length) throw new Refusal(`With this input, ${source} has no step to run.`);
  const cut = new Set(
    unmet.flatMap(({ line, comments, body }) =>
      Array.from({ length: 1 + comments.length + body.length }, (_, offset) => line + offset),
    ),
  );
  const kept = lines.filter((_, index) => !cut.has(index + 1)).join("\n");
  return { ...workflow, ...loadMarkdown(kept, name, source), flags: workflow.flags, warnings: workflow.warnings };
}
