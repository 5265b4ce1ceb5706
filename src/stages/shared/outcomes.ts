import type { Ending, Finding, Outcome, StepSpec } from "../../kernel/types.ts";
import type { Inquiry } from "../types/index.ts";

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

export const again = (findings: readonly Finding[], output: unknown): Outcome => ({ type: "again", findings, output });

export const delegate = (steps: readonly StepSpec[], until: "all" | "any" = "all"): Outcome => ({
  type: "delegated",
  steps,
  until,
  findings: [],
  output: null,
});

export const askPerson = (question: string, to?: string): Outcome => ({
  type: "waiting",
  findings: [],
  output: { question, to: to ?? null } satisfies Inquiry,
});

export const declined = (reason: string, output: unknown) => ended({ status: "declined", reason }, [], output);
