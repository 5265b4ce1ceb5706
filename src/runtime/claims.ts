import { setTimeout } from "node:timers/promises";
import type { Entry, Journal } from "../journal/types.ts";
import { isLive } from "../kernel/step.ts";
import { Refusal } from "../refusal.ts";
import type { Roles } from "../stages/types.ts";
import { step } from "../stages/workflow.ts";
import { restore } from "./history.ts";
import { cancellation } from "./loop.ts";
import { findRun } from "./stored.ts";
import { launchOf, type RunResult, Summary } from "./summary.ts";

// Two hosts never drive one run.

const POLL_MS = 25;
/** Someone who only looks whether a run has a host holds its claim for a moment. */
const GLANCES = 4;
const CANCEL_WAIT_MS = 30_000;

export class Busy extends Refusal {}

/** A journal's copy of such a run is written only from what the workers record. */
export const onTemporal = (run: string, command: string) =>
  new Refusal(`Run ${run} is on Temporal. Use "planbound ${command}" in a terminal, without --no-temporal.`);

/** `work` gets a signal that aborts with `outer`, or when another process asks for the run to be canceled. */
export async function whileClaimed<T>(
  journal: Journal,
  id: string,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal, cancel: (cause: unknown) => void) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort(outer?.reason);
  let release = await journal.claim(id, abort);
  for (let tries = 1; !release && tries < GLANCES; tries++)
    release = await setTimeout(POLL_MS).then(() => journal.claim(id, abort));
  if (!release)
    throw new Busy(`Run ${id} is going on in another process. Wait for it, or use "planbound cancel ${id}".`);
  if (outer?.aborted) abort();
  outer?.addEventListener("abort", abort);
  try {
    return await work(controller.signal, (cause) => controller.abort(cause));
  } finally {
    outer?.removeEventListener("abort", abort);
    release();
  }
}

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
  const earlier = (await journal.read(run)) as readonly Entry<Roles>[];
  const { state } = restore(earlier);
  if (isLive(state.status) && launchOf(earlier).temporal) throw onTemporal(run, "cancel");
  const event = cancellation();
  const entries = isLive(state.status) ? [{ event, decisions: step(state, event).decisions, objects: [] }] : [];
  if (entries.length > 0) await journal.append({ run, position: earlier.length, entries, objects: new Map() });
  return new Summary([...earlier, ...entries]).result();
}
