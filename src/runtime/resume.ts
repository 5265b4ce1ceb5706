import type { Entry } from "../journal/types.ts";
import { isResumable } from "../kernel/step.ts";
import { lookUp, valuesOf } from "../kernel/table.ts";
import type { RunState, StepSpec, StepState } from "../kernel/types.ts";
import { SCRIPTED } from "../models/scripted.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import { suggest } from "../review/schema-errors.ts";
import { ROOT, shownId } from "../stages/names.ts";
import type { Roles } from "../stages/types.ts";
import type { Lineup } from "./casting/cast.ts";
import type { Casting } from "./casting/choice.ts";
import { recast } from "./casting/stored.ts";
import { whileClaimed } from "./claims.ts";
import { carryOn, confine, type HostOptions, type Opened, setUp, withWorkspace } from "./host.ts";
import { type Arrival, type History, restore } from "./loop.ts";
import { findRun } from "./stored.ts";
import { launchOf, type RunResult, Summary } from "./summary.ts";
import type { Launch } from "./types.ts";

/** The task, the fence and the commands stay as the run began. The agents and the budget may change. */
export type ResumeOptions = Omit<HostOptions, "test" | "setup" | "lock" | "allow" | "protect" | "unprotect">;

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

/** How a run is taken up again. */
interface Taking {
  readonly casting: Casting;
  readonly key?: string | undefined;
  readonly answers?: (opened: Opened) => Arrival[];
}

export const resumeAs = (reference: string, options: ResumeOptions, taking: Taking): Promise<RunResult> =>
  withHistory(reference, options, async (id, history, signal) => {
    const { state, entries } = history;
    const { script, model, steps } = taking.casting;
    // A run that waits goes no further, but it remembers a change of agents.
    const isIdle = state.status === "waiting" && !(script ?? model ?? steps);
    return isResumable(state) && !isIdle
      ? goOn(id, history, { ...options, signal }, taking)
      : new Summary(entries).result();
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
    return goOn(id, history, { ...options, signal }, { casting: options, answers });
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
  return whileClaimed(journal, id, signal, async (claimed) =>
    work(id, restore((await journal.read(id)) as readonly Entry<Roles>[]), claimed),
  );
}

/** `foreseen` are the steps of its workflow's text, which the kernel learns of only as their turn comes. */
function lineupOf({ steps }: RunState<Roles>, { workflow }: Launch, foreseen: readonly StepSpec[] = []): Lineup {
  const coming = foreseen.filter(({ id }) => !lookUp(steps, id)).map((spec) => ({ spec, phase: "pending" }));
  const all = [...valuesOf(steps), ...coming];
  // In the seven stages, work may be sent back to a step that is done.
  const pending = all.filter(
    ({ phase, spec }) => !["panelist", "voter"].includes(spec.stage) && (!workflow || phase !== "done"),
  );
  return {
    steps: all.map(({ spec }) => spec),
    pending: pending.map(({ spec }) => spec),
    isOpen: workflow !== undefined && workflow.format !== "yaml",
    mayRehearse: workflow?.isBuiltIn ?? true,
  };
}

function goOn(
  id: string,
  history: History,
  options: ResumeOptions & { signal: AbortSignal },
  { casting, key, answers }: Taking,
) {
  const { state, entries } = history;
  const earlier = launchOf(entries);
  return withWorkspace(options, async (opened) => {
    const { session, journal, objects } = opened;
    const { work, resumptions } = state;
    await session.read([work.written?.tree ?? work.base]).catch(() => {
      throw new Refusal(`This workspace does not hold the trees of run ${id}. Use the one that it ran in.`);
    });
    // The replies and logs of earlier entries are in the journal alone.
    for (const { bytes, type } of await journal.objects(entries.flatMap((entry) => entry.objects)))
      objects.put(bytes, type);

    const programme =
      earlier.workflow &&
      (await (
        await import("./workflows/programme.ts")
      ).programmeAgain(earlier.workflow, options.workflow, entries, opened));
    const cast = await opened.castFor(
      recast(earlier, casting, session.root),
      lineupOf(state, earlier, programme?.foreseen),
    );
    const host = { ...opened, run: id, cast, flows: programme?.flows, budget: programme?.budget ?? opened.budget };
    // Code that a real model wrote stays in the sandbox, whoever answers from now on.
    const wasReal = entries.some(
      ({ event }) => event.type === "result-arrived" && (event.usage?.agent ?? SCRIPTED) !== SCRIPTED,
    );
    const { runsCommands = true } = earlier;
    host.cast = await confine(opened, cast, { runsCommands, wasReal, copy: programme?.settings.copy_files });
    const isDone = (step: string) => lookUp(state.steps, step)?.phase === "done";
    const { signal } = options;
    // A detached run is recorded before its setup, which may be why it stopped.
    if (runsCommands && work.baseline === null && work.written === null) await setUp(opened, work.commands, work.base);
    if (!isDone(ROOT)) await host.flows?.catchUp(history.advances, isDone, { ...host, signal });

    const launch: Launch = { ...cast.stored, runsCommands, key, workflow: programme?.launched };
    const event = {
      type: "run-resumed",
      atMs: Date.now(),
      count: resumptions + 1,
      budget: host.budget,
      launch,
    } as const;
    return carryOn(host, history, [{ event }, ...(answers?.(opened) ?? [])]);
  });
}
