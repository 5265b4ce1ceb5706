import { createInterface } from "node:readline/promises";
import { messageOf, Refusal } from "../refusal.ts";
import { cancelRun } from "../runtime/claims.ts";
import { applyRun } from "../runtime/deliver.ts";
import { type Job, type Order, startDetached } from "../runtime/detached/start.ts";
import { plain } from "../runtime/display.ts";
import { parseDocument, readUserFile } from "../runtime/document.ts";
import { forkRun } from "../runtime/fork.ts";
import type { HostOptions } from "../runtime/host.ts";
import type { Outlook } from "../runtime/progress.ts";
import { answerRun, resumeRun } from "../runtime/resume.ts";
import { runWorkflow } from "../runtime/run.ts";
import { readRun } from "../runtime/stored.ts";
import type { RunResult, StepRecord } from "../runtime/summary.ts";
import { gitWorkspace } from "../workspace/git/workspace.ts";
import { viewApplied } from "./apply.ts";
import { castingOf } from "./casting.ts";
import { inRepository } from "./here.ts";
import { viewLive } from "./live.ts";
import { nextAfter, viewNext } from "./next.ts";
import { readTask } from "./task.ts";
import { EXIT, type Terminal } from "./terminal.ts";
import { atRun, type Here, type VenueFlags, withVenue } from "./venue.ts";
import { exitCodeOf, viewEnding, viewQuestion, viewStep } from "./views.ts";

interface Flags extends VenueFlags {
  readonly workflow?: string;
  readonly taskFile?: string;
  readonly input?: string;
  readonly script?: string;
  readonly agent?: string[];
  readonly test?: string;
  readonly allow?: string[];
  readonly approvePlan?: boolean;
  readonly apply?: boolean;
  readonly from?: string;
  readonly attempt?: string;
  readonly note?: string;
}

type Start<Given = HostOptions> = (options: Given) => Promise<RunResult>;

/** It had no tests to run. */
const isIdleBaseline = ({ stage, outcome, output }: StepRecord) =>
  stage === "baseline" && outcome === "done" && output === null;

/** Shows each step as it goes. The first Ctrl-C cancels the run, and a second ends the process as usual. */
export async function runInTerminal(
  terminal: Terminal,
  start: Start<Pick<HostOptions, "signal" | "onProgress">>,
): Promise<RunResult> {
  const controller = new AbortController();
  const cancel = () => controller.abort(new Error("Canceled before the run began."));
  // A flow's own code runs in this process. The run is kept, whatever that code does.
  const onStrayError = (error: unknown) => {
    terminal.aside(`planbound: Nothing caught this error, so the run is canceled: ${messageOf(error)}`);
    cancel();
  };
  const onEarlyExit = () =>
    terminal.fail(new Error('The process was ended during the run. Continue it with "planbound resume last".'));
  const listeners = Object.entries({ uncaughtException: onStrayError, exit: onEarlyExit });
  for (const [event, listener] of listeners) process.on(event, listener);
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  const startedAtMs = Date.now();
  let look: (() => Outlook) | undefined;
  const endLive = terminal.screen?.showLive((size) =>
    viewLive(look?.() ?? null, { ...size, startedAtMs, nowMs: Date.now() }),
  );
  try {
    return await start({
      signal: controller.signal,
      onProgress(progress) {
        if (progress.type === "started") look = progress.look;
        else if (progress.type === "notice") terminal.notice(progress.message);
        else if (!isIdleBaseline(progress.step))
          terminal.progress(viewStep(progress.step, progress.rejected, terminal.columns));
      },
    });
  } finally {
    endLive?.();
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
    for (const [event, listener] of listeners) process.off(event, listener);
  }
}

async function readInput(given: string): Promise<unknown> {
  if (/\.(?:json|ya?ml)$/i.test(given)) return parseDocument(readUserFile(given), given);
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new Refusal(`--input is neither JSON nor the name of a .json file (${messageOf(error)}).`);
  }
}

export async function run(terminal: Terminal, argument: string | undefined, flags: Flags): Promise<void> {
  const { workflow, test, allow, approvePlan } = flags;
  const task = await readTask(argument, flags);
  const input = flags.input === undefined ? undefined : await readInput(flags.input);
  const given = { task, workflow, input, test, allow, approvePlan };
  const start: Start = (options) => runWorkflow({ ...given, ...options });
  return inRepository((journal, root) =>
    withVenue({ journal, root }, flags, undefined, (here) =>
      steer(terminal, here, flags, { type: "run" }, start, given),
    ),
  );
}

