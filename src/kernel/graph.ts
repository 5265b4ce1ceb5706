import { castDraft } from "immer";
import { undrafted, withId } from "./drafts.ts";
import { queueOf, remaining } from "./queue.ts";
import { insert, lookUp } from "./table.ts";
import { stepOf, stopRun, type Turn } from "./turn.ts";
import type { Children, Lane, StepSpec, StepState } from "./types.ts";

const laneOf = ({ spec, writersAbove }: StepState): Lane =>
  spec.always ? "closing" : spec.writes ? `writing ${writersAbove}` : "reading";

/** Queues those of these steps that nothing blocks. */
function enqueueReady(turn: Turn, ids: Iterable<string>): void {
  const { queues } = turn.run;
  const ready = Array.from(ids, (id) => stepOf(turn, id)).filter(
    ({ blockers, phase }) => blockers === 0 && phase === "pending",
  );
  const lanes = ready.map(laneOf);
  for (const lane of new Set(lanes)) {
    const added = ready.filter((_, index) => lanes[index] === lane).map(({ spec }) => spec.id);
    queues[lane] = queueOf([...remaining(queues[lane]), ...added]);
  }
}

/** Steps may depend on any earlier step or on one another. An id that is already known is passed over. */
export function addSteps(turn: Turn, specs: readonly StepSpec[], parent: string | null = null): void {
  const added = specs.filter((spec) => register(turn, spec, parent));
  for (const spec of added) {
    if (!spec.always) for (const dependency of new Set(spec.dependsOn)) link(turn, spec.id, dependency);
  }
  enqueueReady(
    turn,
    added.map(({ id }) => id),
  );
}

/** A child that is done already runs again, on its new terms and with its memory. */
export function addChildren(turn: Turn, parent: string, specs: readonly StepSpec[], until: Children["until"]): void {
  const step = stepOf(turn, parent);
  step.children ??= { until, unfinished: 0, toReport: [] };
  step.children.until = until;
  if (until === "all") step.children.toReport = specs.map(({ id }) => id);
  const repeated = specs.filter(({ id }) => lookUp(turn.run.steps, id)?.phase === "done");
  for (const spec of repeated) Object.assign(stepOf(turn, spec.id), { spec }, lineageOf(turn, parent));
  if (repeated.length > 0) reopen(turn, new Set(repeated.map(({ id }) => id)));
  addSteps(turn, specs, parent);
}

function lineageOf(turn: Turn, parent: string | null) {
  const above = parent === null ? null : stepOf(turn, parent);
  return { parent, writersAbove: above ? above.writersAbove + Number(!!above.spec.writes) : 0 };
}

function register(turn: Turn, spec: StepSpec, parent: string | null): boolean {
  if (lookUp(turn.run.steps, spec.id)) return false;
  const step: StepState = {
    spec,
    phase: "pending",
    ...lineageOf(turn, parent),
    children: null,
    output: null,
    blockers: 0,
    dependents: [],
    returns: 0,
    findings: [],
    memory: null,
    isResumed: false,
    keysIssued: 0,
    openKeys: [],
    runningSinceMs: 0,
  };
  insert(turn.run.steps, spec.id, castDraft(step));
  if (!spec.always) countUnfinished(turn, step, 1);
  return true;
}

const siblingsOf = (turn: Turn, { parent }: StepState) => (parent === null ? null : stepOf(turn, parent).children);

function countUnfinished(turn: Turn, step: StepState, more: 1 | -1): void {
  turn.run.unfinished += more;
  const siblings = siblingsOf(turn, step);
  if (siblings) siblings.unfinished += more;
}

function link(turn: Turn, id: string, dependencyId: string): void {
  const dependency = lookUp(turn.run.steps, dependencyId);
  if (!dependency) {
    stopRun(turn, { status: "failed", reason: `Step ${id} depends on ${dependencyId}, which does not exist.` });
    return;
  }
  dependency.dependents.push(id);
  if (dependency.phase !== "done") stepOf(turn, id).blockers += 1;
}

export function markDone(turn: Turn, id: string, output: unknown): void {
  const step = stepOf(turn, id);
  step.phase = "done";
  step.output = output;
  step.findings = [];
  if (step.spec.always) return;
  countUnfinished(turn, step, -1);
  const siblings = siblingsOf(turn, step);
  if (siblings?.until === "any") siblings.toReport = withId(siblings.toReport, id);
  const dependents = undrafted(step.dependents);
  for (const dependent of dependents) stepOf(turn, dependent).blockers -= 1;
  enqueueReady(turn, dependents);
}

/** A step and all that was built on its result, nearest first. */
export function downstreamOf(turn: Turn, id: string): ReadonlySet<string> {
  const found = new Set([id]);
  for (const member of found) {
    const step = stepOf(turn, member);
    if (step.phase === "done") for (const dependent of undrafted(step.dependents)) found.add(dependent);
  }
  return found;
}

/** Makes these steps, none of them under way, run again in dependency order. */
export function reopen(turn: Turn, ids: ReadonlySet<string>): void {
  const { run } = turn;
  for (const id of ids) {
    const step = stepOf(turn, id);
    step.isResumed = false;
    if (step.phase !== "done") continue;
    step.phase = "pending";
    countUnfinished(turn, step, 1);
    for (const dependent of undrafted(step.dependents)) stepOf(turn, dependent).blockers += 1;
  }
  for (const lane of Object.keys(run.queues) as Lane[]) {
    run.queues[lane] = queueOf(remaining(run.queues[lane]).filter((id) => !ids.has(id)));
  }
  enqueueReady(turn, ids);
}
