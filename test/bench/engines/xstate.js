// XState has no storage of its own, so it takes part only in memory.
import { assign, createActor, createMachine, fromPromise, toPromise } from "xstate";
import { inputFor, outcomeOf, STAGES, triesAgain } from "./stages.js";

const keepOutput = assign(({ event }) => event.output);

const stage = (name, ...ways) => ({
  invoke: {
    src: fromPromise(({ input }) => STAGES[name](input)),
    input: ({ context }) => context,
    onDone: ways.map((way) => ({ ...way, actions: keepOutput })),
  },
});

export function sevenStages() {
  const machine = createMachine({
    context: ({ input }) => input,
    output: ({ context }) => context.report,
    initial: "planner",
    states: {
      planner: stage("planner", { target: "coder" }),
      coder: stage("coder", { target: "reviewer" }),
      reviewer: stage(
        "reviewer",
        { target: "writer", guard: ({ event }) => event.output.approved },
        { target: "coder", guard: ({ context }) => triesAgain(context) },
        { target: "ended" },
      ),
      writer: stage("writer", { target: "tester" }),
      tester: stage("tester", { target: "documenter" }),
      documenter: stage("documenter", { target: "reporter" }),
      reporter: stage("reporter", { target: "ended" }),
      ended: { type: "final" },
    },
  });
  return { run: (task) => toPromise(createActor(machine, { input: inputFor(task) }).start()), outcomeOf, close() {} };
}
