import { messageOf, Refusal } from "../refusal.ts";
import { cancelRun } from "../runtime/cancel.ts";
import { applyRun } from "../runtime/deliver.ts";
import { startDetached } from "../runtime/detached/start.ts";
import { carryOut, type Order } from "../runtime/orders.ts";
import type { RunResult } from "../runtime/record/result.ts";
import { readRun } from "../runtime/record/stored.ts";
import { parseDocument, readUserFile } from "../runtime/settings/document.ts";
import { gitWorkspace } from "../workspace/git/workspace.ts";
import { viewApplied } from "./apply.ts";
import { castingOf } from "./casting.ts";
import { inRepository } from "./here.ts";
import { nextAfter, viewNext } from "./next.ts";
import { askPerson, readYesOrNo } from "./person.ts";
import { runInTerminal } from "./progress.ts";
import { readTask } from "./task.ts";
import { EXIT, type Terminal } from "./terminal.ts";
import { atRun, type Here, type VenueFlags, withVenue } from "./venue.ts";
import { exitCodeOf, viewEnding, viewQuestion } from "./views.ts";

// The commands that set a run going, or stop it.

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

export async function run(terminal: Terminal, argument: string | undefined, flags: Flags): Promise<void> {
  const { workflow, test, allow, approvePlan } = flags;
  const task = await readTask(argument, flags);
  const input = flags.input === undefined ? undefined : await readInput(flags.input);
  const order = { type: "run", task, workflow, input, test, allow, approvePlan } as const;
  return inRepository((journal, root) =>
    withVenue({ journal, root }, flags, undefined, (here) => steer(terminal, here, flags, order)),
  );
}

async function readInput(given: string): Promise<unknown> {
  if (/\.(?:json|ya?ml)$/i.test(given)) return parseDocument(readUserFile(given), given);
  try {
    return JSON.parse(given);
  } catch (error) {
    throw new Refusal(`--input is neither JSON nor the name of a .json file (${messageOf(error)}).`);
  }
}

export const resume = (terminal: Terminal, reference: string, flags: Flags) =>
  atRun(reference, flags, (at) => steer(terminal, at, flags, { type: "resume", run: at.run.id }));

export function fork(terminal: Terminal, reference: string, flags: Flags): Promise<void> {
  const point = { from: flags.from, attempt: flags.attempt === undefined ? undefined : Number(flags.attempt) };
  return atRun(reference, {}, (at) =>
    steer(terminal, { ...at, venue: undefined }, flags, { type: "fork", run: at.run.id, ...point }),
  );
}

/** `words` is the answer, after the waiting step's name if there is one. */
export async function answer(terminal: Terminal, reference: string, words: string[], flags: Flags): Promise<void> {
  const [word = "", step, ...others] = words.toReversed();
  const isYes = readYesOrNo(word);
  if (isYes === null || others.length > 0) throw new Refusal(`End with yes or no: planbound answer ${reference} yes`);
  const given = { isYes, step, note: flags.note };
  return atRun(reference, flags, (at) => steer(terminal, at, flags, { type: "answer", run: at.run.id, answer: given }));
}

export const cancel = (terminal: Terminal, reference: string, flags: VenueFlags) =>
  atRun(reference, flags, async ({ journal, run: { id }, venue }) => {
    const result = await (venue ? venue.cancel(id) : cancelRun(journal, id));
    terminal.result(result, () => `${viewEnding(result)}\n\n${viewNext(nextAfter(result), terminal.columns)}`);
  });

/** A detached run gets a process of its own, unless it is on Temporal and needs none. */
async function steer(terminal: Terminal, here: Here, flags: Flags, order: Order): Promise<void> {
  const { journal, root, venue } = here;
  if (flags.detach && flags.apply)
    throw new Refusal("--apply would change your files at a moment that you cannot see. Leave it out with --detach.");
  if (venue || !flags.detach) return conclude(terminal, root, await conduct(terminal, here, flags, order), flags);
  const { id, notices } = await startDetached({ root, order, casting: castingOf(flags) });
  for (const notice of notices) terminal.progress(notice);
  return conclude(terminal, root, await readRun(journal, id), flags);
}

/** Follows a run, and puts its questions to the person at the terminal for as long as they answer. */
async function conduct(terminal: Terminal, { journal, root, venue }: Here, flags: Flags, first: Order) {
  const place = { journal, venue, workspace: gitWorkspace(root) };
  const follow = (order: Order, casting = {}) =>
    runInTerminal(terminal, (more) => carryOut(order, { ...casting, ...place, ...more }));
  let result = await follow(first, castingOf(flags));
  while (terminal.isInteractive && !flags.detach && result.waiting[0]) {
    const [question] = result.waiting;
    const isYes = await askPerson(viewQuestion(question));
    if (isYes === null) break;
    result = await follow({ type: "answer", run: result.id, answer: { isYes, step: question.step } });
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
