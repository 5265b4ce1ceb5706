// node test/bench/workers.js [RUNS] [SLOTS], after test/real/install-temporal.sh and a build.
// Times one worker and four on the same queue, and then how long a killed worker's call waits for another.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { durableJournal, readRun } from "../../dist/bundle/index.js";
import { startCluster, until } from "../real/cluster.js";
import { APPROVAL, copyRuns, enqueue, PLAN, QUEUE_FILES } from "../real/queue.js";

const [runs = 40, slots = 1] = process.argv.slice(2).map(Number);

/** `work` gets a cluster whose model takes `delayMs` over each reply, and the calls that it has had. */
async function withModel(delayMs, work) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const [task] = (await text(request)).match(/task-\d+/);
    const replies = [PLAN, { summary: "Change", changes: [{ path: "a.js", content: `${task}\n` }] }, APPROVAL];
    const content = JSON.stringify(replies[calls.filter((call) => call.task === task).length]);
    calls.push({ task, atMs: Date.now() });
    await setTimeout(delayMs, null, { ref: false });
    const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ choices }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const slow = { provider: "openai-compatible", model: "m", baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
  const cluster = await startCluster({
    "a.js": "1\n",
    "planbound.yaml": { ...QUEUE_FILES["planbound.yaml"], agents: { slow } },
  });
  return work(cluster, calls).finally(() => cluster.close().then(() => server.close()));
}

/** Seconds until the last run of a full queue has ended: from the first call, and from starting the workers. */
const drain = (count) =>
  withModel(1000, async (cluster, calls) => {
    const user = cluster.clone();
    const ids = enqueue(cluster, user, runs);
    const machines = Array.from({ length: count }, () => cluster.clone());
    const startMs = Date.now();
    await Promise.all(machines.map(({ work }) => work(["--slots", `${slots}`])));
    await until(() => calls.length >= 3 * runs, 3_600_000);
    await until(() => cluster.temporal("workflow", "count", "-q", "ExecutionStatus='Running'").includes("Total: 0"));
    copyRuns(cluster, user, ids);
    const journal = durableJournal(user.dir);
    const results = await Promise.all(ids.map((id) => readRun(journal, id)));
    await journal.close();
    for (const [index, { tree }] of results.entries())
      assert.equal(user.git("show", `${tree}:a.js`), `task-${index}\n`);
    assert.equal(calls.length, 3 * runs);
    const endMs = Math.max(...results.map(({ endedAtMs }) => endedAtMs));
    return { "the first call": (endMs - calls[0].atMs) / 1000, "starting the workers": (endMs - startMs) / 1000 };
  });

const takeOver = () =>
  withModel(600_000, async (cluster, calls) => {
    const first = await cluster.clone().work();
    enqueue(cluster, cluster.clone(), 1);
    await until(() => calls.length === 1);
    await cluster.clone().work();
    const startMs = Date.now();
    await first.stop();
    await until(() => calls.length === 2);
    return (calls[1].atMs - startMs) / 1000;
  });

const [one, four] = [await drain(1), await drain(4)];
console.log(`${runs} runs, with ${slots} at once on each worker`);
for (const start of Object.keys(one))
  console.log(
    `From ${start}: one worker ${one[start]} s, four ${four[start]} s, ratio ${(one[start] / four[start]).toFixed(2)}`,
  );
console.log(`A killed worker's call is made again after ${await takeOver()} s`);
