import { fork } from "node:child_process";
import { ownProgram } from "../../installation.ts";
import { Refusal } from "../../refusal.ts";
import type { ForkOptions } from "../fork.ts";
import type { Answer } from "../resume.ts";
import type { RunOptions } from "../run.ts";

/** The options that can be sent to another process. */
type Plain = Pick<RunOptions, "task" | "input" | "approvePlan" | "idempotencyKey" | "test" | "allow"> & {
  readonly script?: string | undefined;
  readonly workflow?: string | undefined;
  readonly model?: string | undefined;
  readonly steps?: Readonly<Record<string, string | readonly string[]>> | undefined;
};

export type Order =
  | { readonly type: "run" }
  | { readonly type: "resume"; readonly run: string }
  | ({ readonly type: "fork"; readonly run: string } & Pick<ForkOptions, "from" | "attempt">)
  | { readonly type: "answer"; readonly run: string; readonly answer: Answer };

export type Job = Order & { readonly root: string; readonly options: Plain };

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
