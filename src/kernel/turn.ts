import type { Draft } from "immer";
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

/** For ids that the kernel itself has listed, which are always known. */
export const stepOf = ({ run }: Turn, id: string) => lookUp(run.steps, id) as Draft<StepState>;

/** No further step starts, except those that always run. The first cause is the one reported. */
export function stopRun({ run }: Turn, ending: Ending): void {
  run.ending ??= ending;
}
