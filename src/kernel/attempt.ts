import { match } from "ts-pattern";
import { overspendOf, withTime } from "./budget.ts";
import { addChildren, downstreamOf, markDone, reopen } from "./graph.ts";
import { edit, findStep, stepOf, stopRun, type Turn, without } from "./turn.ts";
import type { Children, Outcome, Protocol, StageEvent } from "./types.ts";

export const stepIdOfKey = (key: string) => key.slice(0, key.lastIndexOf(":"));

export function startAttempt(turn: Turn, id: string): void {
  const { spec, findings, isResumed } = stepOf(turn, id);
  turn.decisions.push({ type: "step-started", step: id, stage: spec.stage });
  enterRunning(turn, id);
  const inputs = outputsOf(turn, spec.always ? [] : spec.dependsOn);
  deliver(turn, id, {
    type: "started",
    findings,
    ending: turn.run.ending,
    inputs,
    isResumed,
  });
}

const outputsOf = (turn: Turn, ids: readonly string[] = []) =>
  ids.map((step) => ({ step, output: stepOf(turn, step).output }));

/** Continues the attempt of a step whose children are done. */
export function wakeParent(turn: Turn, id: string): void {
  const children = stepOf(turn, id).children as Children;
  const outputs = outputsOf(turn, children.toReport);
  edit(turn, id).children = { ...children, toReport: [] };
  leaveActive(turn, id);
  enterRunning(turn, id);
  deliver(turn, id, { type: "children-done", outputs });
}

export function continueAttempt(turn: Turn, key: string, result: Protocol["result"]): void {
  const id = stepIdOfKey(key);
  const step = edit(turn, id);
  step.openKeys = without(step.openKeys, key);
  if (step.phase === "waiting") {
    turn.run.waiting = without(turn.run.waiting, id);
    enterRunning(turn, id);
  }
  chargeTime(turn, id);
  deliver(turn, id, result);
}

/** Ends a step's attempt, if one is under way, without hearing from its stage. Late results will be stale. */
function abandonAttempt(turn: Turn, id: string): void {
  const { phase } = stepOf(turn, id);
  if (phase === "pending" || phase === "done") return;
  leaveActive(turn, id);
  turn.decisions.push({ type: "step-ended", step: id, outcome: "abandoned", output: null, findings: [] });
}

/** Abandons an attempt because the run is ending. */
export function interruptAttempt(turn: Turn, id: string): void {
  abandonAttempt(turn, id);
  turn.run.interrupted = [...turn.run.interrupted, id];
}

export function chargeTime(turn: Turn, id: string): void {
  const step = edit(turn, id);
  const elapsedMs = Math.max(0, turn.nowMs - step.runningSinceMs);
  if (elapsedMs > 0) turn.run.spent = withTime(turn.run.spent, elapsedMs, !step.spec.unmetered);
  step.runningSinceMs = turn.nowMs;
}

function enterRunning(turn: Turn, id: string): void {
  const step = edit(turn, id);
  step.phase = "running";
  step.runningSinceMs = turn.nowMs;
  turn.run.running = [...turn.run.running, id];
}

function leaveActive(turn: Turn, id: string): void {
  const { run } = turn;
  const step = edit(turn, id);
  const phase = step.phase as "running" | "waiting" | "delegating";
  run[phase] = without(run[phase], id);
  if (phase === "running") chargeTime(turn, id);
  step.phase = "pending";
  step.openKeys = [];
}

function idle(turn: Turn, id: string, phase: "waiting" | "delegating"): void {
  edit(turn, id).phase = phase;
  turn.run[phase] = [...turn.run[phase], id];
}

function issueKey(turn: Turn, id: string): string {
  const step = edit(turn, id);
  step.keysIssued += 1;
  const key = `${id}:${step.keysIssued}`;
  step.openKeys = [...step.openKeys, key];
  return key;
}

const failure = (reason: string): Outcome => ({
  type: "failed",
  ending: { status: "failed", reason },
  output: null,
  findings: [],
});

function deliver(turn: Turn, id: string, event: StageEvent<Protocol>): void {
  const step = edit(turn, id);
  const { spec } = step;
  const reducer = turn.reducers.get(spec.stage);
  if (!reducer) {
    conclude(turn, id, failure(`Step ${id} names the unknown stage ${spec.stage}.`));
    return;
  }
  const stage = { step: spec, work: turn.run.work, memory: step.memory, outcome: null };
  const { state, effects } = reducer(stage, event);
  turn.run.work = state.work;
  step.memory = state.memory;
  // A step that retries is held to the budget as much as one that starts.
  const overspend = effects.some(({ paid }) => paid) && overspendOf(turn.run.budget, turn.run.spent);
  if (overspend) {
    conclude(turn, id, { type: "failed", ending: overspend, output: null, findings: [] });
    return;
  }
  for (const request of effects) {
    const key = issueKey(turn, id);
    turn.effects.push({ key, step: id, request });
    turn.decisions.push({
      type: "effect-requested",
      step: id,
      key,
      effect: request.type,
      ...(request.paid && { paid: true }),
    });
  }
  if (state.outcome) conclude(turn, id, state.outcome);
  // With no key open, nothing could ever wake the step.
  else if (step.openKeys.length === 0) conclude(turn, id, failure(`Step ${id} could not use a "${event.type}" event.`));
}

function conclude(turn: Turn, id: string, outcome: Outcome): void {
  const { output, findings } = outcome;
  leaveActive(turn, id);
  if (outcome.type !== "waiting" && outcome.type !== "delegated") {
    const how = outcome.type === "again" ? "back" : outcome.type;
    turn.decisions.push({ type: "step-ended", step: id, outcome: how, output, findings });
  }
  match(outcome)
    .with({ type: "done" }, () => markDone(turn, id, output))
    .with({ type: "failed" }, ({ ending }) => {
      stopRun(turn, ending);
      turn.run.interrupted = [...turn.run.interrupted, id];
    })
    .with({ type: "back" }, (back) => sendBack(turn, id, back))
    .with({ type: "again" }, () => {
      edit(turn, id).findings = findings;
      reopen(turn, new Set([id]));
    })
    .with({ type: "delegated" }, ({ steps, until }) => {
      idle(turn, id, "delegating");
      addChildren(turn, id, steps, until);
    })
    .with({ type: "waiting" }, () => {
      idle(turn, id, "waiting");
      turn.decisions.push({ type: "step-waiting", step: id, key: issueKey(turn, id), output });
    })
    .exhaustive();
}

/** Only `to` is charged a return. The steps between it and the sender run again for free. */
function sendBack(turn: Turn, sender: string, { to, findings, ending }: Extract<Outcome, { type: "back" }>): void {
  const target = findStep(turn, to);
  const affected = target && !turn.run.closing ? downstreamOf(turn, to) : undefined;
  if (!target || !affected?.has(sender)) {
    stopRun(turn, { status: "failed", reason: `Step ${sender} cannot send work back to ${to}.` });
  } else if (target.returns >= (target.spec.maxReturns ?? 0)) {
    stopRun(turn, ending);
  } else {
    Object.assign(edit(turn, to), { returns: target.returns + 1, findings });
    for (const id of affected) abandonAttempt(turn, id);
    reopen(turn, affected);
  }
}
