import { memoryJournal } from "../journal/memory.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands } from "../stages/types/index.ts";
import { initialWork, SEVEN_STAGES } from "../stages/workflow.ts";
import { memoryWorkspace } from "../workspace/memory.ts";
import { carryOn } from "./host/carry-on.ts";
import { Busy, whileClaimed } from "./host/claims.ts";
import { once, runUnder, type Ticket, ticketFor } from "./host/idempotency.ts";
import { type HostOptions, type Opened, withWorkspace } from "./host/open.ts";
import { confine, precautionsFor, runsAnyCommand, setUp } from "./host/precautions.ts";
import { newRunId } from "./ids.ts";
import { History } from "./record/history.ts";
import type { Launch } from "./record/launch.ts";
import type { RunResult } from "./record/result.ts";
import { resumeAs } from "./resume.ts";
import type { Programme } from "./workflows/programme.ts";

/** By default the workspace is empty, both it and the journal are in memory, and a built-in script plays the models. */
export interface RunOptions extends Partial<HostOptions> {
  /** Only the seven stages and the pipelines need one. */
  readonly task?: string | undefined;
  /** JSON for the workflow's steps, or for its body. */
  readonly input?: unknown;
  /** Stops the run at each plan, until a person has approved it. */
  readonly approvePlan?: boolean | undefined;
  /** A later call with the same key starts nothing, and gives this run as it then stands. */
  readonly idempotencyKey?: string | undefined;
  /** Puts the run in the journal before its setup, whose failure then fails it instead of refusing it. */
  readonly recordsBeforeSetup?: boolean | undefined;
}

const sevenStages = (task: string, casting: HostOptions): Programme => ({
  task,
  title: task,
  casting,
  lineup: { steps: SEVEN_STAGES, pending: SEVEN_STAGES, isOpen: false, mayRehearse: true },
  mayWrite: true,
  hasCommands: false,
  settings: {},
  stepsFor: async ({ cast }) => SEVEN_STAGES.map((step) => cast.seatPanel(step, "")),
});

/** Takes a task through a workflow. It rejects with a `Refusal` if the run cannot start. */
export async function runWorkflow(given: RunOptions): Promise<RunResult> {
  const { task: text, input, approvePlan, idempotencyKey, recordsBeforeSetup, ...rest } = given;
  const options = { ...rest, workspace: rest.workspace ?? memoryWorkspace(), journal: rest.journal ?? memoryJournal() };
  const { workflow } = options;
  const hasTask = typeof text === "string" && text.trim() !== "";
  if (!hasTask && (text !== undefined || workflow === undefined))
    throw new Refusal("There is no task. Say what should change.");
  if (text?.includes("\0")) throw new Refusal("The task holds a NUL character. Give it as UTF-8 text.");
  if (input !== undefined && workflow === undefined) throw new Refusal("The seven stages take a task, and no input.");

  const ticket = ticketFor(given);
  const earlier = ticket && (await runUnder(ticket, options.journal));
  if (earlier) return earlier;

  return withWorkspace(options, async (opened) => {
    const asked = { task: redact(text ?? "", opened.conceal), input, key: ticket?.id };
    const programme =
      workflow === undefined
        ? sevenStages(asked.task, options)
        : await (await import("./workflows/programme.ts")).programmeFor(workflow, asked, options, opened);
    // A pipeline's request may point to an earlier run.
    if ("reads" in programme) return programme.reads;
    if ("resumes" in programme)
      return resumeAs(programme.resumes, options, { casting: programme.casting, key: asked.key });
    const begin = () => start(programme, ticket, given, opened);
    return ticket ? once(ticket, opened.journal, begin) : begin();
  });
}

/** All that could refuse the run comes first. Its first event then fixes its steps, its commands and its fence. */
async function start(
  programme: Programme,
  ticket: Ticket | undefined,
  { approvePlan, recordsBeforeSetup }: RunOptions,
  opened: Opened,
): Promise<RunResult> {
  const { session, config, journal } = opened;
  const cast = await opened.castFor(programme.casting, programme.lineup);
  const id = ticket?.id ?? newRunId();
  const host = { ...opened, run: id, cast, flows: programme.flows, budget: programme.budget ?? opened.budget };
  const steps = await programme.stepsFor(host);

  const { base, lockfiles } = session;
  const commands = chooseCommands(opened, programme);
  const runsCommands = runsAnyCommand(programme, commands);
  const precautions = precautionsFor(opened, programme.settings, { runsCommands, wasReal: false });
  host.cast = await confine(opened, cast, precautions);
  if (runsCommands && !recordsBeforeSetup) await setUp(opened, commands, base);

  await session.keep(id, base, new Map(), []);
  const { task, title, launched: workflow } = programme;
  const fence = { allow: config.allow, protect: config.protect, unprotect: config.unprotect };
  const approvesPlans = approvePlan || programme.approvesPlans;
  const work = initialWork({ task, fence, commands, base, lockfiles, approvesPlans });
  const launch: Launch = { ...cast.stored, runsCommands, asked: ticket?.asked, workflow };
  const event = { type: "run-started", id, title, steps, work, budget: host.budget, launch, atMs: Date.now() } as const;
  return whileClaimed(journal, id, opened.signal, async (signal, cancel) => {
    if (ticket && (await journal.read(id)).length > 0) throw new Busy(`Run ${id} has just been started.`);
    // After a failure it never resolves, so that no step begins.
    const ready =
      runsCommands && recordsBeforeSetup
        ? new Promise<void>((resolve) => setUp({ ...opened, signal }, commands, base).then(resolve, cancel))
        : undefined;
    return carryOn({ ...host, signal, ready, precautions }, new History(), [
      { event, objects: opened.objects.touched },
    ]);
  });
}

function chooseCommands({ config, session, notify, maskCommand }: Opened, { settings, mayWrite }: Programme): Commands {
  const { test: named = settings.verification_script, setup = settings.setup_script ?? null, lock = null } = config;
  const test = named ?? session.detectedTest;
  if (mayWrite && test === null) notify('No test command was found, so nothing will be tested. Set one with "test".');
  else if (mayWrite && !named) notify(`Test command, detected from the project: ${test}`);
  return { test: maskCommand(test), setup: maskCommand(setup), lock: maskCommand(lock), timeoutMs: config.timeout };
}
