import { messageOf, Refusal } from "../refusal.ts";
import type { Casting } from "../runtime/casting.ts";
import { applyRun } from "../runtime/deliver.ts";
import type { HostOptions } from "../runtime/host.ts";
import { resumeRun } from "../runtime/resume.ts";
import { runWorkflow } from "../runtime/run.ts";
import type { RunResult } from "../runtime/summary.ts";
import { gitWorkspace } from "../workspace/git/workspace.ts";
import { viewApplied } from "./apply.ts";
import { inRepository } from "./here.ts";
import { EXIT, type Terminal } from "./terminal.ts";
import { exitCodeOf, viewEnding, viewNextStep, viewProgress } from "./views.ts";

interface Flags {
  readonly script?: string;
  readonly agent?: string[];
  readonly test?: string;
  readonly allow?: string[];
  readonly apply?: boolean;
}

/** Each --agent is "PRESET" for every step, or "STEP=PRESET" for one. */
function castingOf({ script, agent = [] }: Flags): Casting {
  const bound = agent.map((flag) => /^([^=/]+)=(.*)$/s.exec(flag) ?? [flag, undefined, flag]);
  const steps = bound.flatMap(([, step, preset = ""]) => (step === undefined ? [] : [[step, preset]]));
  const model = bound.findLast(([, step]) => step === undefined)?.[2];
  return { script, model, steps: steps.length > 0 ? Object.fromEntries(steps) : undefined };
}

/** Shows each step as it ends. The first Ctrl-C cancels the run, and a second ends the process as usual. */
export async function runInTerminal(
  terminal: Terminal,
  start: (options: Pick<HostOptions, "signal" | "onProgress">) => Promise<RunResult>,
): Promise<RunResult> {
  const controller = new AbortController();
  const cancel = () => controller.abort(new Error("Canceled before the run began."));
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  try {
    return await start({
      signal: controller.signal,
      onProgress(progress) {
        const line = viewProgress(progress);
        if (line !== null) terminal.progress(line);
      },
    });
  } finally {
    process.off("SIGINT", cancel).off("SIGTERM", cancel);
  }
}

export const run = (terminal: Terminal, task: string | undefined, flags: Flags) =>
  inRepository(async (journal, root) => {
    if (task === undefined)
      throw new Refusal('There is no task. Say what should change: planbound run "Fix the typo".');
    const options = {
      task,
      test: flags.test,
      allow: flags.allow,
      ...castingOf(flags),
      journal,
      workspace: gitWorkspace(root),
    };
    await conclude(
      terminal,
      root,
      await runInTerminal(terminal, (more) => runWorkflow({ ...options, ...more })),
      flags,
    );
  });

export const resume = (terminal: Terminal, reference: string, flags: Flags) =>
  inRepository(async (journal, root) => {
    const options = { ...castingOf(flags), journal, workspace: gitWorkspace(root) };
    await conclude(
      terminal,
      root,
      await runInTerminal(terminal, (more) => resumeRun(reference, { ...options, ...more })),
      flags,
    );
  });

async function conclude(terminal: Terminal, root: string, result: RunResult, { apply }: Flags): Promise<void> {
  process.exitCode = exitCodeOf(result);
  const print = (extra: object, closing: string) =>
    terminal.result({ ...result, ...extra }, () => `\n${viewEnding(result)}\n\n${closing}`);
  if (!apply || result.status !== "succeeded") return print({}, viewNextStep(result));

  try {
    const applied = await applyRun(root, result);
    print({ applied }, viewApplied(result, applied));
  } catch (error) {
    // The run is safe in the journal, and its result is still the answer to this command.
    terminal.aside(`planbound: ${messageOf(error)}`);
    print({ applied: null, error: messageOf(error) }, viewNextStep(result));
    process.exitCode = EXIT.unsuccessful;
  }
}
