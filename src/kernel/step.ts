import { freeze } from "immer";
import { match } from "ts-pattern";
import { continueAttempt, stepIdOfKey } from "./attempt.ts";
import { NOTHING_SPENT, withUsage } from "./budget.ts";
import { addSteps } from "./graph.ts";
import { interrupt, passTime, resume } from "./interruption.ts";
import { schedule } from "./schedule.ts";
import { EMPTY_TABLE, lookUp } from "./table.ts";
import { stateAfter, type Turn } from "./turn.ts";
import type { Decision, Effect, Protocol, Reducer, RunEvent, RunState, StepState, Transition } from "./types.ts";

/** The state before a run's first event. Its `work` arrives with that event. */
export const initialState: RunState<never> = freeze(
  {
    status: "new",
    ending: null,
    work: null as never,
    steps: EMPTY_TABLE,
    queues: {},
    running: [],
    waiting: [],
    delegating: [],
    interrupted: [],
    resumptions: 0,
    unfinished: 0,
    closing: false,
    budget: {},
    spent: NOTHING_SPENT,
  },
  true,
);

export const isLive = (status: RunState<Protocol>["status"]) => status === "running" || status === "waiting";

/** Whether the run would accept a result under this key. */
export const isOpenKey = (state: RunState<Protocol>, key: string) =>
  lookUp(state.steps, stepIdOfKey(key))?.openKeys.includes(key) === true;

export const isResumable = ({ status, ending }: RunState<Protocol>) => isLive(status) || ending?.resumable === true;

/**
 * Builds the pure heart of a run from its stages. The function returned is total: it uses no clock, randomness or I/O,
 * and answers a stale, repeated or untimely event with the very same state and nothing to do.
 */
export function createStep<P extends Protocol>(stages: Readonly<Record<string, Reducer<P>>>) {
  // The kernel only ever hands a stage values that came from its own family, so it can forget which family that is.
  const reducers = new Map(Object.entries(stages)) as unknown as Turn["reducers"];

  return (state: RunState<P>, event: RunEvent<P>): Transition<P> => {
    const effects: Effect<P>[] = [];
    const decisions: Decision[] = [];
    if (!isTimely(state, event)) return { state, effects, decisions };
    const turn: Turn = { run: { ...state }, edited: new Map(), reducers, nowMs: event.atMs, effects, decisions };
    absorb(turn, event);
    schedule(turn);
    return { state: stateAfter(state, turn) as RunState<P>, effects, decisions };
  };
}

const isTimely = (state: RunState<Protocol>, event: RunEvent<Protocol>): boolean =>
  match(event)
    .with({ type: "result-arrived" }, ({ key }) => isOpenKey(state, key))
    .with({ type: "run-started" }, () => state.status === "new")
    .with(
      { type: "time-passed" },
      ({ atMs }) =>
        !state.closing && state.running.some((id) => (lookUp(state.steps, id) as StepState).runningSinceMs < atMs),
    )
    .with({ type: "run-resumed" }, ({ count }) => isResumable(state) && count === state.resumptions + 1)
    .with({ type: "run-canceled" }, { type: "run-refused" }, () => isLive(state.status) && !state.closing)
    .exhaustive();

function absorb(turn: Turn, event: RunEvent<Protocol>): void {
  const { run } = turn;
  match(event)
    .with({ type: "result-arrived" }, ({ key, result, usage }) => {
      if (usage) run.spent = withUsage(run.spent, usage);
      continueAttempt(turn, key, result);
    })
    .with({ type: "run-started" }, ({ work, budget, steps }) => {
      run.work = work;
      run.budget = budget;
      addSteps(turn, steps);
    })
    .with({ type: "time-passed" }, () => passTime(turn))
    .with({ type: "run-resumed" }, ({ budget }) => resume(turn, budget))
    .with({ type: "run-canceled" }, ({ reason }) => interrupt(turn, { status: "canceled", reason, resumable: true }))
    .with({ type: "run-refused" }, ({ reason }) => interrupt(turn, { status: "failed", reason }))
    .exhaustive();
}
