import type { Entry } from "../../journal/types.ts";
import type { Effect, RunState } from "../../kernel/types.ts";
import type { Roles } from "../../stages/types/index.ts";
import { initialState, step } from "../../stages/workflow.ts";
import { type Comparison, comparisonIn } from "./comparison.ts";
import { type Attempt, Summary } from "./summary.ts";

/** One request of a step, with where in the journal it was made and answered. */
export interface Errand extends Effect<Roles> {
  readonly attempt: Attempt;
  readonly askedAt: number;
  answeredAt: number | null;
}

/**
 * A run seen from inside. The journal holds no states and no requests, so they are worked out by taking its events
 * through `step` again. How each attempt and the run ended is still read from the record.
 */
export class Trace {
  readonly entries: Entry<Roles>[] = [];
  /** The state that each entry led to. They share all that did not change. */
  readonly states: RunState<Roles>[] = [];
  readonly summary = new Summary();
  /** By key, in the order asked. */
  readonly errands = new Map<string, Errand>();
  /** The last batch that each attempt put to the rules. */
  readonly batches = new Map<Attempt, Comparison>();

  constructor(entries: readonly Entry[] = []) {
    this.extend(entries);
  }

  get state(): RunState<Roles> {
    return this.states.at(-1) ?? initialState;
  }

  extend(entries: readonly Entry[]): void {
    for (const entry of entries) this.#add(entry as Entry<Roles>);
  }

  #add(entry: Entry<Roles>): void {
    const { event } = entry;
    const { state, effects } = step(this.state, event);
    const position = this.entries.push(entry) - 1;
    this.states.push(state);
    this.summary.add(entry);

    const answered = event.type === "result-arrived" && this.errands.get(event.key);
    if (answered) {
      answered.answeredAt = position;
      const comparison = comparisonIn(entry, state);
      if (comparison) this.batches.set(answered.attempt, comparison);
    }
    for (const effect of effects) {
      const attempt = this.summary.latestAttemptAt(effect.step) as Attempt;
      this.errands.set(effect.key, { ...effect, attempt, askedAt: position, answeredAt: null });
    }
  }

  /** Each of the result's `steps`, with the batch that it put to the rules. */
  stepsWithBatches() {
    return this.summary
      .attempts()
      .filter(({ record }) => record.stage !== "baseline")
      .map((attempt) => ({ step: attempt.record, pairings: this.batches.get(attempt)?.pairings ?? [] }));
  }

  resultOf({ answeredAt }: Errand) {
    const event = answeredAt === null ? null : this.entries[answeredAt]?.event;
    return event?.type === "result-arrived" ? event : null;
  }
}
