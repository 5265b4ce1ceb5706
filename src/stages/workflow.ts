import { initialState as beforeAnyEvent, createStep } from "../kernel/step.ts";
import type { RunState, StepSpec } from "../kernel/types.ts";
import { NO_PLAN } from "../review/plan.ts";
import { ADVISERS } from "./adviser.ts";
import { agent } from "./agent.ts";
import { baseline } from "./baseline.ts";
import { checklist } from "./checklist.ts";
import { coder } from "./coder.ts";
import { command } from "./command.ts";
import { consensus, voter } from "./consensus.ts";
import { documenter } from "./documenter.ts";
import { flow } from "./flow.ts";
import { graph } from "./graph.ts";
import { human } from "./human.ts";
import { panelist } from "./panel.ts";
import { planner } from "./planner.ts";
import { reporter } from "./reporter.ts";
import { reviewer } from "./reviewer.ts";
import { seniorReviewer } from "./senior-reviewer.ts";
import { ownId, ROOT } from "./shared/names.ts";
import { MAX_AMENDMENTS, MAX_ATTEMPTS } from "./shared/questions.ts";
import { tester } from "./tester.ts";
import type { Roles, Work } from "./types/index.ts";
import type { TesterTerms } from "./types/terms.ts";
import { writer } from "./writer.ts";

/** The pure core of a run: `step(state, event)` gives the next state, the effects to perform and the decisions made. */
export const step = createStep<Roles>({
  baseline,
  planner,
  coder,
  "senior-reviewer": seniorReviewer,
  writer,
  tester,
  documenter,
  reporter,
  agent,
  command,
  human,
  reviewer,
  panelist,
  ...ADVISERS,
  consensus,
  voter,
  graph,
  checklist,
  flow,
});

export const initialState: RunState<Roles> = beforeAnyEvent;

export const SEVEN_STAGES: readonly StepSpec[] = [
  { id: "baseline", stage: "baseline" },
  { id: "planner", stage: "planner", dependsOn: ["baseline"], maxReturns: MAX_AMENDMENTS },
  { id: "coder", stage: "coder", dependsOn: ["planner"], maxReturns: MAX_ATTEMPTS - 1, writes: true },
  { id: "senior-reviewer", stage: "senior-reviewer", dependsOn: ["coder"] },
  { id: "writer", stage: "writer", dependsOn: ["senior-reviewer"], writes: true },
  { id: "tester", stage: "tester", dependsOn: ["writer"] },
  { id: "documenter", stage: "documenter", dependsOn: ["tester"], writes: true },
  { id: "reporter", stage: "reporter", always: true },
];

/** Puts any other workflow between the steps that keep the promises: the tests before and after, and the Reporter. */
export function framed(root: Omit<StepSpec, "id">, mayWrite: boolean): StepSpec[] {
  const before = mayWrite ? [{ id: ownId("baseline"), stage: "baseline", unmetered: true }] : [];
  const terms: TesterTerms = { isFinal: true };
  return [
    ...before,
    { ...root, id: ROOT, dependsOn: before.map(({ id }) => id) },
    { id: ownId("tester"), stage: "tester", dependsOn: [ROOT], unmetered: true, terms },
    { id: ownId("reporter"), stage: "reporter", always: true },
  ];
}

/** The shared state of a run that has done nothing yet. Its empty plan permits nothing. */
export const initialWork = (
  given: Pick<Work, "task" | "fence" | "commands" | "base" | "lockfiles" | "approvesPlans">,
): Work => ({
  ...given,
  baseline: null,
  plan: NO_PLAN,
  planner: "planner",
  batch: null,
  written: null,
  turnedDown: [],
});
