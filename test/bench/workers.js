// node test/bench/workers.js [RUNS] [SLOTS], after test/real/install-temporal.sh and a build.
// Times one worker and four on the same queue, and then how long a killed worker's call waits for another.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { durableJournal, readRun } from "../../dist/bundle/index.js";
import { startCluster, until } from "../real/cluster.js";
import { copyRuns, enqueue, QUEUE_FILES } from "../real/queue.js";

const [runs = 40, slots = 1] = process.argv.slice(2).map(Number);

async function inCluster(files, work) {
  const cluster = await startCluster(files);
  const noted = (name) => {
    const file = join(cluster.base, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8").trimEnd().split("\n") : [];
  };
  return work(cluster, noted).finally(cluster.close);
}

/** From starting the workers at a full queue, until its last run has ended. */
const drain = (count) =>
  inCluster(QUEUE_FILES, async (cluster, noted) => {
    const user = cluster.clone();
    const ids = enqueue(cluster, user, runs);
    const machines = Array.from({ length: count }, () => cluster.clone());
    const startMs = Date.now();
    await Promise.all(machines.map(({ work }) => work(["--slots", `${slots}`])));
    await until(() => noted("calls").length >= 3 * runs, 3_600_000);
    await until(async () => !(await user.planbound(["list"])).stdout.includes("running"));
    copyRuns(cluster, user, ids);
    const journal = durableJournal(user.dir);
    const results = await Promise.all(ids.map((id) => readRun(journal, id)));
    await journal.close();
    for (const [index, { tree }] of results.entries())
      assert.equal(user.git("show", `${tree}:a.js`), `task-${index}\n`);
    assert.equal(noted("calls").length, 3 * runs);
    return (Math.max(...results.map(({ endedAtMs }) => endedAtMs)) - startMs) / 1000;
  });

const takeOver = () =>
  inCluster(
    { ...QUEUE_FILES, "agent.sh": '#!/bin/sh\necho called >>"$SHARED/calls"; sleep 600' },
    async (cluster, noted) => {
      const first = await cluster.clone().work();
      enqueue(cluster, cluster.clone(), 1);
      await until(() => noted("calls").length === 1);
      await cluster.clone().work();
      await setTimeout(Math.random() * 1000);
      const startMs = Date.now();
      await first.stop();
      await until(() => noted("calls").length === 2);
      return (Date.now() - startMs) / 1000;
    },
  );

const [one, four] = [await drain(1), await drain(4)];
console.log(
  `${runs} runs, ${slots} at once on each worker: one worker ${one} s, four ${four} s, ratio ${(one / four).toFixed(2)}`,
);
console.log(
  `A killed worker's call is made again after ${[await takeOver(), await takeOver(), await takeOver()].join(", ")} s`,
);