export const resume = (terminal: Terminal, reference: string, flags: Flags) =>
  atRun(reference, flags, ({ id: run, ...here }) =>
    steer(terminal, here, flags, { type: "resume", run }, (options) => resumeRun(run, options)),
  );

export function fork(terminal: Terminal, reference: string, flags: Flags): Promise<void> {
  const point = { from: flags.from, attempt: flags.attempt === undefined ? undefined : Number(flags.attempt) };
  return atRun(reference, {}, ({ id: run, ...here }) =>
    steer(terminal, { ...here, venue: undefined }, flags, { type: "fork", run, ...point }, (options) =>
      forkRun(run, { ...options, ...point }),
    ),
  );
}

export const cancel = (terminal: Terminal, reference: string, flags: VenueFlags) =>
  atRun(reference, flags, async ({ journal, id, venue }) => {
    const result = await (venue ? venue.cancel(id) : cancelRun(journal, id));
    terminal.result(result, () => `${viewEnding(result)}\n\n${viewNext(nextAfter(result), terminal.columns)}`);
  });

/** `order` and `start` say the same: one to a process of its own, and one to this. A run on Temporal needs no process. */
async function steer(
  terminal: Terminal,
  here: Here,
  flags: Flags,
  order: Order,
  start: Start,
  given: Job["options"] = {},
): Promise<void> {
  const { journal, root, venue } = here;
  if (flags.detach && flags.apply)
    throw new Refusal("--apply would change your files at a moment that you cannot see. Leave it out with --detach.");
  if (venue || !flags.detach) return conclude(terminal, root, await conduct(terminal, here, flags, start), flags);
  const { id, notices } = await startDetached({ ...order, root, options: { ...given, ...castingOf(flags) } });
  for (const notice of notices) terminal.progress(notice);
  return conclude(terminal, root, await readRun(journal, id), flags);
}

const readYesOrNo = (word: string) =>
  /^\s*y(?:es)?\s*$/i.test(word) ? true : /^\s*no?\s*$/i.test(word) ? false : null;

/** `words` is the answer, after the waiting step's name if there is one. */
export async function answer(terminal: Terminal, reference: string, words: string[], flags: Flags): Promise<void> {
  const [word = "", step, ...others] = words.toReversed();
  const isYes = readYesOrNo(word);
  if (isYes === null || others.length > 0) throw new Refusal(`End with yes or no: planbound answer ${reference} yes`);
  const given = { isYes, step, note: flags.note };
  return atRun(reference, flags, ({ id: run, ...here }) =>
    steer(terminal, here, flags, { type: "answer", run, answer: given }, (options) => answerRun(run, given, options)),
  );
}

/** Null if the person leaves without answering. */
async function askPerson(question: string): Promise<boolean | null> {
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "Answer yes or no: " });
  process.stdout.write(`\n${plain(question)}\n`);
  lines.prompt();
  try {
    for await (const line of lines) {
      const isYes = readYesOrNo(line);
      if (isYes !== null) return isYes;
      lines.prompt();
    }
    return null;
  } finally {
    lines.close();
  }
}

async function conduct(terminal: Terminal, { journal, root, venue }: Here, flags: Flags, start: Start) {
  const place = { journal, venue, workspace: gitWorkspace(root) };
  let result = await runInTerminal(terminal, (more) => start({ ...castingOf(flags), ...place, ...more }));
  while (terminal.isInteractive && !flags.detach && result.waiting[0]) {
    const {
      id,
      waiting: [question],
    } = result;
    const isYes = await askPerson(viewQuestion(question));
    if (isYes === null) break;
    result = await runInTerminal(terminal, (more) =>
      answerRun(id, { isYes, step: question.step }, { ...place, ...more }),
    );
  }
  return result;
}

async function conclude(terminal: Terminal, root: string, result: RunResult, { apply }: Flags): Promise<void> {
  process.exitCode = exitCodeOf(result);
  const next = viewNext(nextAfter(result), terminal.columns);
  const print = (extra: object, closing: string) =>
    terminal.result({ ...result, ...extra }, () => `\n${viewEnding(result)}\n\n${closing}`);
  if (!apply || result.changed.length === 0) {
    const reminder =
      apply && result.status === "waiting" ? "\nTo have the change applied then, add --apply again." : "";
    return print({}, next + reminder);
  }

  try {
    const applied = await applyRun(root, result);
    print({ applied }, viewApplied(result, applied, terminal.columns));
  } catch (error) {
    // The run is safe in the journal, and its result is still the answer to this command.
    terminal.aside(`planbound: ${messageOf(error)}`);
    print({ applied: null, error: messageOf(error) }, next);
    process.exitCode = EXIT.unsuccessful;
  }
}
