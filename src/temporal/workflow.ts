import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  rootCause,
  setHandler,
  sleep,
  upsertMemo,
  workflowInfo,
} from "@temporalio/workflow";
import type { Entry } from "../journal/types.ts";
import { tickMsOf } from "../kernel/budget.ts";
import { isLive, isOpenKey } from "../kernel/step.ts";
import type { Effect, RunEvent, RunState } from "../kernel/types.ts";
import { SCRIPTED } from "../models/types.ts";
import { valueAt } from "../review/values.ts";
import type { Roles } from "../stages/types/index.ts";
import { step } from "../stages/workflow.ts";
import { DELIVER_SIGNAL, isScripted, needsHistory, queueFor, quickQueueOf } from "./routing.ts";
import type {
  Activities,
  Checkpoint,
  Delivery,
  Ledger,
  Memo,
  Performed,
  Shipment,
  Terms,
  Whereabouts,
} from "./types.ts";

// The kernel as a Temporal workflow. It runs in Temporal's sandbox, so it imports nothing that does I/O.

/** Entries that come this close together share one push. */
const RECORD_DELAY_MS = 1000;

/** Half of what makes Temporal end a workflow. */
const MAX_HISTORY = { events: 25_000, bytes: 25_000_000 };

/**
 * An effect that fails is a result, for the kernel to judge. A further attempt only follows the loss of a worker or of
 * the remote, and never calls a model: it brings the reply that the first attempt stored, or says that there is none.
 */
const ATTEMPTS = 10;

const activities = (taskQueue: string, maximumAttempts = ATTEMPTS) =>
  proxyActivities<Activities>({
    taskQueue,
    heartbeatTimeout: "6s",
    // Calls and commands have deadlines of their own, of twenty days at most.
    startToCloseTimeout: "45 days",
    retry: { maximumAttempts, initialInterval: "250ms", maximumInterval: "10s" },
  });

const describeLoss = (error: unknown) => `No worker could finish it. ${rootCause(error)}`;

/** What is known of an effect whose worker never answered. A call may have been made, at a cost that nobody knows. */
function lost({ step, request }: Effect<Roles>, terms: Terms, message: string): Performed {
  const result = { type: "errored", message } as const;
  if (!("paid" in request)) return { result, objects: [] };
  const agent = isScripted(terms) ? SCRIPTED : String(valueAt(terms.casting.names, [step]) ?? "unknown");
  const usage = { agent, inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: null };
  return { result: { ...result, failure: { kind: "transient" } }, usage, objects: [] };
}

/** One execution. Every change to it is made in one synchronous piece, so signals and results cannot interleave. */
class Execution {
  readonly #run: string;
  readonly #taskQueue = workflowInfo().taskQueue;
  readonly #scope = CancellationScope.current();
  #terms: Terms;
  #state: RunState<Roles>;
  #unstarted: Effect<Roles>[];
  #needsSetup: boolean;
  readonly #underWay = new Map<Effect<Roles>, CancellationScope>();
  #ledger: Ledger;
  readonly #unrecorded: Entry<Roles>[] = [];
  readonly #parcels: Shipment[] = [];

  constructor({ run, terms, state, unstarted, ledger, needsSetup }: Checkpoint) {
    this.#run = run;
    this.#terms = terms;
    this.#state = state;
    this.#unstarted = [...unstarted];
    this.#ledger = ledger;
    this.#needsSetup = needsSetup;
  }

