import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { durableJournal, readRun } from "../../src/index.ts";
import { startCluster, until } from "./cluster.js";
import { copyRuns, enqueue, QUEUE_FILES } from "./queue.js";

const RUNS = 100;
const STEPS = ["planner", "coder", "senior-reviewer"];

it("finishes 100 runs on three workers, through kills and a restart of the server", { timeout: 600_000 }, async () => {
  const cluster = await startCluster(QUEUE_FILES);
  onTestFinished(() => cluster.close(), 60_000);
  const user = cluster.clone();
  const ids = enqueue(cluster, user, RUNS);
  const machines = [1, 2, 3].map(() => cluster.clone());
  const workers = await Promise.all(machines.map(({ work }) => work()));
  const callsFile = join(cluster.base, "calls");
  const calls = () => (fs.existsSync(callsFile) ? fs.readFileSync(callsFile, "utf8").trimEnd().split("\n") : []);
  const afterCalls = (count) => until(() => calls().length >= count, 200_000);

  for (const [index, count] of [20, 60, 100, 190, 230, 260].entries()) {
    if (index === 3) {
      await afterCalls(140);
      await cluster.killServer();
      // For longer than a heartbeat may take, so Temporal gives up on calls that are finished meanwhile.
      await setTimeout(7000);
      await cluster.startServer();
    }
    await afterCalls(count);
    await workers[index % 3].stop();
    workers[index % 3] = await machines[index % 3].work();
  }
  await afterCalls(STEPS.length * RUNS);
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
  console.log(
    `${losses} calls were cut short, and ${calls().length - STEPS.length * RUNS} of those had been answered.`,
  );
});
