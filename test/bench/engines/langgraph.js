import { Annotation, DeltaChannel, END, START, StateGraph } from "@langchain/langgraph";
import { holdSyncLevel, storeIn } from "./sqlite.js";
import { inputFor, outcomeOf, STAGES, triesAgain } from "./stages.js";

const KEYS = ["id", "plan", "proposal", "attempts", "approved", "rejected", "written", "passed", "docs", "report"];

/** In memory it runs with no checkpointer at all, which is its fastest way. */
async function compile(graph, { dir }) {
  if (!dir) {
    const compiled = graph.compile();
    return { invoke: (input) => compiled.invoke(input), close() {} };
  }
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  const checkpointer = SqliteSaver.fromConnString(storeIn(dir));
  const { db } = checkpointer;
  const assertLevel = await holdSyncLevel((sql) => db.pragma(sql.replace("PRAGMA ", ""))[0]);
  const compiled = graph.compile({ checkpointer });
  return {
    // By default it would start a step before the last one is stored.
    invoke: (input, thread_id, options) =>
      compiled.invoke(input, { configurable: { thread_id }, durability: "sync", ...options }),
    close: () => assertLevel().then(() => db.close()),
  };
}

export async function sevenStages(options) {
  const afterReview = (state) => (state.approved ? "writer" : triesAgain(state) ? "coder" : END);
  const graph = new StateGraph(Annotation.Root(Object.fromEntries(KEYS.map((key) => [key, Annotation()]))))
    .addNode(STAGES)
    .addEdge(START, "planner")
    .addEdge("planner", "coder")
    .addEdge("coder", "reviewer")
    .addConditionalEdges("reviewer", afterReview, ["writer", "coder", END])
    .addEdge("writer", "tester")
    .addEdge("tester", "documenter")
    .addEdge("documenter", "reporter")
    .addEdge("reporter", END);
  const { invoke, close } = await compile(graph, options);
  return { run: async (task) => (await invoke(inputFor(task), task.id)).report, outcomeOf, close };
}

export async function longRun(options, steps) {
  // An ordinary channel would store every earlier output again at each step, which comes to gigabytes.
  const outputs = new DeltaChannel((held, writes) => held.concat(...writes), { initialValueFactory: () => [] });
  const graph = new StateGraph(Annotation.Root({ count: Annotation(), outputs }))
    .addNode("step", async (state) => ({ outputs: [await steps.perform(state.outputs.length)] }))
    .addEdge(START, "step")
    .addConditionalEdges("step", (state) => (state.outputs.length < state.count ? "step" : END), ["step", END]);
  const { invoke, close } = await compile(graph, options);
  const finish = async (input) => (await invoke(input, "long", { recursionLimit: 2 * steps.count })).outputs;
  return { start: () => finish({ count: steps.count }), resume: () => finish(null), close };
}
