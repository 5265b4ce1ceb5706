// Planbound's library beside the rival engines.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { loadEngine } from "../engines/load.js";
import { fixture } from "../support/fixture.js";
import { temporaryFolder } from "../support/folders.js";
import { size } from "../support/options.js";
import { bareEnvironment, benchPath, NO_TELEMETRY, node } from "../support/programs.js";
import { unusedSeed } from "../support/project.js";
import { storedBytes } from "../support/stored.js";
import { timed, warmMedian } from "../support/timing.js";
import { makeSteps } from "../work/steps.js";
import { freshTasks, makeTask, runTasks } from "../work/task.js";
import { counted, growingLinearly } from "./sizes.js";

const XSTATE = { XState: { rival: "xstate" } };
const MASTRA = { Mastra: { rival: "mastra" } };
const LANGGRAPH = { "LangGraph.js": { rival: "langgraph" } };
const OPENWORKFLOW = { OpenWorkflow: { rival: "openworkflow" } };
const DURABLE = { Planbound: {}, ...OPENWORKFLOW, ...LANGGRAPH };

const AT_ONCE = size(100, 4);
const STEPS = size(5000, 10);
const MOST_OPENWORKFLOW_STEPS = size(999, 10);
const WARM_UP_STEPS = size(200, 2);

async function withSevenStages(contender, dir, work) {
  const engine = await (await loadEngine(contender)).sevenStages({ ...contender, dir });
  const result = await work(engine);
  await engine.close();
  return result;
}

/** The tasks are made in batches while the clock stands still, since making one can take as long as running it. */
async function rateOver(durationMs, engine, { lanes = 1, strays = false }) {
  const batch = Math.max(size(25, 2), 2 * lanes);
  let [runs, elapsedMs] = [0, 0];
  do {
    elapsedMs += await runTasks(engine, freshTasks(batch, { strays }), lanes);
    runs += batch;
  } while (elapsedMs < size(durationMs, 0));
  return (1000 * runs) / elapsedMs;
}

const runsPerSecond =
  ({ isDurable = false, ...load }) =>
  (contender) =>
    withSevenStages(contender, isDurable ? temporaryFolder() : undefined, async (engine) => {
      // In memory the compiler decides the pace, and every engine is still gaining after a second.
      await rateOver(isDurable ? 1000 : 3000, engine, load);
      return rateOver(1000, engine, load);
    });

async function storedKilobytes(contender) {
  async function bytesAfter(runs) {
    const dir = temporaryFolder();
    await withSevenStages(contender, dir, (engine) => runTasks(engine, freshTasks(runs)));
    return storedBytes(dir);
  }
  // The first run also pays for the empty tables.
  const runs = size(100, 3);
  return ((await bytesAfter(1 + runs)) - (await bytesAfter(1))) / runs / 1024;
}

const peakMegabytes = (contender) =>
  withSevenStages(contender, temporaryFolder(), async (engine) => {
    await runTasks(engine, freshTasks(AT_ONCE), AT_ONCE);
    return process.resourceUsage().maxRSS / 1024;
  });

/** From opening the store until the run has ended. */
async function timeSteps(contender, { count, dir = temporaryFolder(), resumes = false }) {
  const { longRun } = await loadEngine(contender);
  const steps = makeSteps(count);
  let engine;
  const elapsedMs = await timed(
    async () => {
      engine = await longRun({ ...contender, dir }, steps);
      return resumes ? engine.resume() : engine.start();
    },
    (outputs) => steps.check(outputs, resumes ? (contender.repeats ?? 1) : count),
  );
  await engine.close();
  return elapsedMs;
}

async function timeLongRun(contender, count) {
  await timeSteps(contender, { count: WARM_UP_STEPS });
  return timeSteps(contender, { count });
}

/** It has no warm-up, because whatever resumes a killed run is a new process. */
function timeResume(contender) {
  const dir = temporaryFolder();
  cpSync(fixture("killedRun", { count: STEPS, ...contender }, { endsBy: "SIGKILL" }), dir, { recursive: true });
  return timeSteps(contender, { count: STEPS, dir, resumes: true });
}

