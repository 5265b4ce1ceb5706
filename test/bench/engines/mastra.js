import assert from "node:assert/strict";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";
import { holdSyncLevel, storeIn } from "./sqlite.js";
import { AFTER_APPROVAL, inputFor, outcomeOf, STAGES, triesAgain } from "./stages.js";

const POOLED_CONNECTIONS = 20;

/** Its experimental second storage format writes only what has changed. */
const optionsFor = (dir) => (dir ? { storageVersion: 2 } : {});

async function attachStore(workflow, { dir }) {
  const [{ Mastra }, { LibSQLStore }] = await Promise.all([import("@mastra/core/mastra"), import("@mastra/libsql")]);
  const storage = new LibSQLStore({ id: "bench", url: `file:${storeIn(dir)}` });
  await storage.init();
  const query = async (sql) => (await storage.client.execute(sql)).rows[0];
  // The level belongs to a connection, and only queries made at the same moment reach all those of the pool.
  const assertions = await Promise.all(Array.from({ length: POOLED_CONNECTIONS }, () => holdSyncLevel(query)));
  new Mastra({ workflows: { workflow }, storage, logger: false });
  return {
    query,
    async close() {
      await Promise.all(assertions.map((assertLevel) => assertLevel()));
      await storage.close();
    },
  };
}

function resultOf({ status, error, result }) {
  assert.equal(status, "success", error?.message);
  return result;
}

/** The stages check the replies themselves, so a deep schema would do that twice. */
const State = z.looseObject({ id: z.string() });
const schemas = { inputSchema: State, outputSchema: State };

const stage = (id) =>
  createStep({
    id,
    ...schemas,
    async execute({ inputData }) {
      const state = { ...inputData, ...(await STAGES[id](inputData)) };
      if (id !== "writer") return state;
      // Mastra stores each step's input and output, so what no later stage reads is not handed on.
      const { plan: _plan, proposal: _proposal, ...needed } = state;
      return needed;
    },
  });

/** A loop takes a nested workflow, which is costly. Without one it is at its fastest, but cannot try again. */
export async function sevenStages({ dir, loops = false }) {
  const begin = (id) => createWorkflow({ id, ...schemas, options: optionsFor(dir) });
  const chain = (start, names) => names.reduce((workflow, name) => workflow.then(stage(name)), start);
  const propose = (start) => chain(start, ["coder", "reviewer"]);
  const planned = chain(begin("seven-stages"), ["planner"]);
  const reviewed = loops
    ? planned.dowhile(propose(begin("propose")).commit(), async ({ inputData }) => triesAgain(inputData))
    : propose(planned);
  const workflow = chain(reviewed, AFTER_APPROVAL).commit();
  const store = dir && (await attachStore(workflow, { dir }));
  return {
    async run(task) {
      const run = await workflow.createRun({ runId: task.id });
      return resultOf(await run.start({ inputData: inputFor(task) })).report;
    },
    outcomeOf,
    close: () => store?.close(),
  };
}

/** Mapping a list is far faster than a loop that adds to the state, though the steps must be known beforehand. */
export async function longRun(options, steps) {
  const [inputSchema, outputSchema] = [z.number(), z.string()];
  const step = createStep({ id: "step", inputSchema, outputSchema, execute: (got) => steps.perform(got.inputData) });
  const lists = { inputSchema: inputSchema.array(), outputSchema: outputSchema.array() };
  const workflow = createWorkflow({ id: "long", ...lists, options: optionsFor(options.dir) })
    .foreach(step)
    .commit();
  const { query, close } = await attachStore(workflow, options);
  const createRun = () => workflow.createRun({ runId: "long" });
  return {
    start: async () => resultOf(await (await createRun()).start({ inputData: [...Array(steps.count).keys()] })),
    async resume() {
      // Waiting for the dead process's lease to end would time a setting, and not the engine.
      await query("UPDATE mastra_workflow_run_owners SET leaseExpiresAt = 0");
      return resultOf(await (await createRun()).restart());
    },
    close,
  };
}
