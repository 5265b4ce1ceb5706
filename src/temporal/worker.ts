import { fileURLToPath } from "node:url";
import {
  bundleWorkflowCode,
  DefaultLogger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  Worker,
} from "@temporalio/worker";
import { shippedFile } from "../installation.ts";
import { Refusal } from "../refusal.ts";
import { createActivities } from "./activities.ts";
import { quickQueueOf } from "./routing.ts";
import { describeError, type Settings, unreachable } from "./settings.ts";
import { openPremises } from "./station.ts";

const QUICK_SLOTS = 8;

export interface Shift {
  readonly taskQueues: readonly string[];
  /** How many model calls and commands it runs at once, for each task queue. */
  readonly slots: number;
  /** Aborting it ends the worker, once it has finished what it has begun. */
  readonly signal: AbortSignal;
  readonly onReady: () => void;
  readonly notify: (message: string) => void;
}

export async function work(settings: Settings, { taskQueues, slots, signal, onReady, notify }: Shift): Promise<void> {
  const { root, place, link, dataConverter } = settings;
  const logger = new DefaultLogger("WARN", ({ message, meta = {} }) => {
    // The quick queue has no workflows by design.
    if (message.startsWith("No workflows registered")) return;
    notify([message, meta.workflowId, meta.error && describeError(meta.error)].filter(Boolean).join(": "));
  });
  const logging = { filter: makeTelemetryFilterString({ core: "ERROR", other: "ERROR" }), forward: {} };
  Runtime.install({ logger, telemetryOptions: { logging }, shutdownSignals: [] });

  // An agent that had these could answer its own run's questions.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TEMPORAL_")));
  const { activities, close } = createActivities(
    await openPremises(root, env, notify),
    link,
    dataConverter.payloadCodecs[0],
  );
  const connection = await NativeConnection.connect(settings.connection).catch((error) =>
    Promise.reject(unreachable(place, error)),
  );
  const workflowsPath = fileURLToPath(shippedFile("dist/workflow/workflow.js"));
  const workflowBundle = await bundleWorkflowCode({ workflowsPath, logger });
  const shared = {
    ...{ connection, dataConverter, activities, namespace: place.namespace },
    // A cancellation reaches an activity only in answer to a heartbeat.
    maxHeartbeatThrottleInterval: "1s",
    shutdownGraceTime: "20 days",
  } as const;
  // A run waits this long for the worker that remembers it, before any other may take it over.
  const deciding = { workflowBundle, stickyQueueScheduleToStartTimeout: "2s" } as const;
  const workers = await Promise.all(
    taskQueues.flatMap((taskQueue) => [
      Worker.create({ ...shared, ...deciding, taskQueue, maxConcurrentActivityTaskExecutions: slots }),
      Worker.create({
        ...shared,
        taskQueue: quickQueueOf(taskQueue),
        maxConcurrentActivityTaskExecutions: QUICK_SLOTS,
      }),
    ]),
  ).catch((error) => Promise.reject(new Refusal(`Temporal does not take this worker: ${describeError(error)}`)));

  const stop = () => {
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
  };
  const running = workers.map((worker) => worker.run().finally(stop));
  if (signal.aborted) stop();
  else onReady();
  signal.addEventListener("abort", stop);
  await Promise.allSettled(running);
  close();
  await connection.close();
  await Promise.all(running);
}
