import { interruptAttempt, startAttempt } from "./attempt.ts";
import { overspendOf } from "./budget.ts";
import { undrafted } from "./drafts.ts";
import { peek } from "./queue.ts";
import { stepOf, stopRun, type Turn } from "./turn.ts";

const MAX_RUNNING_STEPS = 16;
const SUCCESS = { status: "succeeded", reason: null } as const;

/** Starts every step that may start now, then settles the run's status. */
export function schedule(turn: Turn): void {
  const { run } = turn;
  while (startNextStep(turn) || startClosingStep(turn));
  const live = run.running.length > 0 ? "running" : run.waiting.length > 0 ? "waiting" : null;
  const verdict = live ? ({ status: live, reason: null } as const) : (undrafted(run.ending) ?? SUCCESS);
  if (run.status === verdict.status) return;
  run.status = verdict.status;
  turn.decisions.push({ type: "status-changed", ...verdict });
}

function startNextStep(turn: Turn): boolean {
  const { run } = turn;
  if (run.ending || run.running.length >= MAX_RUNNING_STEPS) return false;
  const { reading, writing } = run.queues;
  const queue = peek(writing) !== undefined && !isWriterActive(turn) ? writing : reading;
  const id = peek(queue);
  if (id === undefined) return false;
  const overspend = overspendOf(undrafted(run.budget), run.spent);
  if (overspend) {
    stopRun(turn, overspend);
    return false;
  }
  queue.next += 1;
  startAttempt(turn, id);
  return true;
}

const isWriterActive = (turn: Turn) =>
  [...undrafted(turn.run.running), ...undrafted(turn.run.waiting)].some((id) => stepOf(turn, id).spec.writes);

/** Once nothing else can happen, the steps that always run go one by one. */
function startClosingStep(turn: Turn): boolean {
  const { run } = turn;
  if (run.running.length > 0) return false;
  if (run.ending) for (const id of undrafted(run.waiting)) interruptAttempt(turn, id);
  if (run.waiting.length > 0) return false;
  if (run.unfinished > 0) stopRun(turn, { status: "failed", reason: "Some steps depend on one another in a cycle." });
  const id = peek(run.queues.closing);
  if (id === undefined) return false;
  run.closing = true;
  run.queues.closing.next += 1;
  startAttempt(turn, id);
  return true;
}
