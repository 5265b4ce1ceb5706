import type { StepSpec } from "../../kernel/types.ts";
import { Refusal } from "../../refusal.ts";
import { namer } from "../../stages/names.ts";
import type { AgentTerms } from "../../stages/terms.ts";
import { faultAt } from "../faults.ts";
import type { Outlined, StepState } from "../types.ts";
import { MAX_STEPS, outlineOf, WHOLE_TEXT } from "./load.ts";
import { type Entry, parseChecklist, withStates } from "./parse.ts";
import { agentOf, isGuarded } from "./steps.ts";

// Moving a Markdown workflow on by one step, through whatever that step did to its plan.

const SOURCE = "plan.md";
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

function byName(entries: readonly Entry[]): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) groups.set(entry.name, [...(groups.get(entry.name) ?? []), entry]);
  return groups;
}

/** Each entry's earlier self: the same name, in the same order. Where some of a name are gone, the first are taken to be. */
function pairUp(entries: readonly Entry[], earlier: readonly Entry[]): (Entry | undefined)[] {
  const [now, then] = [byName(entries), byName(earlier)];
  return entries.map((entry) => {
    const [namesakes = [], former = []] = [now.get(entry.name), then.get(entry.name)];
    return former[namesakes.indexOf(entry) + Math.max(0, former.length - namesakes.length)];
  });
}

/** A rewritten plan keeps the author's guarded steps whole, and its own comments name an agent at most. */
function asPermitted(entries: readonly Entry[], original: readonly Entry[]): Entry[] {
  const authors = pairUp(entries, original);
  return entries.map((entry, index) => {
    const authored = authors[index];
    if (authored && isGuarded(authored)) return { ...authored, state: entry.state, line: entry.line };
    return { ...entry, comments: entry.comments.filter(({ key }) => key === "agent") };
  });
}

function stateOf(entry: Entry, earlier: Entry | undefined, isFinishing: boolean): StepState {
  if (isFinishing) return entry.state === "blocked" ? "blocked" : "done";
  // Only a person lifts a block, and a finished step stays finished.
  return earlier?.state === "done" || earlier?.state === "blocked" ? earlier.state : entry.state;
}

const isOpen = ({ state }: { readonly state: StepState }) => state === "pending" || state === "blocked";

function refuseLostGuards(before: readonly Entry[], after: readonly Entry[]): void {
  const guardsIn = (entries: readonly Entry[]) => entries.filter((entry) => isOpen(entry) && isGuarded(entry));
  const kept = guardsIn(after);
  let found = 0;
  for (const { name } of guardsIn(before)) {
    found = kept.findIndex((entry, index) => index >= found && entry.name === name) + 1;
    if (found === 0)
      throw new Refusal(`The workflow's author set the step "${name}". Keep it pending, and in its order.`);
  }
}

function refuseNewAgents(entries: readonly Entry[], original: readonly Entry[], { mayName }: Plans): void {
  const named = new Set(original.map(agentOf));
  for (const entry of entries.filter(isOpen)) {
    const agent = agentOf(entry);
    if (agent && !named.has(agent) && !mayName(agent)) {
      throw faultAt(SOURCE, entry.line, `There is no preset "${agent}". Remove that comment, or name one in use.`);
    }
  }
}

/** Throws a `Refusal` if the plan cannot be followed. */
export function tick(plans: Plans) {
  const { finished, used } = plans;
  const original = parseChecklist(plans.original, SOURCE, MAX_STEPS).entries;
  const limit = Math.max(MAX_REWRITTEN_STEPS, original.length);
  const before = asPermitted(parseChecklist(plans.before, SOURCE, limit).entries, original);
  const after = parseChecklist(plans.after, SOURCE, limit);
  const current = finished === null ? undefined : before[finished];

  const earlier = pairUp(after.entries, before);
  const entries = asPermitted(after.entries, original).map((entry, index) => ({
    ...entry,
    state: stateOf(entry, earlier[index], current !== undefined && earlier[index] === current),
  }));
  refuseLostGuards(
    before.filter((entry) => entry !== current),
    entries,
  );
  refuseNewAgents(entries, original, plans);

  const isStepless = entries.length === 0 && finished === null;
  const outline = outlineOf({ entries: isStepless ? [WHOLE_TEXT] : entries }, SOURCE);
  const index = outline.findIndex(isOpen);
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
