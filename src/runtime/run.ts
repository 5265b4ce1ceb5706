import { setTimeout } from "node:timers/promises";
import { memoryJournal } from "../journal/memory.ts";
import type { Journal } from "../journal/types.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands } from "../stages/types.ts";
import { initialWork, SEVEN_STAGES } from "../stages/workflow.ts";
import { memoryWorkspace } from "../workspace/memory.ts";
import { Busy, whileClaimed } from "./claims.ts";
import { digestOf, restore } from "./history.ts";
import {
  carryOn,
  confine,
  type HostOptions,
  newRunId,
  type Opened,
  RUN_ID_LENGTH,
  setUp,
  withWorkspace,
} from "./host.ts";
import { resumeAs } from "./resume.ts";
import { launchOf, type RunResult, Summary } from "./summary.ts";
import type { Launch } from "./types.ts";
import type { Programme } from "./workflows/programme.ts";

const POLL_MS = 25;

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
  if (input !== undefined && workflow === undefined) throw new Refusal("The seven stages take a task, and no input.");
  const key = idempotencyKey === undefined ? undefined : digestOf(idempotencyKey).slice(0, RUN_ID_LENGTH);

  const earlier = key === undefined ? null : await runUnder(key, given, options.journal);
  if (earlier) return earlier;

  return withWorkspace(options, async (opened) => {
    const task = redact(text ?? "", opened.conceal);
    const programme =
      workflow === undefined
        ? sevenStages(task, options)
        : await (await import("./workflows/programme.ts")).programmeFor(
            workflow,
            { task, input, key },
            options,
            opened,
          );
    if ("reads" in programme) return programme.reads;
    if ("resumes" in programme) return resumeAs(programme.resumes, options, { casting: programme.casting, key });
    const begin = () => start(programme, key, given, opened);
    return key === undefined ? begin() : once(key, given, opened.journal, begin);
  });
}

const digestOfRequest = ({ workflow, task, input, approvePlan }: RunOptions) =>
  digestOf([typeof workflow === "string" ? workflow.replaceAll("_", "-") : workflow, task, input, !!approvePlan]);

/** The run that a key has started, if any. The key is its id. */
async function runUnder(key: string, options: RunOptions, journal: Journal): Promise<RunResult | null> {
  const entries = await journal.read(key);
  if (entries.length === 0) return null;
  if (launchOf(entries.slice(0, 1)).asked === digestOfRequest(options)) return new Summary(entries).result();
  throw new Refusal(`That idempotency key started run ${key}, with another request. Use a new key.`);
}

/** Of two callers only one can claim the run. The other waits for that one's first entry. */
async function once(
  id: string,
  options: RunOptions,
  journal: Journal,
  begin: () => Promise<RunResult>,
): Promise<RunResult> {
  for (; ; await setTimeout(POLL_MS)) {
    const run = await runUnder(id, options, journal);
    if (run) return run;
    try {
      if (!(await journal.hasHost(id))) return await begin();
    } catch (error) {
      if (!(error instanceof Busy)) throw error;
    }
  }
}

async function start(
  programme: Programme,
  key: string | undefined,
  options: RunOptions,
  opened: Opened,
): Promise<RunResult> {
  const { session, config, journal } = opened;
  const cast = await opened.castFor(programme.casting, programme.lineup);
  const id = key ?? newRunId();
  const host = { ...opened, run: id, cast, flows: programme.flows, budget: programme.budget ?? opened.budget };
  const steps = await programme.stepsFor(host);

  const { base, lockfiles } = session;
  const commands = chooseCommands(opened, programme);
  const runsCommands =
    programme.hasCommands || (programme.mayWrite && (commands.test ?? commands.setup ?? commands.lock) !== null);
  const precautions = { runsCommands, wasReal: false, copy: programme.settings.copy_files };
  host.cast = await confine(opened, cast, precautions);
  if (runsCommands && !options.recordsBeforeSetup) await setUp(opened, commands, base);

  await session.keep(id, base, new Map(), []);
  const { task, title, launched: workflow } = programme;
  const fence = { allow: config.allow, protect: config.protect, unprotect: config.unprotect };
  const work = initialWork({
    task,
    fence,
    commands,
    base,
    lockfiles,
    approvesPlans: options.approvePlan || programme.approvesPlans,
  });
  const launch: Launch = { ...cast.stored, runsCommands, asked: key && digestOfRequest(options), workflow };
  const event = { type: "run-started", id, title, steps, work, budget: host.budget, launch, atMs: Date.now() } as const;
  return whileClaimed(journal, id, opened.signal, async (signal, cancel) => {
    if (key !== undefined && (await journal.read(id)).length > 0) throw new Busy(`Run ${id} has just been started.`);
    const isSetUpLate = runsCommands && options.recordsBeforeSetup;
    // After a failure it never resolves, so that no step begins.
    const ready = isSetUpLate
      ? new Promise<void>((resolve) => setUp({ ...opened, signal }, commands, base).then(resolve, cancel))
      : undefined;
    return carryOn({ ...host, signal, ready, precautions }, restore([]), [{ event, objects: opened.objects.touched }]);
  });
}

function chooseCommands({ config, session, notify, maskCommand }: Opened, { settings, mayWrite }: Programme): Commands {
  const { test: named = settings.verification_script, setup = settings.setup_script ?? null, lock = null } = config;
  const test = named ?? session.detectedTest;
  if (mayWrite && test === null) notify('No test command was found, so nothing will be tested. Set one with "test".');
  else if (mayWrite && !named) notify(`Test command, detected from the project: ${test}`);
  return { test: maskCommand(test), setup: maskCommand(setup), lock: maskCommand(lock), timeoutMs: config.timeout };
}
