import { randomUUID } from "node:crypto";
import { memoryJournal } from "../journal/memory.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands } from "../stages/types.ts";
import { describeExit } from "../stages/verification.ts";
import { initialWork, SEVEN_STAGES } from "../stages/workflow.ts";
import { memoryWorkspace } from "../workspace/memory.ts";
import { carryOn, confine, type HostOptions, type Opened, whileClaimed, withWorkspace } from "./host.ts";
import { restore } from "./loop.ts";
import { abridge } from "./markdown.ts";
import type { RunResult } from "./summary.ts";
import type { Launch } from "./types.ts";
import type { Programme } from "./workflows/programme.ts";

const SETUP_LOG_LENGTH = 1500;

/** By default the workspace is empty, both it and the journal are in memory, and a built-in script plays the models. */
export interface RunOptions extends Partial<HostOptions> {
  /** Only the seven stages need one. */
  readonly task?: string | undefined;
  /** JSON for the workflow's steps, or for its body. */
  readonly input?: unknown;
  /** Stops the run at each plan, until a person has approved it. */
  readonly approvePlan?: boolean | undefined;
}

const SEVEN: Programme = {
  lineup: { steps: SEVEN_STAGES, pending: SEVEN_STAGES, isOpen: false, mayRehearse: true },
  mayWrite: true,
  hasCommands: false,
  settings: {},
  stepsFor: async ({ cast }) => SEVEN_STAGES.map((step) => cast.seatPanel(step, "")),
};

/** Takes a task through a workflow. It rejects with a `Refusal` if the run cannot start. */
export async function runWorkflow({ task: given, input, approvePlan, ...options }: RunOptions): Promise<RunResult> {
  const { workspace = memoryWorkspace(), journal = memoryJournal(), workflow } = options;
  const hasTask = typeof given === "string" && given.trim() !== "";
  if (!hasTask && (given !== undefined || workflow === undefined)) {
    throw new Refusal("There is no task. Say what should change.");
  }
  if (input !== undefined && workflow === undefined) throw new Refusal("The seven stages take a task, and no input.");

  return withWorkspace({ ...options, workspace, journal }, async (opened) => {
    const { session, config } = opened;
    const task = redact(given ?? "", opened.conceal);
    const programme =
      workflow === undefined
        ? SEVEN
        : await (await import("./workflows/programme.ts")).programmeFor(workflow, { task, input }, opened);
    const cast = await opened.castFor(options, programme.lineup);
    const id = randomUUID().replace("-", "").slice(0, 12);
    const host = { ...opened, run: id, cast, flows: programme.flows, budget: programme.budget ?? opened.budget };
    const steps = await programme.stepsFor(host);

    const commands = chooseCommands(opened, programme);
    const runsCommands =
      programme.hasCommands || (programme.mayWrite && (commands.test ?? commands.setup ?? commands.lock) !== null);
    host.cast = await confine(opened, cast, { runsCommands, wasReal: false, copy: programme.settings.copy_files });
    if (runsCommands) await setUp(opened, commands);

    const { base, lockfiles } = session;
    await session.keep(id, base, new Map(), []);
    const fence = { allow: config.allow, protect: config.protect, unprotect: config.unprotect };
    const work = initialWork({ task, fence, commands, base, lockfiles, approvesPlans: approvePlan || undefined });
    const launch: Launch = { ...cast.stored, runsCommands, workflow: programme.launched };
    const title = task || (programme.launched?.name as string);
    const event = {
      type: "run-started",
      id,
      title,
      steps,
      work,
      budget: host.budget,
      launch,
      atMs: Date.now(),
    } as const;
    return whileClaimed(journal, id, () => carryOn(host, restore([]), [{ event, objects: opened.objects.touched }]));
  });
}

function chooseCommands({ config, session, notify, maskCommand }: Opened, { settings, mayWrite }: Programme): Commands {
  const { test: named = settings.verification_script, setup = settings.setup_script ?? null, lock = null } = config;
  const test = named ?? session.detectedTest;
  if (mayWrite && test === null) notify('No test command was found, so nothing will be tested. Set one with "test".');
  else if (mayWrite && !named) notify(`Test command, detected from the project: ${test}`);
  return { test: maskCommand(test), setup: maskCommand(setup), lock: maskCommand(lock), timeoutMs: config.timeout };
}

async function setUp({ session, conceal, signal }: Opened, { setup, timeoutMs }: Commands): Promise<void> {
  if (setup === null) return;
  const failure = await session.prepare(
    { tree: session.base, setup, timeoutMs },
    signal ?? new AbortController().signal,
  );
  if (!failure) return;
  const output = abridge(redact(failure.output, conceal), SETUP_LOG_LENGTH).trimEnd();
  throw new Refusal(
    `The setup command ${describeExit(failure.exitCode)}: ${setup}\n${output}\nMend it, or change "setup".`,
  );
}
