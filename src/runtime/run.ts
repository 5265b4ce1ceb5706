import { randomUUID } from "node:crypto";
import { memoryJournal } from "../journal/memory.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands } from "../stages/types.ts";
import { describeExit } from "../stages/verification.ts";
import { initialWork, SEVEN_STAGES } from "../stages/workflow.ts";
import { memoryWorkspace } from "../workspace/memory.ts";
import { carryOn, confine, type HostOptions, type Readied, whileClaimed, withHost } from "./host.ts";
import { restore } from "./loop.ts";
import { abridge } from "./markdown.ts";
import type { RunResult } from "./summary.ts";

const SETUP_LOG_LENGTH = 1500;

/** By default the workspace is empty, both it and the journal are in memory, and a built-in script plays the models. */
export interface RunOptions extends Partial<HostOptions> {
  readonly task: string;
}

/** Takes a task through the seven stages. It rejects with a `Refusal` if the run cannot start. */
export async function runWorkflow({ task: given, ...options }: RunOptions): Promise<RunResult> {
  if (typeof given !== "string" || given.trim() === "") throw new Refusal("There is no task. Say what should change.");
  const { workspace = memoryWorkspace(), journal = memoryJournal() } = options;

  return withHost({ ...options, workspace, journal }, null, async (host) => {
    const { session, config, budget } = host;
    const commands = chooseCommands(host);
    await confine(host, commands);
    await setUp(host, commands);

    const id = randomUUID().replace("-", "").slice(0, 12);
    const { base, lockfiles } = session;
    await session.keep(id, base, new Map(), []);
    const task = redact(given, host.conceal);
    const fence = { allow: config.allow, protect: config.protect, unprotect: config.unprotect };
    const work = initialWork({ task, fence, commands, base, lockfiles });
    const start = { id, title: task, steps: SEVEN_STAGES, work, budget, launch: host.cast.stored, atMs: Date.now() };
    return whileClaimed(journal, id, () => carryOn(host, id, restore([]), { type: "run-started", ...start }));
  });
}

function chooseCommands({ config, session, notify, maskCommands }: Readied): Commands {
  const { test = session.detectedTest, setup = null, lock = null, timeout: timeoutMs } = config;
  if (test === null) notify('No test command was found, so nothing will be tested. Set one with "test".');
  else if (!config.test) notify(`Test command, detected from the project: ${test}`);
  return maskCommands({ test, setup, lock, timeoutMs });
}

async function setUp({ session, conceal, signal }: Readied, { setup, timeoutMs }: Commands): Promise<void> {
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
