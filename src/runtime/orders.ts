import { match } from "ts-pattern";
import { type ForkOptions, forkRun } from "./fork.ts";
import type { HostOptions } from "./host/open.ts";
import type { RunResult } from "./record/result.ts";
import { type Answer, answerRun, resumeRun } from "./resume.ts";
import { type RunOptions, runWorkflow } from "./run.ts";

type Request = Pick<
  RunOptions,
  "task" | "input" | "approvePlan" | "idempotencyKey" | "recordsBeforeSetup" | "test" | "allow"
> & { readonly workflow?: string | undefined };

/** Each way to set a run going, as plain data that another process can be sent. */
export type Order =
  | ({ readonly type: "run" } & Request)
  | { readonly type: "resume"; readonly run: string }
  | ({ readonly type: "fork"; readonly run: string } & Pick<ForkOptions, "from" | "attempt">)
  | { readonly type: "answer"; readonly run: string; readonly answer: Answer };

export const carryOut = (order: Order, options: HostOptions): Promise<RunResult> =>
  match(order)
    .with({ type: "run" }, ({ type, ...request }) => runWorkflow({ ...request, ...options }))
    .with({ type: "resume" }, ({ run }) => resumeRun(run, options))
    .with({ type: "fork" }, ({ run, from, attempt }) => forkRun(run, { ...options, from, attempt }))
    .with({ type: "answer" }, ({ run, answer }) => answerRun(run, answer, options))
    .exhaustive();
