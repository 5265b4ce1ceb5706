import { setTimeout } from "node:timers/promises";
import type { Journal } from "../journal/types.ts";
import { isLive } from "../kernel/step.ts";
import { step } from "../stages/workflow.ts";
import { onTemporal } from "./host/claims.ts";
import { cancellation } from "./host/loop.ts";
import { History } from "./record/history.ts";
import { launchOf } from "./record/launch.ts";
import type { RunResult } from "./record/result.ts";
import { findRun } from "./record/stored.ts";
import { Summary } from "./record/summary.ts";

const POLL_MS = 25;
const CANCEL_WAIT_MS = 30_000;

/** Ends a run as canceled, whichever process drives it, or if none does. One that has ended is only read. */
export async function cancelRun(journal: Journal, reference: string): Promise<RunResult> {
  const id = await findRun(journal, reference);
  for (const deadline = Date.now() + CANCEL_WAIT_MS; Date.now() < deadline; await setTimeout(POLL_MS)) {
    const release = await journal.claim(id, () => {});
    if (release) return cancelIdle(journal, id).finally(release);
    await journal.askToCancel(id);
  }
  throw new Error(`Run ${id} was asked to stop, but its process has not done so within ${CANCEL_WAIT_MS / 1000} s.`);
}

/** The Reporter needs no effect, so one entry ends the run. */
async function cancelIdle(journal: Journal, run: string): Promise<RunResult> {
  const { state, entries: earlier } = new History(await journal.read(run));
  if (isLive(state.status) && launchOf(earlier).temporal) throw onTemporal(run, "cancel");
  const event = cancellation();
  const entries = isLive(state.status) ? [{ event, decisions: step(state, event).decisions, objects: [] }] : [];
  if (entries.length > 0) await journal.append({ run, position: earlier.length, entries, objects: new Map() });
  return new Summary([...earlier, ...entries]).result();
}
