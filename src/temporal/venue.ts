import { setTimeout } from "node:timers/promises";
import type { Journal } from "../journal/types.ts";
import { isLive } from "../kernel/step.ts";
import type { Effect } from "../kernel/types.ts";
import { messageOf, Refusal } from "../refusal.ts";
import type { Commission, Venue } from "../runtime/host/carry-on.ts";
import { type Arrival, cancellation } from "../runtime/host/loop.ts";
import { RUN_ID_LENGTH } from "../runtime/ids.ts";
import type { History } from "../runtime/record/history.ts";
import type { RunResult } from "../runtime/record/result.ts";
import { type MarkedListing, onlyRun } from "../runtime/record/stored.ts";
import { Summary } from "../runtime/record/summary.ts";
import type { Roles } from "../stages/types/index.ts";
import { step } from "../stages/workflow.ts";
import type { Link } from "./courier.ts";
import { Mirror } from "./mirror.ts";
import { isSlow, queueFor } from "./routing.ts";
import { type Service, Unanswered } from "./service.ts";
import { overtaken, submit } from "./submit.ts";
import type { Terms } from "./types.ts";

const POLL_MS = 200;
/** How long a command that will not follow the run waits for a worker to act on what it said. */
const PATIENCE_MS = 15_000;

const unheard = (what: string, trouble: string | undefined) =>
  new Error(
    `Temporal has the ${what}, but no worker has acted on it yet. ${trouble ?? "The next one that starts will."}`,
  );

/** Temporal's workers, as the place where runs go on. What they record is copied into this repository's journal. */
export class TemporalVenue implements Venue {
  readonly #service: Service;
  readonly #link: Link;
  readonly #journal: Journal;
  /** It follows a run only until that has begun. */
  readonly #detaches: boolean;
  #mirror: Mirror | undefined;

  constructor(service: Service, link: Link, journal: Journal, detaches: boolean) {
    this.#service = service;
    this.#link = link;
    this.#journal = journal;
    this.#detaches = detaches;
  }

  mirrorOf(run: string): Mirror {
    if (this.#mirror?.run !== run) this.#mirror = new Mirror(run, this.#journal, this.#service, this.#link);
    return this.#mirror;
  }

  /** The id of a run that this repository has not seen yet. */
  async find(reference: string): Promise<string | undefined> {
    const prefix = reference.toLowerCase();
    if (prefix === "last") return (await this.#service.list())[0]?.id;
    if (!/^[\da-f]+$/.test(prefix)) return undefined;
    // Temporal's listing lags a little, and a whole id may be of a run that it has forgotten.
    if (prefix.length === RUN_ID_LENGTH) return (await this.mirrorOf(prefix).refresh()).ledger && prefix;
    return onlyRun(reference, await this.#service.list(prefix))?.id;
  }

  /** Temporal's runs, together with those that only this repository knows. */
  async listWith(local: readonly MarkedListing[]): Promise<MarkedListing[]> {
    const runs = new Map(local.map((run) => [run.id, run]));
    for (const { id, task, status, startedAtMs, isOpen } of await this.#service.list()) {
      const isOrphaned = status === "running" && !isOpen;
      const marks = { temporal: this.#service.place, ...(isOrphaned && { isOrphaned }) };
      runs.set(id, { id, task: runs.get(id)?.task ?? task, status, startedAtMs, ...marks });
    }
    return [...runs.values()].sort((a, b) => b.startedAtMs - a.startedAtMs);
  }

  async cancel(run: string): Promise<RunResult> {
    const mirror = this.mirrorOf(run);
    await this.#askToCancel(run);
    for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(POLL_MS)) {
      const { isOpen, trouble } = await mirror.refresh();
      const result = new Summary(mirror.entries).result();
      if (!isLive(result.status)) return result;
      if (!isOpen) throw new Refusal(`Run ${run} has no workflow in Temporal any more, so there is nothing to stop.`);
      if (Date.now() > deadline) throw unheard("request to cancel", trouble);
    }
  }

  async drive(history: History, first: readonly Arrival[], commission: Commission): Promise<void> {
    const { run, signal, notify, onEntry } = commission;
    const mirror = this.mirrorOf(run);
    const { unstarted, terms } = await submit(mirror, history, first, commission);
    const deadline = this.#detaches ? Date.now() + PATIENCE_MS : Infinity;
    const watchQueues = this.#queueWatcher(terms, notify);
    let { state } = history;
    let heard = history.entries.length;
    let hasAskedToCancel = false;
    await watchQueues(unstarted);
    for (; ; await setTimeout(POLL_MS)) {
      let isOpen = true;
      let trouble: string | undefined;
      try {
        if (signal?.aborted && !hasAskedToCancel) hasAskedToCancel = await this.#askToCancel(run);
        ({ isOpen, trouble } = await mirror.refresh());
        if (trouble) notify(trouble);
      } catch (error) {
        const message = `Run ${run} goes on, but cannot be followed just now. ${messageOf(error)}`;
        // A server that is restarted comes back.
        if (error instanceof Unanswered) notify(message);
        else throw new Error(message, { cause: error });
      }
      const [opening, own] = [mirror.entries[history.entries.length]?.event, first[0]?.event];
      if (opening && (opening.type !== own?.type || opening.atMs !== own.atMs)) throw overtaken(run);
      for (const entry of mirror.entries.slice(heard)) {
        const transition = step(state, entry.event);
        [state, heard] = [transition.state, heard + 1];
        onEntry(entry, state);
        await watchQueues(transition.effects);
      }
      if (opening && (state.status !== "running" || this.#detaches)) return;
      if (!isOpen)
        throw new Error(`The run's workflow was ended in Temporal. Continue with "planbound resume ${run}".`);
      if (Date.now() > deadline) throw unheard("answer", trouble);
    }
  }

  /** A step whose queue nobody polls would wait without a word. */
  #queueWatcher(terms: Terms, notify: Commission["notify"]) {
    const { address, taskQueue } = this.#service.place;
    const seen = new Set<string>();
    return async (effects: readonly Effect<Roles>[]) => {
      for (const queue of [taskQueue, ...effects.filter(isSlow).map((effect) => queueFor(effect, terms, taskQueue))]) {
        if (seen.has(queue)) continue;
        seen.add(queue);
        if (await this.#service.isPolled(queue).catch(() => true)) continue;
        const command = `planbound worker --temporal ${address} --task-queue ${queue}`;
        notify(`No worker is polling the task queue "${queue}", so the run waits for one: ${command}`);
      }
    };
  }

  #askToCancel = (run: string) => this.#service.deliver(run, { arrivals: [{ event: cancellation(), objects: [] }] });
}
