import { current, type Draft, isDraft } from "immer";
import { lookUp } from "./table.ts";
import type { Decision, Effect, Ending, Protocol, Reducer, RunState, StepState } from "./types.ts";

/** Everything that one call of `step` works on. Only `run` is a draft. */
export interface Turn {
  readonly run: Draft<RunState<Protocol>>;
  readonly reducers: ReadonlyMap<string, Reducer<Protocol>>;
  readonly nowMs: number;
  readonly effects: Effect<Protocol>[];
  readonly decisions: Decision[];
}

/** The value behind a draft: safe to hand out, and far quicker to search. */
export const undrafted = <T>(value: T): T => (isDraft(value) ? current(value as Draft<T>) : value);

/** For ids that the kernel itself has listed, which are always known. */
export const stepOf = ({ run }: Turn, id: string) => lookUp(run.steps, id) as Draft<StepState>;

// Lists of ids are replaced whole and frozen at once, which spares immer a walk over each element.

export const withId = (ids: string[], id: string) => Object.freeze([...undrafted(ids), id]) as string[];

export const withoutId = (ids: string[], id: string) =>
  Object.freeze(undrafted(ids).filter((other) => other !== id)) as string[];

/** No further step starts, except those that always run. The first cause is the one reported. */
export function stopRun({ run }: Turn, ending: Ending): void {
  run.ending ??= ending;
}
