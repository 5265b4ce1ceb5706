import type { StepSpec } from "../../kernel/types.ts";
import { Refusal } from "../../refusal.ts";
import { namer } from "../../stages/shared/names.ts";
import type { AgentTerms } from "../../stages/types/terms.ts";
import { isToDo } from "../outline.ts";
import type { Outlined } from "../types.ts";
import { MAX_STEPS, outlineOf, WHOLE_TEXT } from "./load.ts";
import { parseChecklist, withStates } from "./parse.ts";
import { asPermitted, follow, refuseNewAgents, SOURCE } from "./rewrite.ts";

// Moving a Markdown workflow on by one step, through whatever that step did to its plan.

const MAX_REWRITTEN_STEPS = 100;

export interface Plans {
  /** As the workflow's author wrote it, as the latest step found it, and as that step left it. */
  readonly original: string;
  readonly before: string;
  readonly after: string;
  /** That step's place in `before`. */
  readonly finished: number | null;
  readonly used: readonly string[];
  readonly verification: string | null;
  /** Whether a step may hand work to this agent, which the original does not name. */
  readonly mayName: (agent: string) => boolean;
}

/** Throws a `Refusal` if the plan cannot be followed. */
export function tick(plans: Plans) {
  const { finished, used } = plans;
  const original = parseChecklist(plans.original, SOURCE, MAX_STEPS).entries;
  const limit = Math.max(MAX_REWRITTEN_STEPS, original.length);
  const before = asPermitted(parseChecklist(plans.before, SOURCE, limit).entries, original);
  const after = parseChecklist(plans.after, SOURCE, limit);
  const current = finished === null ? undefined : before[finished];

  const { entries, dropped } = follow(before, asPermitted(after.entries, original), current);
  refuseNewAgents(entries, original, plans.mayName);

  const isStepless = entries.length === 0 && finished === null;
  const outline = outlineOf({ entries: isStepless ? [WHOLE_TEXT] : entries }, SOURCE, used);
  const index = outline.findIndex(isToDo);
  const next = outline[index];
  if (next && used.length >= 2 * limit) throw new Refusal(`It has run ${used.length} steps, and still adds more.`);
  return {
    // The block is lifted now, so that the step can set it again.
    plan: withStates(
      after,
      entries.map(({ state }, place) => (place === index ? "pending" : state)),
    ),
    context: after.context,
    skipped: entries.filter(({ state }) => state === "skipped").map(({ name }) => name),
    dropped,
    next: next && { index, isBlocked: next.state === "blocked", step: readied(next, outline.slice(0, index), plans) },
  };
}

function readied({ name, step }: Outlined, earlier: readonly Outlined[], { used, verification }: Plans): StepSpec {
  const id = used.includes(step.id) ? namer(used)(name) : step.id;
  if (step.stage !== "agent") return { ...step, id };
  const terms = step.terms as AgentTerms;
  const isPlanned = earlier.some((other) => other.step.stage === "planner" && used.includes(other.step.id));
  const gates = verification ? [...terms.gates, { type: "verification" as const, command: verification }] : terms.gates;
  return { ...step, id, terms: { ...terms, isPlanned, gates } satisfies AgentTerms };
}
