import { abandonAttempt, startAttempt } from "./attempt.ts";
import { describeOverspend } from "./budget.ts";
import { undrafted } from "./drafts.ts";
import { peek } from "./queue.ts";
import { stepOf, stopRun, type Turn } from "./turn.ts";
import type { Status } from "./types.ts";

const MAX_RUNNING_STEPS = 16;

/** Starts every step that may start now, then settles the run's status. */
export function schedule(turn: Turn): void {
  const { run } = turn;
  while (startNextStep(turn) || startClosingStep(turn));
  if (run.running.length > 0) setStatus(turn, "running", null);
  else if (run.waiting.length > 0) setStatus(turn, "waiting", null);
  else setStatus(turn, run.ending?.status ?? "succeeded", run.ending?.reason ?? null);
}

function startNextStep(turn: Turn): boolean {
  const { run } = turn;
  if (run.ending || run.running.length >= MAX_RUNNING_STEPS) return false;
  const { reading, writing } = run.queues;
  const queue = peek(writing) !== undefined && !isWriterActive(turn) ? writing : reading;
  const id = peek(queue);
  if (id === undefined) return false;
  const overspend = describeOverspend(undrafted(run.budget), run.spent);
  if (overspend) {
    stopRun(turn, { status: "failed", reason: overspend });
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
  if (run.ending) for (const id of undrafted(run.waiting)) abandonAttempt(turn, id);
  if (run.waiting.length > 0) return false;
  if (run.unfinished > 0) stopRun(turn, { status: "failed", reason: "Some steps depend on one another in a cycle." });
  const id = peek(run.queues.closing);
  if (id === undefined) return false;
  run.closing = true;
  run.queues.closing.next += 1;
  startAttempt(turn, id);
  return true;
}

function setStatus({ run, decisions }: Turn, status: Status, reason: string | null): void {
  if (run.status === status) return;
  run.status = status;
  decisions.push({ type: "status-changed", status, reason });
}