  /** Resolves once the run has ended, or its history has grown so long that a new execution must go on with it. */
  async carryOn(cancelRequested: Promise<never>): Promise<Checkpoint> {
    setHandler(defineSignal<[Delivery]>(DELIVER_SIGNAL), (delivery) => this.#receive(delivery));
    cancelRequested.catch(() =>
      this.#decide({ type: "run-canceled", atMs: Date.now(), reason: "The run was canceled in Temporal." }),
    );
    void this.#setUp();
    void this.#keepLedger();
    void this.#keepTime();
    const isOver = () => this.#mustRenew() || !isLive(this.#state.status);
    await condition(() => isOver() && this.#isStill() && this.#unrecorded.length === 0);
    const [run, terms, state, unstarted] = [this.#run, this.#terms, this.#state, this.#unstarted];
    return { run, terms, state, unstarted, ledger: this.#ledger, needsSetup: this.#needsSetup };
  }

  /** An activity cannot answer to a later execution, so it waits for a gap between them, and at last forces one. */
  #mustRenew(): boolean {
    const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
    const isUrgent = historyLength > MAX_HISTORY.events || historySize > MAX_HISTORY.bytes;
    return isUrgent || (continueAsNewSuggested && this.#underWay.size === 0);
  }

  #isStill = () => this.#underWay.size === 0 && (this.#state.status !== "running" || this.#mustRenew());

  #receive({ terms, arrivals }: Delivery): void {
    const [first] = arrivals;
    // Of two people who answer at once, one is too late.
    if (!first || step(this.#state, first.event).state === this.#state) return;
    this.#terms = terms ?? this.#terms;
    for (const { event, objects } of arrivals) this.#decide(event, objects);
  }

  #decide(event: RunEvent<Roles>, objects: readonly string[] = []): void {
    const { state, effects, decisions } = step(this.#state, event);
    if (state === this.#state) return;
    this.#state = state;
    this.#unrecorded.push({ event, decisions, objects });
    for (const [{ key }, scope] of this.#underWay) if (!isOpenKey(state, key)) scope.cancel();
    this.#unstarted = [...this.#unstarted, ...effects].filter(({ key }) => isOpenKey(state, key));
    this.#launchAll();
  }

  #whereabouts(withEntries: boolean): Whereabouts {
    const { kit, isReal } = this.#terms;
    const since = { parcels: [...this.#parcels], unrecorded: withEntries ? [...this.#unrecorded] : [] };
    return { run: this.#run, kit, isReal, ledger: this.#ledger, ...since };
  }

  async #setUp(): Promise<void> {
    const reason =
      this.#needsSetup && (await activities(this.#taskQueue).prepare(this.#whereabouts(false)).catch(describeLoss));
    if (reason) this.#decide({ type: "run-refused", atMs: Date.now(), reason: `${reason} Then start a new run.` });
    this.#needsSetup = false;
    this.#launchAll();
  }

  #launchAll(): void {
    if (this.#needsSetup || this.#mustRenew()) return;
    for (const effect of this.#unstarted.splice(0)) void this.#launch(effect);
  }

  async #launch(effect: Effect<Roles>): Promise<void> {
    const { perform } = activities(queueFor(effect, this.#terms, this.#taskQueue));
    const scope = new CancellationScope({ cancellable: true, parent: this.#scope });
    this.#underWay.set(effect, scope);
    const { objects, parcel, ...outcome } = await scope
      .run(() => perform(effect, this.#whereabouts(needsHistory(effect))))
      .then(
        (performed) => performed ?? lost(effect, this.#terms, "Its worker was lost, or was cut off."),
        (error) => lost(effect, this.#terms, describeLoss(error)),
      );
    this.#underWay.delete(effect);
    if (parcel) this.#parcels.push(parcel);
    if (outcome.usage && outcome.usage.agent !== SCRIPTED) this.#terms = { ...this.#terms, isReal: true };
    this.#decide({ type: "result-arrived", atMs: Date.now(), key: effect.key, ...outcome }, objects);
  }

  /** Temporal's history is what makes the run durable. The ledger is for readers, so no effect waits for it. */
  async #keepLedger(): Promise<never> {
    const { record } = activities(quickQueueOf(this.#taskQueue), Infinity);
    for (;;) {
      await condition(() => this.#unrecorded.length > 0);
      if (!this.#isStill()) await condition(this.#isStill, RECORD_DELAY_MS);
      const [whereabouts, { status }] = [this.#whereabouts(true), this.#state];
      this.#ledger = await record(whereabouts);
      this.#unrecorded.splice(0, whereabouts.unrecorded.length);
      this.#parcels.splice(0, whereabouts.parcels.length);
      upsertMemo({ status, ledger: this.#ledger } satisfies Partial<Memo>);
    }
  }

  async #keepTime(): Promise<never> {
    for (;;) {
      await condition(() => this.#state.status === "running" && tickMsOf(this.#state.budget) !== null);
      await sleep(Math.max(Number(tickMsOf(this.#state.budget)), RECORD_DELAY_MS));
      this.#decide({ type: "time-passed", atMs: Date.now() });
    }
  }
}

export async function planbound(checkpoint: Checkpoint): Promise<Memo["status"]> {
  // A cancellation that is asked of Temporal goes through the kernel too, so the run can be resumed.
  const { cancelRequested } = CancellationScope.current();
  const next = await CancellationScope.nonCancellable(() => new Execution(checkpoint).carryOn(cancelRequested));
  return isLive(next.state.status) ? continueAsNew<typeof planbound>(next) : next.state.status;
}
