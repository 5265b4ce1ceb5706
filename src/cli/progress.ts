import { messageOf } from "../refusal.ts";
import type { HostOptions } from "../runtime/host/open.ts";
import type { Outlook } from "../runtime/host/progress.ts";
import type { RunResult, StepRecord } from "../runtime/record/result.ts";
import { viewLive } from "./live.ts";
import type { Terminal } from "./terminal.ts";
import { viewStep } from "./views.ts";

/** It had no tests to run. */
const isIdleBaseline = ({ stage, outcome, output }: StepRecord) =>
  stage === "baseline" && outcome === "done" && output === null;

/** Shows each step as it goes. The first Ctrl-C cancels the run, and a second ends the process as usual. */
export async function runInTerminal(
  terminal: Terminal,
  start: (options: Pick<HostOptions, "signal" | "onProgress">) => Promise<RunResult>,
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
