import { fork } from "node:child_process";
import { ownProgram } from "../../installation.ts";
import { Refusal } from "../../refusal.ts";
import type { Order } from "../orders.ts";

/** An adapter cannot be sent to another process, so its agents go by name. */
export interface NamedCasting {
  readonly script?: string | undefined;
  readonly model?: string | undefined;
  readonly steps?: Readonly<Record<string, string | readonly string[]>> | undefined;
}

export interface Job {
  readonly root: string;
  readonly order: Order;
  readonly casting?: NamedCasting | undefined;
}

export type Outcome =
  | { readonly id: string; readonly notices: readonly string[] }
  | { readonly error: string; readonly isRefusal: boolean };

/** Has a process of its own do the job, which outlives this one. It settles once the run is in the journal, or refused. */
export function startDetached(job: Job): Promise<Extract<Outcome, { id: string }>> {
  const worker = fork(ownProgram("runtime/detached/worker.js"), { detached: true, stdio: "ignore", execArgv: [] });
  return new Promise<Outcome>((resolve, reject) => {
    worker.once("message", resolve).once("error", reject);
    worker.once("exit", (code, signal) =>
      reject(new Error(`The run's process ended (${signal ?? code}) before the run began.`)),
    );
    worker.send(job);
  }).then((outcome) => {
    if (worker.connected) worker.disconnect();
    worker.unref();
    if ("id" in outcome) return outcome;
    throw outcome.isRefusal ? new Refusal(outcome.error) : new Error(outcome.error);
  });
}
