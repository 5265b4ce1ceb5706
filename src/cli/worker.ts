import { Refusal } from "../refusal.ts";
import { withoutUser } from "../temporal/courier.ts";
import { requireSdk } from "../temporal/sdk.ts";
import { counted } from "../text/figures.ts";
import { findRepository } from "../workspace/git/repository.ts";
import type { Terminal } from "./terminal.ts";
import { configuredIn } from "./venue.ts";

interface Flags {
  readonly temporal?: string;
  readonly namespace?: string;
  readonly taskQueue?: string[];
  readonly remote?: string;
  readonly slots: string;
}

export async function worker(terminal: Terminal, flags: Flags): Promise<void> {
  const slots = Number(flags.slots);
  if (!Number.isInteger(slots) || slots < 1) throw new Refusal(`--slots takes a number from 1, not "${flags.slots}".`);
  requireSdk("worker");
  const { root } = await findRepository(".");
  const [{ resolveSettings }, { work }] = await Promise.all([
    import("../temporal/settings.ts"),
    import("../temporal/worker.ts"),
  ]);
  const chosen = { address: flags.temporal, namespace: flags.namespace, remote: flags.remote };
  const settings = await resolveSettings(root, chosen, (await configuredIn(root)) ?? {});
  const { address, namespace, taskQueue } = settings.place;
  const taskQueues = [...new Set(flags.taskQueue ?? [taskQueue])];
  const remote = withoutUser(settings.link.remote);

  const controller = new AbortController();
  function drain(): void {
    process.off("SIGINT", drain).off("SIGTERM", drain);
    terminal.aside("Finishing the work that has begun. A second signal leaves it to another worker.");
    controller.abort();
  }
  process.on("SIGINT", drain).on("SIGTERM", drain);
  await work(settings, {
    ...{ taskQueues, slots, signal: controller.signal },
    notify: (message) => terminal.aside(message),
    onReady() {
      const where = `${address}, namespace ${namespace}, task queue ${taskQueues.join(", ")}`;
      if (terminal.wantsJson) terminal.data(`${JSON.stringify({ address, namespace, taskQueues, slots, remote })}\n`);
      else terminal.progress(`Working for ${where}, with ${counted(slots, "slot")} and the git remote "${remote}"`);
    },
  });
}
