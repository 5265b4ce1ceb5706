// OpenWorkflow has no store in memory, so it takes part only in the durable jobs.
import { setImmediate } from "node:timers/promises";
import { OpenWorkflow } from "openworkflow";
import { BackendSqlite } from "openworkflow/sqlite";
import { holdSyncLevel, storeIn } from "./sqlite.js";
import { AFTER_APPROVAL, inputFor, outcomeOf, STAGES, triesAgain } from "./stages.js";

async function define(body, { dir, sync }) {
  const backend = BackendSqlite.connect(storeIn(dir));
  const assertLevel = await holdSyncLevel((sql) => backend.db.prepare(sql).get(), sync);
  const client = new OpenWorkflow({ backend });
  const workflow = client.defineWorkflow({ name: "bench" }, body);
  return {
    // Its own worker and `result()` sleep between polls, for up to a second. Here nothing sleeps, so only work is timed.
    async run(input) {
      const workflowRunId = (await workflow.run(input)).workflowRun.id;
      await client.newWorker().tick();
      for (;;) {
        await setImmediate();
        const { status, output, error } = await backend.getWorkflowRun({ workflowRunId });
        if (error) throw new Error(error.message);
        if (status === "completed") return output;
      }
    },
    close: () => assertLevel().then(() => backend.stop()),
  };
}

export async function sevenStages(options) {
  const { run, close } = await define(async ({ input, step }) => {
    const state = { ...input };
    async function perform(names) {
      for (const name of names) Object.assign(state, await step.run({ name }, () => STAGES[name](state)));
    }
    await perform(["planner"]);
    do await perform(["coder", "reviewer"]);
    while (triesAgain(state));
    if (state.approved) await perform(AFTER_APPROVAL);
    return state.report;
  }, options);
  return { run: (task) => run(inputFor(task)), outcomeOf, close };
}

export async function longRun(options, steps) {
  // Returning them would store them a second time.
  const outputs = [];
  const { run, close } = await define(async ({ step }) => {
    for (let index = 0; index < steps.count; index++) {
      outputs.push(await step.run({ name: `step-${index}` }, () => steps.perform(index)));
    }
  }, options);
  return { start: () => run().then(() => outputs), close };
}
