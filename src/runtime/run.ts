import { randomUUID } from "node:crypto";
import { memoryJournal } from "../journal/memory.ts";
import type { Journal } from "../journal/types.ts";
import { REHEARSAL, scripted } from "../models/scripted.ts";
import type { ModelAdapter } from "../models/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { Refusal } from "../refusal.ts";
import { suggest } from "../review/schema-errors.ts";
import { maskSecrets } from "../review/source/secrets.ts";
import type { Commands } from "../stages/types.ts";
import { describeExit } from "../stages/verification.ts";
import { initialWork, SEVEN_STAGES } from "../stages/workflow.ts";
import { memoryWorkspace } from "../workspace/memory.ts";
import type { Session, Workspace } from "../workspace/types.ts";
import { loadConfig, type Settings } from "./config.ts";
import { drive } from "./loop.ts";
import { abridge } from "./markdown.ts";
import { type RunResult, type StepRecord, Summary } from "./summary.ts";

const DEFAULT_TIMEOUT_MS = 20 * 60_000;
const SETUP_LOG_LENGTH = 1500;
const MODEL_STEPS = ["planner", "coder", "senior-reviewer", "documenter"];

export type Progress =
  | { readonly type: "notice"; readonly message: string }
  | { readonly type: "step-ended"; readonly step: Readonly<StepRecord> };

/** Each key of `planbound.yaml` can be given here too, and then replaces the file's. */
export interface RunOptions extends Settings {
  readonly task: string;
  /** By default a built-in script, which rehearses the stages and calls no model. */
  readonly model?: ModelAdapter | undefined;
  /** By default an empty one in memory. */
  readonly workspace?: Workspace | undefined;
  /** By default one in memory, which is lost when the run ends. */
  readonly journal?: Journal | undefined;
  /** Aborting it ends the run as canceled. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

/** Takes a task through the seven stages. It rejects with a `Refusal` if the run cannot start. */
export async function runWorkflow(options: RunOptions): Promise<RunResult> {
  const {
    task,
    model: given,
    workspace = memoryWorkspace(),
    journal = memoryJournal(),
    signal,
    onProgress,
    ...settings
  } = options;
  const notify = (message: string) => onProgress?.({ type: "notice", message });
  const model = given ?? scripted(REHEARSAL);
  checkRequest(task, model);

  const session = await workspace.open();
  try {
    const {
      test,
      setup,
      lock,
      timeout = DEFAULT_TIMEOUT_MS,
      budget,
      ...fence
    } = await loadConfig(session.configs, settings);
    const commands = {
      test: test ?? session.detectedTest,
      setup: setup ?? null,
      lock: lock ?? null,
      timeoutMs: timeout,
    };
    if (!given) notify("No model was called: this is a rehearsal with a built-in script, and it does not do the task.");
    session.warnings.forEach(notify);
    if (commands.test === null) notify('No test command was found, so nothing will be tested. Set one with "test".');
    else if (!test) notify(`Test command, detected from the project: ${commands.test}`);
    await setUp(session, commands, signal ?? new AbortController().signal);

    const id = randomUUID().replace("-", "").slice(0, 12);
    const { base, lockfiles } = session;
    await session.keep(id, base, new Map(), []);
    signal?.throwIfAborted();
    const summary = new Summary();
    await drive(
      {
        type: "run-started",
        atMs: Date.now(),
        id,
        title: task,
        steps: SEVEN_STAGES,
        work: initialWork({ task, fence, commands, base, lockfiles }),
        budget: { dollars: budget?.dollars, tokens: budget?.tokens, wallclockMs: budget?.wallclock },
      },
      {
        run: id,
        model,
        modelTimeoutMs: timeout,
        session,
        objects: new ObjectStore(hashNameOf(base), session.read),
        journal,
        signal,
        onEntry(entry) {
          for (const step of summary.add(entry)) onProgress?.({ type: "step-ended", step });
        },
      },
    );
    return summary.result();
  } finally {
    await session.close();
  }
}

function checkRequest(task: string, model: ModelAdapter): void {
  if (typeof task !== "string" || task.trim() === "") throw new Refusal("There is no task. Say what should change.");
  if (typeof model.complete !== "function") {
    throw new Refusal('The model has no "complete" method. Pass an adapter, such as scripted(script).');
  }
  // A misspelt reviewer would otherwise be replaced by the stand-in that approves everything.
  const unknown = model.steps?.find((id) => !MODEL_STEPS.includes(id));
  if (unknown !== undefined) {
    throw new Refusal(
      `The script has replies for "${unknown}", but no such step calls a model. ${suggest(unknown, MODEL_STEPS)}`,
    );
  }
}

async function setUp(session: Session, { setup, timeoutMs }: Commands, signal: AbortSignal): Promise<void> {
  const failure = setup === null ? null : await session.prepare({ tree: session.base, setup, timeoutMs }, signal);
  if (!failure) return;
  const output = abridge(maskSecrets(failure.output), SETUP_LOG_LENGTH).trimEnd();
  throw new Refusal(
    `The setup command ${describeExit(failure.exitCode)}: ${setup}\n${output}\nMend it, or change "setup".`,
  );
}
