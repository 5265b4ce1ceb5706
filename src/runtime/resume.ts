import { isResumable } from "../kernel/step.ts";
import { lookUp } from "../kernel/table.ts";
import type { RunState, StepState } from "../kernel/types.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import { suggest } from "../schema/errors.ts";
import { shownId } from "../stages/shared/names.ts";
import type { Roles } from "../stages/types/index.ts";
import { forkAs } from "./fork.ts";
import { whileClaimed } from "./host/claims.ts";
import type { Arrival } from "./host/loop.ts";
import type { Opened } from "./host/open.ts";
import { type ResumeOptions, type Taking, takeUp } from "./host/take-up.ts";
import { runIdFor } from "./ids.ts";
import { History } from "./record/history.ts";
import type { RunResult } from "./record/result.ts";
import { findRun } from "./record/stored.ts";
import { Summary } from "./record/summary.ts";

export interface Answer {
  readonly isYes: boolean;
  /** Which of the waiting steps is meant, if there are several. */
  readonly step?: string | undefined;
  /** Later steps of a Markdown workflow are shown it. */
  readonly note?: string | undefined;
}

/** Continues a run that was killed, canceled or stopped by an error, repeating no finished step. Any other is only read. */
export const resumeRun = (reference: string, options: ResumeOptions): Promise<RunResult> =>
  resumeAs(reference, options, { casting: options });

export const resumeAs = (reference: string, options: ResumeOptions, taking: Taking): Promise<RunResult> =>
  withHistory(reference, options, async (id, history, signal) => {
    const { state, entries } = history;
    const { script, model, steps } = taking.casting;
    // A run that waits goes no further, but it remembers a change of agents.
    const isIdle = state.status === "waiting" && !(script ?? model ?? steps);
    if (!isResumable(state) || isIdle) return new Summary(entries).result();
    // The same edit of the same run leads to the same fork, so that resuming twice repeats nothing.
    async function ifEdited(digest: string): Promise<RunResult> {
      const fork = runIdFor([id, entries.length, digest]);
      const exists = (await options.journal.list({ idPrefix: fork })).length > 0;
      return exists
        ? resumeAs(fork, options, taking)
        : forkAs(fork, history, undefined, { ...options, script, model, steps });
    }
    return takeUp(id, history, { ...options, signal }, { ...taking, ifEdited });
  });

/** Gives a person's answer to a run that waits for one, and continues it. */
export const answerRun = (
  reference: string,
  { isYes, step, note }: Answer,
  options: ResumeOptions,
): Promise<RunResult> =>
  withHistory(reference, options, (id, history, signal) => {
    if (typeof isYes !== "boolean") throw new Refusal('An answer has "isYes", which is true or false.');
    const key = findWait(id, history.state, step).openKeys[0] as string;
    function answers({ objects, conceal }: Opened): Arrival[] {
      const own = objects.fork();
      const result = { type: "answered", isYes, ...(note && { note: own.putText(redact(note, conceal)) }) } as const;
      return [{ event: { type: "result-arrived", atMs: Date.now(), key, result }, objects: own.touched }];
    }
    return takeUp(id, history, { ...options, signal }, { casting: options, answers });
  });

function findWait(id: string, { waiting, steps, status }: RunState<Roles>, wanted: string | undefined): StepState {
  const names = waiting.map(shownId);
  if (names.length === 0) throw new Refusal(`Run ${id} waits for no answer. Its status is ${status}.`);
  if (wanted === undefined && names.length > 1) {
    throw new Refusal(`Run ${id} waits at ${names.join(", ")}. Say which step the answer is for.`);
  }
  const found = waiting[wanted === undefined ? 0 : names.indexOf(wanted)];
  if (found === undefined)
    throw new Refusal(`Run ${id} does not wait at "${wanted}". ${suggest(String(wanted), names)}`);
  return lookUp(steps, found) as StepState;
}

async function withHistory(
  reference: string,
  { journal, signal }: ResumeOptions,
  work: (id: string, history: History, signal: AbortSignal) => Promise<RunResult>,
): Promise<RunResult> {
  const id = await findRun(journal, reference);
  return whileClaimed(journal, id, signal, async (claimed) => work(id, new History(await journal.read(id)), claimed));
}
