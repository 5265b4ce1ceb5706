import { interruptAttempt, startAttempt, wakeParent } from "./attempt.ts";
import { overspendOf } from "./budget.ts";
import { advance, peek } from "./queue.ts";
import { stepOf, stopRun, type Turn } from "./turn.ts";
import type { Children, Lane } from "./types.ts";

const MAX_RUNNING_STEPS = 16;
const SUCCESS = { status: "succeeded", reason: null } as const;

/** Starts every step that may start now, then settles the run's status. */
export function schedule(turn: Turn): void {
  const { run } = turn;
  while (wakeNextParent(turn) || startNextStep(turn) || startClosingStep(turn));
  const live = run.running.length > 0 ? "running" : run.waiting.length > 0 ? "waiting" : null;
  const verdict = live ? ({ status: live, reason: null } as const) : (run.ending ?? SUCCESS);
  if (run.status === verdict.status) return;
  run.status = verdict.status;
  turn.decisions.push({ type: "status-changed", ...verdict });
}

function wakeNextParent(turn: Turn): boolean {
  if (turn.run.ending) return false;
  const id = turn.run.delegating.find((parent) => {
    const { until, unfinished, toReport } = stepOf(turn, parent).children as Children;
    return toReport.length > 0 && (until === "any" || unfinished === 0);
  });
  if (id !== undefined) wakeParent(turn, id);
  return id !== undefined;
}

function startNextStep(turn: Turn): boolean {
  const { run } = turn;
  if (run.ending || run.running.length >= MAX_RUNNING_STEPS) return false;
  const writing: Lane = `writing ${countActiveWriters(turn)}`;
  const lane = peek(run.queues[writing]) === undefined ? "reading" : writing;
  const id = peek(run.queues[lane]);
  if (id === undefined) return false;
  const overspend = !stepOf(turn, id).spec.unmetered && overspendOf(run.budget, run.spent);
  if (overspend) {
    stopRun(turn, overspend);
    return false;
  }
  advance(turn, lane);
  startAttempt(turn, id);
  return true;
}

/** They form one line of descent, so the next writer to start is one with exactly this many above it. */
function countActiveWriters(turn: Turn): number {
  const { running, waiting, delegating } = turn.run;
  return [...running, ...waiting, ...delegating].filter((id) => stepOf(turn, id).spec.writes).length;
}

/** Once nothing else can happen, the steps that always run go one by one. */
function startClosingStep(turn: Turn): boolean {
  const { run } = turn;
  if (run.running.length > 0) return false;
  if (run.ending) for (const id of run.waiting) interruptAttempt(turn, id);
  if (run.waiting.length > 0) return false;
  if (run.unfinished > 0) stopRun(turn, { status: "failed", reason: "Some steps depend on one another in a cycle." });
  const id = peek(run.queues.closing);
  if (id === undefined) return false;
  run.closing = true;
  advance(turn, "closing");
  startAttempt(turn, id);
  return true;
}
