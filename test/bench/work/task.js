import assert from "node:assert/strict";
import { sourceFiles } from "./text.js";

const STRAY = "src/unplanned.js";
const SUMMARY = "Add an option";

/** The replies of a Planner and a Coder that agree on these changes. */
export const scriptFor = (changes) => ({
  planner: [JSON.stringify({ summary: SUMMARY, paths: changes.map(({ path }) => path) })],
  coder: [JSON.stringify({ summary: SUMMARY, changes })],
});

export const writing = (files) => Object.entries(files).map(([path, content]) => ({ path, content }));

/** The seven-stage job: five new files of 2 KB. A Coder that strays first proposes one path more than was planned. */
export function makeTask(seed, { strays = false } = {}) {
  const files = sourceFiles(seed, 5, 2048);
  const script = scriptFor(writing(files));
  if (strays) script.coder.unshift(...scriptFor(writing({ ...files, [STRAY]: "export {};\n" })).coder);
  const expected = { attempts: strays ? 2 : 1, rejected: strays ? [STRAY] : [], passed: true, files };
  return { id: `run-${seed}`, text: SUMMARY, script, expected };
}

/** Runs the tasks with `lanes` of them in flight, and gives the milliseconds that took, without the checks. */
export async function runTasks(engine, tasks, lanes = 1) {
  const results = [];
  const waiting = tasks.entries();
  async function lane() {
    for (const [index, task] of waiting) results[index] = await engine.run(task);
  }
  const start = performance.now();
  await Promise.all(Array.from({ length: lanes }, lane));
  const elapsedMs = performance.now() - start;
  for (const [index, { expected }] of tasks.entries()) {
    assert.deepEqual(await engine.outcomeOf(results[index]), expected);
  }
  return elapsedMs;
}

let nextSeed = 0;

/** Tasks that this process has not made before. Every process makes the same ones, in the same order. */
export const freshTasks = (count, options) => Array.from({ length: count }, () => makeTask(nextSeed++, options));
