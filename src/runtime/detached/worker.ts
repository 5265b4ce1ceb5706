import { once } from "node:events";
import { durableJournal } from "../../journal/durable.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { gitWorkspace } from "../../workspace/git/workspace.ts";
import type { Progress } from "../host/progress.ts";
import { carryOut } from "../orders.ts";
import type { Job, Outcome } from "./start.ts";

// The process that drives one detached run. Once it has given its starter the run's id, only the journal hears from it.

const [{ root, order, casting }] = (await once(process, "message")) as [Job];

let told: Promise<unknown> | undefined;
const tell = (outcome: Outcome) => (told ??= new Promise((resolve) => process.send?.(outcome, resolve)));

const notices: string[] = [];
function onProgress(progress: Progress): void {
  if (progress.type === "notice") notices.push(progress.message);
  if (progress.type === "started") void tell({ id: progress.id, notices });
}

const controller = new AbortController();
for (const event of ["SIGINT", "SIGTERM", "uncaughtException"]) process.on(event, () => controller.abort());

const journal = durableJournal(root);
const options = { ...casting, journal, workspace: gitWorkspace(root), signal: controller.signal, onProgress };
try {
  // Its starter must not wait for a setup.
  const { id } = await carryOut(order.type === "run" ? { ...order, recordsBeforeSetup: true } : order, options);
  await tell({ id, notices });
} catch (error) {
  await tell({ error: messageOf(error), isRefusal: error instanceof Refusal });
}
await journal.close();
// A flow may have left a timer running.
process.exit();
