import { type Script, scripted } from "../models/scripted.ts";
import type { ModelAdapter } from "../models/types.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { applyRun } from "../runtime/deliver.ts";
import { parseDocument, readUserFile } from "../runtime/document.ts";
import { type RunOptions, runWorkflow } from "../runtime/run.ts";
import type { RunResult } from "../runtime/summary.ts";
import { gitWorkspace } from "../workspace/git/workspace.ts";
import { viewApplied } from "./apply.ts";
import { inRepository } from "./here.ts";
import { EXIT, type Terminal } from "./terminal.ts";
import { exitCodeOf, viewEnding, viewNextStep, viewProgress } from "./views.ts";

interface Flags {
  readonly script?: string;
  readonly test?: string;
  readonly allow?: string[];
  readonly apply?: boolean;
}

export async function loadScript(file: string): Promise<ModelAdapter> {
  const script = await parseDocument(readUserFile(file), file);
  try {
    return scripted(script as Script);
  } catch (error) {
    throw new Refusal(`${file}: ${messageOf(error)}`);
  }
}

/** Shows each step as it ends. The first Ctrl-C cancels the run, and a second ends the process as usual. */
export async function runInTerminal(terminal: Terminal, options: RunOptions): Promise<RunResult> {
  const controller = new AbortController();
  const cancel = () => controller.abort(new Error("Canceled before the run began."));
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  try {
    return await runWorkflow({
      ...options,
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

export const run = (terminal: Terminal, task: string | undefined, { script, test, allow, apply }: Flags) =>
  inRepository(async (journal, root) => {
    if (task === undefined)
      throw new Refusal('There is no task. Say what should change: planbound run "Fix the typo".');
    const model = script === undefined ? undefined : await loadScript(script);
    const result = await runInTerminal(terminal, { task, model, test, allow, journal, workspace: gitWorkspace(root) });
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
  });
