import { castDraft } from "immer";
import { undrafted } from "./drafts.ts";
import { queueOf, remaining } from "./queue.ts";
import { insert, lookUp } from "./table.ts";
import { stepOf, stopRun, type Turn } from "./turn.ts";
import type { StepSpec, StepState } from "./types.ts";

const laneOf = (spec: StepSpec) => (spec.always ? "closing" : spec.writes ? "writing" : "reading");

const LANES = ["reading", "writing", "closing"] as const;

/** Queues those of these steps that nothing blocks. */
function enqueueReady(turn: Turn, ids: Iterable<string>): void {
  const { queues } = turn.run;
  const ready = Array.from(ids, (id) => stepOf(turn, id)).filter(({ blockers }) => blockers === 0);
  const specs = ready.map(({ spec }) => undrafted(spec));
  for (const lane of LANES) {
    const added = specs.filter((spec) => laneOf(spec) === lane).map(({ id }) => id);
    if (added.length > 0) queues[lane] = queueOf([...remaining(queues[lane]), ...added]);
  }
}

/** Steps may depend on any earlier step or on one another. An id that is already known is passed over. */
export function addSteps(turn: Turn, specs: readonly StepSpec[]): void {
  const added = specs.filter((spec) => register(turn, spec));
  for (const spec of added) {
    if (!spec.always) for (const dependency of new Set(spec.dependsOn)) link(turn, spec.id, dependency);
  }
  enqueueReady(
    turn,
    added.map(({ id }) => id),
  );
}

function register({ run }: Turn, spec: StepSpec): boolean {
  if (lookUp(run.steps, spec.id)) return false;
  const step: StepState = {
    spec,
    phase: "pending",
    blockers: 0,
    dependents: [],
    returns: 0,
    findings: [],
    memory: null,
    keysIssued: 0,
    openKeys: [],
    runningSinceMs: 0,
  };
  insert(run.steps, spec.id, castDraft(step));
  if (!spec.always) run.unfinished += 1;
  return true;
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

export function markDone(turn: Turn, id: string): void {
  const step = stepOf(turn, id);
  step.phase = "done";
  if (step.spec.always) return;
  turn.run.unfinished -= 1;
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
    if (step.phase !== "done") continue;
    step.phase = "pending";
    run.unfinished += 1;
    for (const dependent of undrafted(step.dependents)) stepOf(turn, dependent).blockers += 1;
  }
  for (const lane of LANES) run.queues[lane] = queueOf(remaining(run.queues[lane]).filter((id) => !ids.has(id)));
  enqueueReady(turn, ids);
}
