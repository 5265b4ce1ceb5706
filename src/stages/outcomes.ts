import type { Ending, Finding, Outcome } from "../kernel/types.ts";

export const done = (output: unknown, findings: readonly Finding[] = []): Outcome => ({
  type: "done",
  output,
  findings,
});

export const ended = (ending: Ending, findings: readonly Finding[], output: unknown): Outcome => ({
  type: "failed",
  ending,
  findings,
  output,
});

/** The step could not do its work, which is no verdict on the change. Resuming the run tries the step again. */
export const failed = (reason: string, findings: readonly Finding[] = []) =>
  ended({ status: "failed", reason, resumable: true }, findings, null);

export const back = (to: string, ending: Ending, findings: readonly Finding[], output: unknown): Outcome => ({
  type: "back",
  to,
  ending,
  findings,
  output,
});
