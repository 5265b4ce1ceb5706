import { once } from "node:events";
import { match } from "ts-pattern";
import { durableJournal } from "../../journal/durable.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { gitWorkspace } from "../../workspace/git/workspace.ts";
import { forkRun } from "../fork.ts";
import type { Progress } from "../progress.ts";
import { answerRun, resumeRun } from "../resume.ts";
import { runWorkflow } from "../run.ts";
import type { Job, Outcome } from "./start.ts";

// The process that drives one detached run. Once it has given its starter the run's id, only the journal hears from it.

const [job] = (await once(process, "message")) as [Job];

let told: Promise<unknown> | undefined;
const tell = (outcome: Outcome) => (told ??= new Promise((resolve) => process.send?.(outcome, resolve)));

const notices: string[] = [];
function onProgress(progress: Progress): void {
  if (progress.type === "notice") notices.push(progress.message);
  if (progress.type === "started") void tell({ id: progress.id, notices });
}

const controller = new AbortController();
for (const event of ["SIGINT", "SIGTERM", "uncaughtException"]) process.on(event, () => controller.abort());

const journal = durableJournal(job.root);
const options = { ...job.options, journal, workspace: gitWorkspace(job.root), signal: controller.signal, onProgress };
try {
  const { id } = await match(job)
    .with({ type: "run" }, () => runWorkflow({ ...options, recordsBeforeSetup: true }))
    .with({ type: "resume" }, ({ run }) => resumeRun(run, options))
    .with({ type: "fork" }, ({ run, from, attempt }) => forkRun(run, { ...options, from, attempt }))
    .with({ type: "answer" }, ({ run, answer }) => answerRun(run, answer, options))
    .exhaustive();
  await tell({ id, notices });
} catch (error) {
  await tell({ error: messageOf(error), isRefusal: error instanceof Refusal });
}
await journal.close();
// A flow may have left a timer running.
process.exit();
