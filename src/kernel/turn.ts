import { produce } from "immer";
import { lookUp, withEntries } from "./table.ts";
import type { Decision, Effect, Ending, Protocol, Reducer, RunState, StepState } from "./types.ts";

/** Its own fields may be set. What they hold is frozen, and is replaced whole. */
type Copy<T> = { -readonly [Key in keyof T]: T[Key] };

/**
 * Everything that one call of `step` works on. Scheduling reads far more than it writes, and a read through a draft is
 * slow, so it works on shallow copies, which `stateAfter` makes into the next state.
 */
export interface Turn {
  readonly run: Copy<RunState<Protocol>>;
  readonly edited: Map<string, Copy<StepState>>;
  readonly reducers: ReadonlyMap<string, Reducer<Protocol>>;
  readonly nowMs: number;
  readonly effects: Effect<Protocol>[];
  readonly decisions: Decision[];
}

export const findStep = ({ run, edited }: Turn, id: string): StepState | undefined =>
  edited.get(id) ?? lookUp(run.steps, id);

/** For ids that the kernel itself has listed, which are always known. */
export const stepOf = (turn: Turn, id: string) => findStep(turn, id) as StepState;

export const edit = (turn: Turn, id: string): Copy<StepState> =>
  turn.edited.getOrInsertComputed(id, () => ({ ...stepOf(turn, id) }));

export const stateAfter = (state: RunState<Protocol>, { run, edited }: Turn): RunState<Protocol> =>
  produce(state, (next) => {
    const fields = { ...run, steps: withEntries(run.steps, [...edited]) };
    for (const key of Object.keys(fields) as (keyof typeof fields)[])
      if (fields[key] !== state[key]) next[key] = fields[key] as never;
  });

export const without = (ids: readonly string[], id: string) => ids.filter((other) => other !== id);

/** No further step starts, except those that always run. The first cause is the one reported. */
export function stopRun({ run }: Turn, ending: Ending): void {
  run.ending ??= ending;
}
