import { hash } from "node:crypto";
import type { Entry } from "../journal/types.ts";
import type { Usage } from "../kernel/budget.ts";
import { initialState, isOpenKey } from "../kernel/step.ts";
import type { Effect, RunState, Transition } from "../kernel/types.ts";
import { treeOf } from "../stages/questions.ts";
import type { Request, Result, Roles } from "../stages/types.ts";
import { step } from "../stages/workflow.ts";

export const digestOf = (value: unknown) => hash("sha256", JSON.stringify(value)).slice(0, 16);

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

/** Where a run's entries leave it: its state, all that it asked and was told, and the effects that it heard nothing of. */
export function restore(entries: readonly Entry<Roles>[]) {
  const asks = new Map<string, Ask>();
  const exchanges: Exchange[] = [];
  let state: RunState<Roles> = initialState;
  for (const { event } of entries) {
    const asked = event.type === "result-arrived" && asks.get(event.key);
    if (asked) exchanges.push({ ...asked, result: event.result, usage: event.usage });
    const transition = step(state, event);
    state = transition.state;
    for (const ask of asksOf(transition)) asks.set(ask.key, ask);
  }
  const unanswered = [...asks.values()].filter(
    ({ key, request }) => request.type !== "waiting" && isOpenKey(state, key),
  );
  return { entries, state, exchanges, unanswered: unanswered as Effect<Roles>[] };
}

export type History = ReturnType<typeof restore>;
