import assert from "node:assert/strict";
import { durableJournal, flow, memoryWorkspace, resumeRun, runWorkflow, scripted } from "../../../dist/bundle/index.js";

export const passingShell = () => ({ exitCode: 0, output: "ok\n" });

export const assertSucceeded = ({ status, reason }) => assert.equal(status, "succeeded", reason ?? undefined);

export function sevenStages({ dir, journal = dir && durableJournal(dir) }) {
  return {
    async run({ text, script }) {
      const workspace = memoryWorkspace({}, { shell: passingShell });
      return { workspace, run: await runWorkflow({ task: text, model: scripted(script), workspace, journal }) };
    },
    async outcomeOf({ workspace, run }) {
      assertSucceeded(run);
      return {
        attempts: run.steps.filter(({ id }) => id === "coder").length,
        rejected: run.findings.map(({ path }) => path),
        passed: run.tests === "passed",
        files: await workspace.files(run.tree),
      };
    },
    close: () => journal?.close(),
  };
}

export function longRun({ dir }, steps) {
  let outputs;
  const options = {
    workflow: flow("long", async (f) => {
      outputs = [];
      for (let index = 0; index < steps.count; index++) outputs.push(await f.llm("Go on.", { label: `step-${index}` }));
    }),
    model: {
      complete: async ({ step }) => ({ text: await steps.perform(Number(step.split("-")[1])), finish: "stop" }),
    },
    workspace: memoryWorkspace(),
    journal: durableJournal(dir),
  };
  function outputsOf(run) {
    assertSucceeded(run);
    return outputs;
  }
  return {
    start: () => runWorkflow(options).then(outputsOf),
    resume: () => resumeRun("last", options).then(outputsOf),
    close: () => options.journal.close(),
  };
}
