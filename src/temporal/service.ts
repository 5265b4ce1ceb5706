import {
  Client,
  Connection,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowExecutionInfo,
  WorkflowNotFoundError,
} from "@temporalio/client";
import type { Status } from "../kernel/types.ts";
import { Refusal } from "../refusal.ts";
import type { TemporalPlace } from "../runtime/record/launch.ts";
import { DELIVER_SIGNAL, runOf, WORKFLOW_TYPE, workflowIdOf } from "./routing.ts";
import { describeError, type Settings, unreachable } from "./settings.ts";
import type { Checkpoint, Delivery, Memo } from "./types.ts";

const CONNECT_TIMEOUT_MS = 5000;
const ACTIVITY_QUEUE = 2;

export class Unanswered extends Refusal {}

export interface Standing extends Memo {
  readonly status: Status;
  readonly id: string;
  /** Its workflow has yet to end. */
  readonly isOpen: boolean;
  /** Why a worker has just failed at something that will be tried again. */
  readonly trouble?: string | undefined;
}

const standingOf = ({ workflowId, memo, status }: Omit<WorkflowExecutionInfo, "raw">): Standing => ({
  ...(memo as unknown as Standing),
  id: runOf(workflowId),
  // The execution that follows one that was continued may be listed a moment later.
  isOpen: ["RUNNING", "PAUSED", "CONTINUED_AS_NEW"].includes(status.name),
});

/** Every call that a command makes to Temporal. None of them needs a worker. */
export class Service {
  readonly place: TemporalPlace;
  readonly #client: Client;

  static async connect({ place, connection, dataConverter }: Settings): Promise<Service> {
    const connected = await Connection.connect({ ...connection, connectTimeout: CONNECT_TIMEOUT_MS }).catch((error) =>
      Promise.reject(unreachable(place, error)),
    );
    return new Service(place, new Client({ connection: connected, namespace: place.namespace, dataConverter }));
  }

  private constructor(place: TemporalPlace, client: Client) {
    this.place = place;
    this.#client = client;
  }

  close = () => this.#client.connection.close();

  /** Null if Temporal does not know the run. */
  look(run: string): Promise<Standing | null> {
    return this.#ask(async () => {
      const described = await this.#handle(run).describe();
      const failures = (described.raw.pendingActivities ?? []).map(({ lastFailure }) => lastFailure);
      const cause = failures.find((failure) => failure?.applicationFailureInfo)?.message;
      const trouble = cause ? `A worker cannot go on with the run, and keeps trying. ${cause}` : undefined;
      return { ...standingOf(described), trouble };
    }, WorkflowNotFoundError);
  }

  /** The runs of the task queue, newest first. `idPrefix` is hexadecimal. */
  async list(idPrefix = ""): Promise<Standing[]> {
    const query = [
      `WorkflowType = "${WORKFLOW_TYPE}"`,
      `TaskQueue = ${JSON.stringify(this.place.taskQueue)}`,
      `WorkflowId STARTS_WITH "${workflowIdOf(idPrefix)}"`,
    ].join(" AND ");
    const runs = new Map<string, Standing>();
    await this.#ask(async () => {
      // Of a run's executions, the latest comes first.
      for await (const execution of this.#client.workflow.list({ query }))
        if (!runs.has(execution.workflowId)) runs.set(execution.workflowId, standingOf(execution));
    });
    return [...runs.values()].sort((a, b) => b.startedAtMs - a.startedAtMs);
  }

  /** Resolves to false if the run has a workflow already. */
  async start(checkpoint: Checkpoint, memo: Memo): Promise<boolean> {
    const terms = { workflowId: workflowIdOf(checkpoint.run), taskQueue: this.place.taskQueue, memo: { ...memo } };
    const start = () => this.#client.workflow.start(WORKFLOW_TYPE, { ...terms, args: [checkpoint] });
    return (await this.#ask(start, WorkflowExecutionAlreadyStartedError)) !== null;
  }

  /** Resolves to false if the run's workflow has ended. */
  async deliver(run: string, delivery: Delivery): Promise<boolean> {
    return (await this.#ask(() => this.#handle(run).signal(DELIVER_SIGNAL, delivery), WorkflowNotFoundError)) !== null;
  }

  /** Whether a worker has asked for work there in the last few minutes. */
  async isPolled(name: string): Promise<boolean> {
    const request = { namespace: this.place.namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE };
    return !!(await this.#ask(() => this.#client.workflowService.describeTaskQueue(request)))?.pollers.length;
  }

  #handle = (run: string) => this.#client.workflow.getHandle(workflowIdOf(run));

  /** Null if it fails in the way that is `expected`. */
  async #ask<T>(call: () => Promise<T>, expected?: new (...args: never[]) => Error): Promise<T | null> {
    try {
      return await call();
    } catch (error) {
      if (expected && error instanceof expected) return null;
      throw new Unanswered(`A request to Temporal at ${this.place.address} failed: ${describeError(error)}`);
    }
  }
}