function timeFirstResult(contender) {
  const env = { ...bareEnvironment(temporaryFolder()), ...NO_TELEMETRY };
  return warmMedian(3, () => {
    const seed = unusedSeed();
    return timed(
      () => node([benchPath("first-result.js"), JSON.stringify({ ...contender, seed })], { env }),
      (output) => assert.deepEqual(JSON.parse(output), makeTask(seed).expected),
    );
  });
}

export const ENGINE_JOBS = {
  memory: {
    title: "Seven stages in memory",
    unit: "runs/s",
    contenders: { Planbound: {}, "Rendering prompts": { readsPrompts: true }, ...MASTRA, ...LANGGRAPH, ...XSTATE },
    targets: [
      { atLeast: 2, of: ["Mastra"] },
      { atLeast: 15, of: ["LangGraph.js"] },
    ],
    measure: runsPerSecond({}),
  },
  "memory-retry": {
    title: "Seven stages in memory, with one batch rejected",
    unit: "runs/s",
    rounds: 1,
    contenders: { Planbound: {}, Mastra: { rival: "mastra", loops: true }, ...LANGGRAPH, ...XSTATE },
    measure: runsPerSecond({ strays: true }),
  },
  durable: {
    title: "Durable, one run at a time",
    unit: "runs/s",
    contenders: { ...DURABLE, ...MASTRA },
    targets: [
      { atLeast: 2, of: ["OpenWorkflow"] },
      { atLeast: 3, of: ["LangGraph.js"] },
    ],
    measure: runsPerSecond({ isDurable: true }),
  },
  "durable-at-once": {
    title: `Durable, ${AT_ONCE} runs at once`,
    unit: "runs/s",
    contenders: DURABLE,
    targets: [{ atLeast: 10, of: ["OpenWorkflow", "LangGraph.js"] }],
    measure: runsPerSecond({ isDurable: true, lanes: AT_ONCE }),
  },
  stored: {
    title: "Stored for each run",
    unit: "KB",
    rounds: 1,
    contenders: { ...DURABLE, ...MASTRA },
    targets: [
      { atMost: 1, of: ["OpenWorkflow"] },
      { atMost: 1 / 5, of: ["LangGraph.js"] },
    ],
    measure: storedKilobytes,
  },
  "peak-memory": {
    title: `Peak memory, ${AT_ONCE} durable runs at once`,
    unit: "MB",
    contenders: DURABLE,
    targets: [{ atMost: 1 / 2, of: ["LangGraph.js"] }],
    measure: peakMegabytes,
  },
  steps: {
    title: `${counted(STEPS)} durable steps of 1 KB`,
    unit: "ms",
    contenders: { Planbound: {}, "As YAML": { isDeclared: true }, ...LANGGRAPH, ...MASTRA },
    targets: [{ atMost: 1 / 4, of: ["LangGraph.js", "Mastra"] }],
    measure: (contender) => timeLongRun(contender, STEPS),
  },
  "steps-few": {
    title: `${MOST_OPENWORKFLOW_STEPS} durable steps, within OpenWorkflow's limit`,
    unit: "ms",
    contenders: { Planbound: {}, ...OPENWORKFLOW },
    measure: (contender) => timeLongRun(contender, MOST_OPENWORKFLOW_STEPS),
  },
  "steps-many": {
    ...growingLinearly((count) => `${count} durable steps`, 10 * STEPS),
    unit: "ms",
    rounds: 1,
    measure: ({ count }) => timeLongRun({}, count),
  },
  resume: {
    title: `Resuming a run killed in step ${counted(STEPS)}`,
    unit: "ms",
    // Mastra also repeats the step before the one that was cut short.
    contenders: { Planbound: {}, ...LANGGRAPH, Mastra: { rival: "mastra", repeats: 2 } },
    targets: [{ atMost: 1 / 2, of: ["LangGraph.js", "Mastra"] }],
    measure: timeResume,
  },
  "first-result": {
    title: "Process start to first result",
    unit: "ms",
    contenders: { Planbound: {}, ...LANGGRAPH, ...MASTRA, ...XSTATE },
    targets: [{ atMost: 1 / 5, of: ["LangGraph.js"] }],
    measure: timeFirstResult,
  },
};
