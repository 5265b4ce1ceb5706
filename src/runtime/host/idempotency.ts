import { setTimeout } from "node:timers/promises";
import type { Journal } from "../../journal/types.ts";
import { Refusal } from "../../refusal.ts";
import { digestOf, runIdFor } from "../ids.ts";
import { launchIn, startOf } from "../record/launch.ts";
import type { RunResult } from "../record/result.ts";
import { Summary } from "../record/summary.ts";
import type { RunOptions } from "../run.ts";
import { Busy } from "./claims.ts";

// A request with an idempotency key starts one run, whose id follows from the key.

const POLL_MS = 25;

export interface Ticket {
  readonly id: string;
  /** A digest of the request. */
  readonly asked: string;
}

export function ticketFor({ idempotencyKey, workflow, task, input, approvePlan }: RunOptions): Ticket | undefined {
  if (idempotencyKey === undefined) return undefined;
  const name = typeof workflow === "string" ? workflow.replaceAll("_", "-") : workflow;
  return { id: runIdFor(idempotencyKey), asked: digestOf([name, task, input, !!approvePlan]) };
}

/** The run that has been started with this ticket, if any. */
export async function runUnder({ id, asked }: Ticket, journal: Journal): Promise<RunResult | null> {
  const entries = await journal.read(id);
  if (entries.length === 0) return null;
  if (launchIn(startOf(entries))?.asked === asked) return new Summary(entries).result();
  throw new Refusal(`That idempotency key started run ${id}, with another request. Use a new key.`);
}

/** Of two callers only one can claim the run. The other waits for that one's first entry. */
export async function once(ticket: Ticket, journal: Journal, begin: () => Promise<RunResult>): Promise<RunResult> {
  for (; ; await setTimeout(POLL_MS)) {
    const run = await runUnder(ticket, journal);
    if (run) return run;
    try {
      if (!(await journal.hasHost(ticket.id))) return await begin();
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
  }
}
