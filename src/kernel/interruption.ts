import { chargeTime, interruptAttempt } from "./attempt.ts";
import { type Budget, overspendOf } from "./budget.ts";
import { reopen } from "./graph.ts";
import { setQueue } from "./queue.ts";
import { edit, stopRun, type Turn } from "./turn.ts";
import type { Ending } from "./types.ts";

/** Ends the run without waiting for the steps that are running. */
export function interrupt(turn: Turn, ending: Ending): void {
  stopRun(turn, ending);
  for (const id of turn.run.running) interruptAttempt(turn, id);
}

/** Time is the one thing that a step under way goes on spending, so it is the one limit that cuts a step short. */
export function passTime(turn: Turn): void {
  const { run } = turn;
  for (const id of run.running) chargeTime(turn, id);
  const overspend = overspendOf({ wallclockMs: run.budget.wallclockMs }, run.spent);
  if (overspend) interrupt(turn, overspend);
}

/** What was spent stays spent. The host itself repeats the effects that a dead host left unanswered. */
export function resume(turn: Turn, budget: Budget): void {
  const { run } = turn;
  run.resumptions += 1;
  run.budget = budget;
  // The time that the run lay still is not charged.
  for (const id of run.running) edit(turn, id).runningSinceMs = turn.nowMs;
  if (!run.ending?.resumable) return;
  run.ending = null;
  // The run may stop again at once for the same cause, and that is still a decision to record.
  run.status = "new";
  run.closing = false;
  if (run.queues.closing) setQueue(turn, "closing", run.queues.closing.ids);
  reopen(turn, new Set(run.interrupted));
  for (const id of run.interrupted) edit(turn, id).isResumed = true;
  run.interrupted = [];
}
