import type { Entry } from "../../journal/types.ts";
import { stepIdOfKey } from "../../kernel/attempt.ts";
import { lookUp } from "../../kernel/table.ts";
import type { Finding, RunState, StepState } from "../../kernel/types.ts";
import { foldersAbove } from "../../review/paths.ts";
import type { Plan, PlanEntry } from "../../review/plan.ts";
import type { PathFacts } from "../../review/types.ts";
import { byPath } from "../../review/whole-change.ts";
import type { LandingNotes } from "../../stages/shared/landing.ts";
import type { Memory, Roles } from "../../stages/types/index.ts";

// A plan beside a batch. It only lines the two up: every verdict in it is a finding of the rules.

export interface Pairing {
  readonly path: string;
  /** What the plan says of the path: its action, "docs", "lockfile", or the planned folder that it is new in. */
  readonly planned: string | null;
  /** What became of it. Null if it was left alone. */
  readonly touched: string | null;
  /** Set if an earlier batch did that, and this one leaves it so. */
  readonly isEarlier?: true;
  /** The rule that it broke. */
  readonly rule: string | null;
}

export interface Comparison {
  readonly step: string;
  /** The id of the whole change that the batch comes to. */
  readonly change: string;
  /** Paths that broke a rule come last, where they are seen first in a terminal. */
  readonly pairings: readonly Pairing[];
}

export const isBroken = ({ rule }: Pairing) => rule !== null;

const describeEntry = ({ action, lockfileOf }: PlanEntry) => (lockfileOf ? "lockfile" : action);

function describeFacts({ change = "modified", from }: PathFacts): string {
  // A change that is fenced off or cannot be carried out is never resolved, so all that is known is that it was named.
  const words = { moved: "moved away", absent: "named", unchanged: "named" }[change as string] ?? change;
  return from === undefined ? words : `renamed from ${from}`;
}

export function pairUp(plan: Plan, batch: readonly PathFacts[], findings: readonly Finding[]): Pairing[] {
  const planned = new Map<string, string>([
    ...plan.docs.map((entry) => [entry.path, entry.action === "edit" ? "docs" : entry.action] as const),
    ...plan.paths.map((entry) => [entry.path, entry.path.endsWith("/") ? "new files" : describeEntry(entry)] as const),
  ]);
  const rules = new Map(findings.map(({ path, rule }) => [path, rule]));
  const used = new Set<string | undefined>();

  const touched = batch.flatMap((facts): Pairing | [] => {
    const { path, change, earlier } = facts;
    const rule = rules.get(path) ?? null;
    const folders = change === "added" ? foldersAbove(path).map((folder) => `${folder}/`) : [];
    const entry = [path, ...folders].find((candidate) => planned.has(candidate));
    used.add(entry);
    // What an earlier step wrote under a plan of its own is no business of this one.
    if (earlier && entry === undefined && rule === null) return [];
    const words = entry === undefined ? null : entry === path ? (planned.get(path) as string) : `new in ${entry}`;
    return { path, planned: words, touched: describeFacts(facts), rule, ...(earlier && { isEarlier: true }) };
  });
  const untouched = [...planned].flatMap(([path, words]) =>
    used.has(path) ? [] : { path, planned: words, touched: null, rule: null },
  );
  return [...touched, ...untouched].sort((a, b) => Number(isBroken(a)) - Number(isBroken(b)) || byPath(a, b));
}

/** The batch that the rules judged in this entry, if they judged one. `state` is the one that the entry led to. */
export function comparisonIn({ event, decisions }: Entry<Roles>, state: RunState<Roles>): Comparison | null {
  if (event.type !== "result-arrived" || event.result.type !== "inspected") return null;
  const step = stepIdOfKey(event.key);
  const { notes } = (lookUp(state.steps, step) as StepState).memory as Memory;
  const plan = (notes as Partial<LandingNotes>).plan ?? state.work.plan;
  const findings = decisions.flatMap((made) => (made.type === "step-ended" && made.step === step ? made.findings : []));
  return { step, change: event.result.change, pairings: pairUp(plan, event.result.paths, findings) };
}

/** At most `limit` of them, in order. Those that broke a rule are the last to go. */
export function abridgePairings(pairings: readonly Pairing[], limit: number) {
  const broken = pairings.filter(isBroken).slice(0, limit);
  const shown = [...pairings.filter((pairing) => !isBroken(pairing)).slice(0, limit - broken.length), ...broken];
  return { shown, more: pairings.length - shown.length };
}
