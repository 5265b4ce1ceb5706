import { remaining, setQueue } from "./queue.ts";
import { edit, findStep, stepOf, stopRun, type Turn } from "./turn.ts";
import type { Children, Lane, StepSpec, StepState } from "./types.ts";

const laneOf = ({ spec, writersAbove }: StepState): Lane =>
  spec.always ? "closing" : spec.writes ? `writing ${writersAbove}` : "reading";

/** Queues those of these steps that nothing blocks. */
function enqueueReady(turn: Turn, ids: Iterable<string>): void {
  const lanes = new Map<Lane, string[]>();
  for (const id of ids) {
    const step = stepOf(turn, id);
    if (step.blockers > 0 || step.phase !== "pending") continue;
    const lane = laneOf(step);
    const queued = lanes.get(lane) ?? [...remaining(turn.run.queues[lane])];
    queued.push(id);
    lanes.set(lane, queued);
  }
  for (const [lane, queued] of lanes) setQueue(turn, lane, queued);
}

/** Steps may depend on any earlier step or on one another. An id that is already known is passed over. */
export function addSteps(turn: Turn, specs: readonly StepSpec[], parent: string | null = null): void {
  const added = specs.filter((spec) => register(turn, spec, parent));
  const dependents = new Map<string, string[]>();
  for (const { id, always, dependsOn } of added) {
    if (!always) for (const dependency of new Set(dependsOn)) link(turn, id, dependency, dependents);
  }
  for (const [id, ids] of dependents) edit(turn, id).dependents = ids;
  enqueueReady(
    turn,
    added.map(({ id }) => id),
  );
}

/** A child that is done already runs again, on its new terms and with its memory. */
export function addChildren(turn: Turn, parent: string, specs: readonly StepSpec[], until: Children["until"]): void {
  const { unfinished = 0, toReport = [] } = stepOf(turn, parent).children ?? {};
  edit(turn, parent).children = { until, unfinished, toReport: until === "all" ? specs.map(({ id }) => id) : toReport };
  const repeated = specs.filter(({ id }) => findStep(turn, id)?.phase === "done");
  for (const spec of repeated)
    Object.assign(edit(turn, spec.id), { spec, parent, writersAbove: writersAmong(turn, parent) });
  if (repeated.length > 0) reopen(turn, new Set(repeated.map(({ id }) => id)));
  addSteps(turn, specs, parent);
}

/** How many of a step and those above it write. */
function writersAmong(turn: Turn, id: string | null): number {
  const step = id === null ? null : stepOf(turn, id);
  return step ? step.writersAbove + Number(!!step.spec.writes) : 0;
}

function register(turn: Turn, spec: StepSpec, parent: string | null): boolean {
  if (findStep(turn, spec.id)) return false;
  const step: StepState = {
    spec,
    phase: "pending",
    parent,
    writersAbove: writersAmong(turn, parent),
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
  turn.edited.set(spec.id, step);
  if (!spec.always) countUnfinished(turn, step, 1);
  return true;
}

function countUnfinished(turn: Turn, { parent, spec }: StepState, more: 1 | -1): void {
  turn.run.unfinished += more;
  if (parent === null) return;
  const { until, unfinished, toReport } = stepOf(turn, parent).children as Children;
  const isNews = more === -1 && until === "any";
  edit(turn, parent).children = {
    until,
    unfinished: unfinished + more,
    toReport: isNews ? [...toReport, spec.id] : toReport,
  };
}

/** The new lists are gathered in `dependents`, so that a step with thousands of them is not copied for each. */
function link(turn: Turn, id: string, dependencyId: string, dependents: Map<string, string[]>): void {
  const dependency = findStep(turn, dependencyId);
  if (!dependency) {
    stopRun(turn, { status: "failed", reason: `Step ${id} depends on ${dependencyId}, which does not exist.` });
    return;
  }
  const ids = dependents.get(dependencyId) ?? [...dependency.dependents];
  ids.push(id);
  dependents.set(dependencyId, ids);
  if (dependency.phase !== "done") edit(turn, id).blockers += 1;
}

export function markDone(turn: Turn, id: string, output: unknown): void {
  const step = edit(turn, id);
  step.phase = "done";
  step.output = output;
  step.findings = [];
  if (step.spec.always) return;
  countUnfinished(turn, step, -1);
  for (const dependent of step.dependents) edit(turn, dependent).blockers -= 1;
  enqueueReady(turn, step.dependents);
}

/** A step and all that was built on its result, nearest first. */
export function downstreamOf(turn: Turn, id: string): ReadonlySet<string> {
  const found = new Set([id]);
  for (const member of found) {
    const step = stepOf(turn, member);
    if (step.phase === "done") for (const dependent of step.dependents) found.add(dependent);
  }
  return found;
}

/** Makes these steps, none of them under way, run again in dependency order. */
export function reopen(turn: Turn, ids: ReadonlySet<string>): void {
  const { run } = turn;
  for (const id of ids) {
    const step = edit(turn, id);
    step.isResumed = false;
    if (step.phase !== "done") continue;
    step.phase = "pending";
    countUnfinished(turn, step, 1);
    for (const dependent of step.dependents) edit(turn, dependent).blockers += 1;
  }
  for (const lane of Object.keys(run.queues) as Lane[]) {
    setQueue(
      turn,
      lane,
      remaining(run.queues[lane]).filter((id) => !ids.has(id)),
    );
  }
  enqueueReady(turn, ids);
}
