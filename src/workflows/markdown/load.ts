import { namer } from "../../stages/names.ts";
import { isToDo } from "../outline.ts";
import type { Outlined, Workflow } from "../types.ts";
import { type Checklist, type Entry, parseChecklist } from "./parse.ts";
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

export function loadMarkdown(text: string, name: string, source: string): Workflow {
  const checklist = parseChecklist(text, source, MAX_STEPS);
  const warnings = [...checklist.warnings, ...checklist.entries.flatMap((entry) => describeOddComments(entry, source))];
  const outline = outlineOf(checklist, source);
  return { format: "markdown", name, source, text: checklist.lines.join("\n"), outline, warnings, budget: {} };
}
