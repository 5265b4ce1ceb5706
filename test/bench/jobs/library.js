// What only Planbound's library does.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fixture } from "../support/fixture.js";
import { size } from "../support/options.js";
import { timed, warmMedian } from "../support/timing.js";
import { scriptFor, writing } from "../work/task.js";
import { sourceFiles, sourcePaths } from "../work/text.js";
import { growingLinearly, largeAndSmall } from "./sizes.js";

const REVIEWED_PATHS = size(100_000, 100);
const PROJECT_SIZES = { large: 2000, small: 20, smoke: 10 };

/** The rivals' processes read this file too, and must not load Planbound. */
const library = () => import("../../../dist/bundle/index.js");

async function timeReview({ count }) {
  const { reviewBatch } = await library();
  let round = 0;
  // Both sizes see as many paths in all, so that they are equally warm.
  return warmMedian((5 * REVIEWED_PATHS) / count, () => {
    const root = `src${round++}`;
    // Paths come out of a reply's JSON, and so are whole strings rather than pieces that the first reader must join.
    const [paths, batch] = JSON.parse(JSON.stringify([sourcePaths(count - 1, root), sourcePaths(count, root)]));
    return timed(
      () => reviewBatch({ plan: { paths }, batch }),
      ({ findings }) =>
        assert.deepEqual(
          findings.map(({ rule, path }) => [rule, path]),
          [["unplanned-path", batch.at(-1)]],
        ),
    );
  });
}

async function timeReplay({ count }) {
  const { replay } = await library();
  const dir = fixture("recordings", { runs: count });
  const recordings = readdirSync(dir).map((name) => readFileSync(join(dir, name), "utf8"));
  async function replayAll() {
    const statuses = [];
    for (const recording of recordings) statuses.push((await replay(recording)).status);
    return statuses;
  }
  return warmMedian(1, () =>
    timed(replayAll, (statuses) => assert.deepEqual(statuses, Array(count).fill("succeeded"))),
  );
}

/** What the models are asked during a task that rewrites five of a project's files. */
async function recordRequests({ count }) {
  const { memoryWorkspace, runWorkflow, scripted } = await library();
  const { assertSucceeded, passingShell } = await import("../engines/planbound.js");
  const script = scripted(scriptFor(writing(sourceFiles(count, 5, 2048))));
  const requests = [];
  function complete(request, context) {
    requests.push(request);
    return script.complete(request, context);
  }
  const workspace = memoryWorkspace(sourceFiles(0, count, 2048), { shell: passingShell });
  assertSucceeded(await runWorkflow({ task: "Add an option", model: { complete }, workspace }));
  return requests;
}

const bytesOf = ({ messages, schema }) =>
  Buffer.byteLength(messages.map(({ content }) => content).join("") + JSON.stringify(schema));

export const LIBRARY_JOBS = {
  review: {
    ...growingLinearly((count) => `Reviewing ${count} paths`, REVIEWED_PATHS),
    unit: "ms",
    measure: timeReview,
  },
  replay: {
    ...largeAndSmall((count) => `Replaying ${count} recordings`, { large: 1000, small: 10, smoke: 3 }),
    unit: "ms",
    measure: timeReplay,
  },
  "prompt-bytes": {
    ...largeAndSmall((count) => `Prompts and schemas for a task among ${count} files`, PROJECT_SIZES),
    unit: "bytes",
    rounds: 1,
    measure: async (contender) => (await recordRequests(contender)).reduce((sum, asked) => sum + bytesOf(asked), 0),
  },
  "model-calls": {
    ...largeAndSmall((count) => `Model calls for a task among ${count} files`, PROJECT_SIZES),
    unit: "calls",
    rounds: 1,
    measure: async (contender) => (await recordRequests(contender)).length,
  },
};
