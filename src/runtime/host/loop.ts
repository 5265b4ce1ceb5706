import type { Entry, Journal } from "../../journal/types.ts";
import { type Budget, tickMsOf } from "../../kernel/budget.ts";
import type { Effect, RunEvent, RunState } from "../../kernel/types.ts";
import type { GitObject } from "../../objects/store.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import type { Roles } from "../../stages/types/index.ts";
import { step } from "../../stages/workflow.ts";
import { perform } from "../effects/perform.ts";
import type { History } from "../record/history.ts";
import type { Host } from "./types.ts";

export interface Arrival {
  readonly event: RunEvent<Roles>;
  readonly objects?: ReadonlyMap<string, GitObject>;
}

/** These cost nothing and can be repeated unnoticed, so they need not wait for the disk. */
const isFree = ({ request }: Effect<Roles>) =>
  ["inspect", "write", "tick"].includes(request.type) || (request.type === "check" && request.gate.type !== "callback");

export const cancellation = (cause?: unknown): RunEvent<Roles> =>
  cause instanceof Refusal
    ? { type: "run-refused", atMs: Date.now(), reason: `${cause.message} Then start a new run.` }
    : { type: "run-canceled", atMs: Date.now(), reason: "The run was canceled." };

export interface Driver extends Omit<Host, "signal"> {
  readonly journal: Journal;
  readonly budget: Budget;
  /** Aborting it cancels the run. */
  readonly signal: AbortSignal | undefined;
  /** No effect starts before this resolves. */
  readonly ready?: Promise<void> | undefined;
  /** Told of each entry once it is in the journal, and of the state that it led to. */
  readonly onEntry: (entry: Entry<Roles>, state: RunState<Roles>) => void;
}

/** The one loop: takes an event, decides, journals, and starts the effects whose results are the next events. */
export async function drive(history: History, first: readonly Arrival[], driver: Driver): Promise<void> {
  const { journal, signal, onEntry, budget, ready, ...host } = driver;
  const inbox = [...first];
  let wake = () => {};
  const post = (arrival: Arrival) => {
    inbox.push(arrival);
    wake();
  };
  const cancel = () => post({ event: cancellation(signal?.reason) });
  signal?.addEventListener("abort", cancel);

  const tickMs = tickMsOf(budget);
  const tick = () => post({ event: { type: "time-passed", atMs: Date.now() } });
  const clock = tickMs === null ? undefined : setInterval(tick, tickMs);

  /** A controller for each step with effects under way. */
  const underWay = new Map<string, AbortController>();
  function launch(effect: Effect<Roles>): void {
    const controller = underWay.getOrInsertComputed(effect.step, () => new AbortController());
    const objects = host.objects.fork();
    const start = () => perform(effect, { ...host, objects, signal: controller.signal });
    void (ready ? ready.then(start) : start()).then((outcome) =>
      post({
        event: { type: "result-arrived", atMs: Date.now(), key: effect.key, ...outcome },
        objects: objects.touched,
      }),
    );
  }

  const scribe = createScribe(journal, host.run, history.entries, onEntry);
  let { state, unanswered } = history;
  try {
    do {
      while (inbox.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const { event, objects } = inbox.shift() as Arrival;
      const { state: next, effects, decisions } = step(state, event);
      if (next === state) continue;
      state = next;
      scribe.note({ event, decisions }, state, objects);
      for (const decision of decisions) {
        if (decision.type !== "step-ended") continue;
        if (decision.outcome === "abandoned") underWay.get(decision.step)?.abort();
        underWay.delete(decision.step);
      }
      if (effects.length === 0 || !effects.every(isFree)) await scribe.flush();
      [...unanswered, ...effects].forEach(launch);
      unanswered = [];
    } while (state.status === "running" || inbox.length > 0);
  } finally {
    clearInterval(clock);
    signal?.removeEventListener("abort", cancel);
    for (const controller of underWay.values()) controller.abort();
  }
}

/** Gathers a run's entries, with each object that they need once, and stores them together. */
function createScribe(journal: Journal, run: string, earlier: readonly Entry[], onEntry: Driver["onEntry"]) {
  const journaled = new Set(earlier.flatMap((entry) => entry.objects));
  let position = earlier.length;
  let entries: Entry<Roles>[] = [];
  let states: RunState<Roles>[] = [];
  let objects = new Map<string, GitObject>();
  return {
    note(entry: Omit<Entry<Roles>, "objects">, state: RunState<Roles>, touched: Arrival["objects"] = new Map()): void {
      const fresh = [...touched].filter(([id]) => !journaled.has(id));
      for (const [id, object] of fresh) {
        journaled.add(id);
        objects.set(id, object);
      }
      entries.push({ ...entry, objects: fresh.map(([id]) => id) });
      states.push(state);
    },
    async flush(): Promise<void> {
      await journal.append({ run, position, entries, objects }).catch((cause) => {
        const advice =
          position === 0 ? "try again" : `continue with "planbound resume ${run}". No finished step is lost`;
        throw new Error(
          `The run stopped, since its journal cannot be written: ${messageOf(cause)}. Mend that, and ${advice}.`,
          { cause },
        );
      });
      for (const [index, entry] of entries.entries()) onEntry(entry, states[index] as RunState<Roles>);
      position += entries.length;
      [entries, states, objects] = [[], [], new Map()];
    },
  };
}
