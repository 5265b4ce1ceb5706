import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { durableJournal, readRun } from "../../src/index.ts";
import { startCluster, until } from "./cluster.js";
import { copyRuns, enqueue, QUEUE_FILES } from "./queue.js";

const RUNS = Number(process.env.POOL_RUNS ?? 40);
const STEPS = ["planner", "coder", "senior-reviewer"];

it(`finishes ${RUNS} runs on three workers, through kills and a restart of the server`, async () => {
  const cluster = await startCluster(QUEUE_FILES);
  onTestFinished(() => cluster.close());
  const user = cluster.clone();
  const ids = enqueue(cluster, user, RUNS);
  const machines = [1, 2, 3].map(() => cluster.clone());
  const workers = await Promise.all(machines.map(({ work }) => work()));
  const callsFile = join(cluster.base, "calls");
  const calls = () => (fs.existsSync(callsFile) ? fs.readFileSync(callsFile, "utf8").trimEnd().split("\n") : []);
  const allCalls = STEPS.length * RUNS;
  const afterCalls = (share) => until(() => calls().length >= share * allCalls, 200_000);

  for (const [index, share] of [0.07, 0.2, 0.33, 0.63, 0.77, 0.87].entries()) {
    if (index === 3) {
      await afterCalls(0.47);
      await cluster.killServer();
      // For longer than a heartbeat may take, so Temporal gives up on calls that are finished meanwhile.
      await setTimeout(7000);
      await cluster.startServer();
    }
    await afterCalls(share);
    await workers[index % 3].stop();
    workers[index % 3] = await machines[index % 3].work();
  }
  await afterCalls(1);
  const list = async () => (await user.planbound(["list", "--json"])).json;
  await until(async () => (await list()).every(({ status }) => status !== "running"), 200_000);

  copyRuns(cluster, user, ids);
  const journal = durableJournal(user.dir);
  onTestFinished(() => journal.close());
  let losses = 0;
  for (const [index, id] of ids.entries()) {
    const run = await readRun(journal, id);
    expect(run.status, run.reason).toBe("succeeded");
    expect(user.git("show", `${run.tree}:a.js`)).toBe(`task-${index}\n`);
    expect(run.steps.map((step) => step.id).join(" ")).toBe(
      "planner coder senior-reviewer writer tester documenter reporter",
    );
    const results = (await journal.read(id)).map(({ event }) => event).filter(({ usage }) => usage);
    for (const step of STEPS) {
      const outcomes = results.filter(({ key }) => key.startsWith(`${step}:`)).map(({ result }) => result.type);
      const lost = outcomes.filter((type) => type === "errored").length;
      const answered = calls().filter((call) => call === `task-${index} ${step}`).length;
      // One reply was taken. Any other call is one that the kernel made again, having been told that its worker was lost.
      expect(outcomes.slice(lost)).toEqual([expect.not.stringMatching("errored")]);
      expect(answered).toBeLessThanOrEqual(1 + lost);
      losses += lost;
    }
  }
  expect(losses).toBeGreaterThan(0);
  console.log(`${losses} calls were cut short, and ${calls().length - allCalls} of those had been answered.`);
});
