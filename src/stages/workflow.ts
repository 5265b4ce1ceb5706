import { createStep } from "../kernel/step.ts";
import type { StepSpec } from "../kernel/types.ts";
import { baseline } from "./baseline.ts";
import { coder } from "./coder.ts";
import { documenter } from "./documenter.ts";
import { planner } from "./planner.ts";
import { reporter } from "./reporter.ts";
import { seniorReviewer } from "./senior-reviewer.ts";
import { tester } from "./tester.ts";
import type { Roles, Work } from "./types.ts";
import { writer } from "./writer.ts";

const MAX_ATTEMPTS = 3;
const MAX_AMENDMENTS = 2;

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
});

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

/** The shared state of a run that has done nothing yet. Its empty plan permits nothing. */
export const initialWork = (given: Pick<Work, "task" | "fence" | "commands" | "base" | "lockfiles">): Work => ({
  ...given,
  baseline: null,
  plan: { summary: "", paths: [], docs: [] },
  planner: "planner",
  batch: null,
  written: null,
  turnedDown: [],
});
