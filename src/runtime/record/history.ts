import type { Entry } from "../../journal/types.ts";
import type { Usage } from "../../kernel/budget.ts";
import { isOpenKey } from "../../kernel/step.ts";
import { lookUp } from "../../kernel/table.ts";
import type { Effect, Transition } from "../../kernel/types.ts";
import { treeOf } from "../../stages/shared/questions.ts";
import type { Request, Result, Roles } from "../../stages/types/index.ts";
import { initialState, step } from "../../stages/workflow.ts";

/** What a step asked of the runtime, or of a person. A person is asked about the tree as it then is. */
export interface Ask extends Omit<Effect<Roles>, "request"> {
  readonly request: Request | { readonly type: "waiting"; readonly question: unknown; readonly tree: string };
}

export interface Exchange extends Ask {
  readonly result: Result;
  readonly usage: Usage | undefined;
}

export const asksOf = ({ state, effects, decisions }: Transition<Roles>): Ask[] => [
  ...effects,
  ...decisions.flatMap((made) =>
    made.type === "step-waiting"
      ? {
          key: made.key,
          step: made.step,
          request: { type: "waiting" as const, question: made.output, tree: treeOf(state.work) },
        }
      : [],
  ),
];

/** Where a run's entries leave it: its state, and all that it asked and was told. They are decided again to find out. */
export class History {
  readonly entries: Entry<Roles>[] = [];
  readonly exchanges: Exchange[] = [];
  state = initialState;
  readonly #asks = new Map<string, Ask>();

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.add(entry as Entry<Roles>);
  }

  /** Returns the exchange that this entry completes, if any. */
  add(entry: Entry<Roles>): Exchange | undefined {
    const { event } = entry;
    const transition = step(this.state, event);
    this.entries.push(entry);
    this.state = transition.state;
    for (const ask of asksOf(transition)) this.#asks.set(ask.key, ask);
    const asked = event.type === "result-arrived" && this.#asks.get(event.key);
    if (!asked) return undefined;
    const exchange = { ...asked, result: event.result, usage: event.usage };
    this.exchanges.push(exchange);
    return exchange;
  }

  /** The effects that it has heard nothing of. */
  get unanswered(): Effect<Roles>[] {
    return [...this.#asks.values()].filter(
      (ask): ask is Effect<Roles> => ask.request.type !== "waiting" && isOpenKey(this.state, ask.key),
    );
  }

  readonly isDone = (id: string) => lookUp(this.state.steps, id)?.phase === "done";
}
