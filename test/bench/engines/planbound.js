import assert from "node:assert/strict";
import { durableJournal, flow, memoryWorkspace, resumeRun, runWorkflow, scripted } from "../../../dist/bundle/index.js";

export const passingShell = () => ({ exitCode: 0, output: "ok\n" });

export const assertSucceeded = ({ status, reason }) => assert.equal(status, "succeeded", reason ?? undefined);

/** A real adapter reads its request, which a script never does. */
const reading = ({ complete }) => ({
  complete: (request, options) => assert(request.messages.length > 0 && request.schema) ?? complete(request, options),
});

export function sevenStages({ readsPrompts, dir, journal = dir && durableJournal(dir) }) {
  return {
    async run({ text, script }) {
      const workspace = memoryWorkspace({}, { shell: passingShell });
      const model = readsPrompts ? reading(scripted(script)) : scripted(script);
      return { workspace, run: await runWorkflow({ task: text, model, workspace, journal }) };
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

/** The same chain, declared ahead. JSON is YAML too. */
function declared(count) {
  const stepAt = (_, index) => ({
    id: `step-${index}`,
    type: "llm",
    prompt: "Go on.",
    dependsOn: index ? [`step-${index - 1}`] : [],
  });
  return {
    file: "long.json",
    text: JSON.stringify({ version: "0.1.0", steps: Array.from({ length: count }, stepAt) }),
  };
}

export function longRun({ dir, isDeclared }, steps) {
  let outputs;
  const body = flow("long", async (f) => {
    outputs = [];
    for (let index = 0; index < steps.count; index++) outputs.push(await f.llm("Go on.", { label: `step-${index}` }));
  });
  const options = {
    workflow: isDeclared ? declared(steps.count) : body,
    model: {
      complete: async ({ step }) => ({ text: await steps.perform(Number(step.split("-")[1])), finish: "stop" }),
    },
    workspace: memoryWorkspace(),
    journal: durableJournal(dir),
  };
  function outputsOf(run) {
    assertSucceeded(run);
    return outputs ?? run.steps.slice(0, -1).map(({ output }) => output);
  }
  return {
    start: () => runWorkflow(options).then(outputsOf),
    resume: () => resumeRun("last", options).then(outputsOf),
    close: () => options.journal.close(),
  };
}
