import { faultAt, Refusal } from "../../refusal.ts";
import { isToDo } from "../outline.ts";
import type { StepState } from "../types.ts";
import { type Entry, GUARDS } from "./parse.ts";
import { agentOf } from "./steps.ts";

// What a step may do to the plan that it is part of.

export const SOURCE = "plan.md";

const hasComment = ({ comments }: Entry, keys: readonly string[]) => comments.some(({ key }) => keys.includes(key));

/** A rewritten plan can neither alter nor drop a review, nor a step to which the author gave more than an agent. */
const isGuarded = (entry: Entry) => hasComment(entry, GUARDS) || /\breview\b/i.test(entry.name);

/** It passes judgement on the steps before it, or holds back those after it. */
const isCheckpoint = (entry: Entry) => hasComment(entry, ["role", "panel", "gate"]);

const isPerson = ({ comments }: Entry) => comments.some(({ key, value }) => key === "role" && /^human$/i.test(value));

const byName = (entries: readonly Entry[]) => Map.groupBy(entries, ({ name }) => name);

/** Each entry's earlier self: the same name, in the same order. Where some of a name are gone, the first are taken to be. */
function pairUp(entries: readonly Entry[], earlier: readonly Entry[]): (Entry | undefined)[] {
  const [now, then] = [byName(entries), byName(earlier)];
  return entries.map((entry) => {
    const [namesakes = [], former = []] = [now.get(entry.name), then.get(entry.name)];
    return former[namesakes.indexOf(entry) + Math.max(0, former.length - namesakes.length)];
  });
}

/** A rewritten plan keeps the author's guarded steps whole, and its own comments name an agent at most. */
export function asPermitted(entries: readonly Entry[], original: readonly Entry[]): Entry[] {
  const authors = pairUp(entries, original);
  return entries.map((entry, index) => {
    const authored = authors[index];
    if (authored && isGuarded(authored)) return { ...authored, state: entry.state, line: entry.line };
    return { ...entry, comments: entry.comments.filter(({ key }) => key === "agent") };
  });
}

function stateOf(entry: Entry, earlier: Entry | undefined, current: Entry | undefined): StepState {
  if (earlier && earlier === current) return entry.state === "blocked" ? "blocked" : "done";
  // Only a person lifts a block, and a finished step stays finished.
  return earlier?.state === "done" || earlier?.state === "blocked" ? earlier.state : entry.state;
}

function isRenamed(entry: Entry, former: Entry): boolean {
  const [now, then] = [entry, former].map(({ body }) => body.join("\n").trim());
  return now === then && (now !== "" || entry.name.endsWith(former.name));
}

/**
 * The steps of a plan once `current` has finished and left them as `after`, and the names of those that will now not
 * run. Throws a `Refusal` if the step went too far.
 */
export function follow(before: readonly Entry[], after: readonly Entry[], current: Entry | undefined) {
  const earlier = pairUp(after, before);
  if (current && !earlier.includes(current)) {
    const place = after.findIndex((entry, index) => !earlier[index] && isRenamed(entry, current));
    if (place >= 0) earlier[place] = current;
  }
  const entries = after.map((entry, index) => ({ ...entry, state: stateOf(entry, earlier[index], current) }));
  const formerly = new Map(entries.map((entry, index) => [entry, earlier[index]]));
  const remaining = before.filter((entry) => entry !== current && isToDo(entry));
  const coming = entries.filter((entry) => isToDo(entry) && !(current && formerly.get(entry) === current));

  if (after.length === 0 && remaining.length > 0) {
    throw new Refusal("It has no steps left. This file lists the workflow's steps, so keep other plans in another.");
  }
  refuseLostGuards(remaining, coming);
  refuseEvasion(remaining, coming, formerly);
  const kept = new Set(coming.map((entry) => formerly.get(entry)));
  return { entries, dropped: remaining.filter((entry) => !kept.has(entry)).map(({ name }) => name) };
}

function refuseLostGuards(remaining: readonly Entry[], coming: readonly Entry[]): void {
  let found = 0;
  for (const { name } of remaining.filter((entry) => isGuarded(entry) || entry.state === "blocked")) {
    found = coming.findIndex((entry, index) => index >= found && entry.name === name) + 1;
    if (found === 0)
      throw new Refusal(`Only a person may change the step "${name}". Keep it pending, and in its order.`);
  }
}

/** For each step that is not guarded, how many checkpoints come before it. */
function stretchesOf(entries: readonly Entry[]): Map<Entry | undefined, number> {
  let passed = 0;
  return new Map(
    entries.flatMap((entry) => {
      if (isCheckpoint(entry)) passed += 1;
      return isGuarded(entry) ? [] : [[entry, passed] as const];
    }),
  );
}

/** Work must not be moved ahead of the person who approves it, nor behind the review that judges it. */
function refuseEvasion(
  remaining: readonly Entry[],
  coming: readonly Entry[],
  formerly: Map<Entry, Entry | undefined>,
): void {
  const [then, now] = [stretchesOf(remaining), stretchesOf(coming)];
  const checkpoints = remaining.filter(isCheckpoint);
  const [first] = checkpoints;
  const withRoom = new Set([...then.values(), ...(first && isPerson(first) ? [] : [0])]);
  for (const entry of coming.filter((other) => now.has(other))) {
    const [stretch, former] = [now.get(entry) as number, then.get(formerly.get(entry))];
    if (former === undefined ? withRoom.has(stretch) : former === stretch) continue;
    const neighbour = checkpoints[stretch] ?? (checkpoints.at(-1) as Entry);
    const side = stretch < checkpoints.length ? "just before" : "after";
    throw faultAt(SOURCE, entry.line, `The step "${entry.name}" cannot come ${side} "${neighbour.name}".`);
  }
}

/** `mayName` says whether a step may hand work to an agent that the original does not name. */
export function refuseNewAgents(
  entries: readonly Entry[],
  original: readonly Entry[],
  mayName: (agent: string) => boolean,
): void {
  const named = new Set(original.map(agentOf));
  for (const entry of entries.filter(isToDo)) {
    const agent = agentOf(entry);
    if (agent && !named.has(agent) && !mayName(agent)) {
      throw faultAt(SOURCE, entry.line, `There is no preset "${agent}". Remove that comment, or name one in use.`);
    }
  }
}
