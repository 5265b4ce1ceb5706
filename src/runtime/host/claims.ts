import { setTimeout } from "node:timers/promises";
import type { Journal } from "../../journal/types.ts";
import { Refusal } from "../../refusal.ts";

// Two hosts never drive one run.

const POLL_MS = 25;
/** Someone who only looks whether a run has a host holds its claim for a moment. */
const GLANCES = 4;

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
