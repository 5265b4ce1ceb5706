import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { startMock } from "../support/mock-server.ts";
import { plan, proposal, put, review } from "../support/runs.ts";
import { startCluster, until } from "./cluster.js";

const SCRIPT = { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] };

/** It notes each call and its own home, and as the Coder waits for a file. */
const AGENT = `#!/bin/sh
echo "$PLANBOUND_STEP $HOME $TEMPORAL_NAMESPACE" >>"$SHARED/$1.calls"
case $PLANBOUND_STEP in
planner) echo '${JSON.stringify(plan(["a.js"]))}';;
coder) echo $$ >"$SHARED/$1.pid"; until [ -f "$SHARED/$1.go" ]; do sleep 0.1; done; echo 2 >a.js; echo Done;;
*) echo '${JSON.stringify(review())}';;
esac`;

const cluster = await startCluster({
  "a.js": "1\n",
  "agent.sh": AGENT,
  "script.json": SCRIPT,
  ".gitignore": "ignored*\n",
});
const machine = cluster.clone();
const resident = await machine.work([], { TEMPORAL_NAMESPACE: "default" });
afterAll(() => cluster.close());

const THERE = ["--temporal", cluster.address];
const SCRIPTED = ["run", "Raise a.js", "--script", "script.json", "--test", "cat a.js", ...THERE];
const shared = (name) => join(cluster.base, name);
const callsOf = (name) =>
  fs
    .readFileSync(shared(`${name}.calls`), "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => line.trim());
const historyOf = (id) => {
  const history = cluster.temporal("workflow", "show", "-w", `planbound-${id}`, "-o", "json");
  return history.replace(/"data": "([^"]*)"/g, (_, data) => Buffer.from(data, "base64").toString());
};

async function worker(...args) {
  const running = await cluster.clone().work(...args);
  onTestFinished(() => running.stop());
  return running;
}

/** A user whose agent is held up as the Coder, until `go`. */
function withAgent(name, config = {}) {
  const user = cluster.clone();
  const agents = { mine: { command: "./agent.sh", args: [name] }, ...config.agents };
  user.write({
    "planbound.yaml": { temporal: cluster.address, defaultAgent: "mine", sandbox: false, ...config, agents },
  });
  const go = () => fs.writeFileSync(shared(`${name}.go`), "");
  onTestFinished(go);
  const coder = () =>
    until(() => fs.existsSync(shared(`${name}.pid`)) && Number(fs.readFileSync(shared(`${name}.pid`), "utf8")));
  const detach = async (...args) =>
    (await user.planbound(["run", "Raise a.js", "--detach", "--json", ...args])).json.id;
  const ended = (id) =>
    until(async () => {
      const { json } = await user.planbound(["status", id, "--json"]);
      return json.status !== "running" && json;
    });
  return { ...user, go, coder, detach, ended };
}

const isAlive = (pid) => fs.existsSync(`/proc/${pid}`);

it("lets anyone list, read, replay and apply a run, from a clone that never saw it", async () => {
  const [author, other] = [cluster.clone(), cluster.clone()];
  const { json: run } = await author.planbound([...SCRIPTED, "--json"]);
  expect(author.git("status", "--porcelain")).toBe("");
  const listed = await until(async () => {
    const { json } = await other.planbound(["list", ...THERE, "--json"]);
    return json.find(({ id, status }) => id === run.id && status !== "running");
  });
  expect(listed).toMatchObject({ status: "succeeded", task: "Raise a.js" });
  expect((await other.planbound(["status", run.id.slice(0, 6), ...THERE, "--json"])).json).toEqual(run);

  const { stdout: recording } = await other.planbound(["export", run.id, ...THERE]);
  other.write({ "../run.jsonl": recording });
  expect((await other.planbound(["replay", "../run.jsonl", "--json"])).json).toMatchObject({ tree: run.tree });
  other.git("gc", "-q", "--prune=now");
  expect((await other.planbound(["report", "last"])).stdout).toContain("**succeeded**");
  expect((await other.planbound(["apply", "last", "--json"])).json).toMatchObject({ written: ["a.js"], tested: true });
  expect(other.read("a.js")).toBe("2\n");
  const kept = other.git("ls-remote", "origin", `refs/planbound/${run.id}/*`).match(/(?<=\/)[a-z]+(?=-)/g);
  expect(kept).toEqual(["kit", "ledger"]);
});

it("finds a run on the remote once Temporal has forgotten it, and forks it locally", async () => {
  const { json: run } = await cluster.clone().planbound([...SCRIPTED, "--json"]);
  cluster.temporal("workflow", "delete", "-w", `planbound-${run.id}`);
  await until(() => !cluster.temporal("workflow", "list").includes(run.id));
  const user = cluster.clone();
  expect((await user.planbound(["status", run.id, ...THERE, "--json"])).json).toEqual(run);
  const { json: fork } = await user.planbound(["fork", run.id, "--from", "coder", "--json"]);
  expect([fork.status, fork.tree, fork.temporal]).toEqual(["succeeded", run.tree, undefined]);
});

it("shares the one repository where no remote is named", async () => {
  const [user, alone] = [cluster.clone(), { PLANBOUND_REMOTE: "" }];
  const running = await user.work(["--task-queue", "alone"], alone);
  onTestFinished(() => running.stop());
  const { json: run } = await user.planbound([...SCRIPTED, "--task-queue", "alone", "--apply", "--json"], alone);
  expect([run.status, user.read("a.js")]).toEqual(["succeeded", "2\n"]);
  expect(user.git("ls-remote", "origin")).not.toContain(run.id);
});

it("cancels a run, ends its agent, and resumes it without repeating a finished step", async () => {
  const user = withAgent("cancel");
  const id = await user.detach();
  const pid = await user.coder();
  expect((await user.planbound(["resume", id])).stderr).toContain("is going on in Temporal");
  expect((await user.planbound(["cancel", id, "--no-temporal"])).stderr).toContain("is on Temporal");
  expect((await user.planbound(["cancel", id, "--json"])).json).toMatchObject({ status: "canceled", resumable: true });
  await until(() => !isAlive(pid));
  user.go();
  expect((await user.planbound(["resume", id, "--json"])).json).toMatchObject({ id, status: "succeeded" });
  // The agent is not told how to reach Temporal.
  expect(callsOf("cancel")).toEqual(
    ["planner", "coder", "coder", "senior-reviewer"].map((step) => `${step} ${machine.home}`),
  );
});

it("cancels at Ctrl-C, and when Temporal is asked to", async () => {
  const [first, second] = [withAgent("interrupt"), withAgent("native")];
  const [following, id] = [first.launch(["run", "Raise a.js"]), await second.detach()];
  await Promise.all([first.coder(), second.coder()]);
  await following.stop("SIGINT");
  cluster.temporal("workflow", "cancel", "-w", `planbound-${id}`);
  expect(await first.ended("last")).toMatchObject({ status: "canceled", resumable: true });
  expect(await second.ended(id)).toMatchObject({ status: "canceled", reason: "The run was canceled in Temporal." });
});

it("shows a run whose workflow was terminated as killed, and resumes it", async () => {
  const user = withAgent("terminate");
  const id = await user.detach();
  await user.coder();
  await until(async () => (await user.planbound(["status", id])).stdout.includes("✓ planner"));
  cluster.temporal("workflow", "terminate", "-w", `planbound-${id}`);
  expect((await user.planbound(["status", id, "--json"])).json).toMatchObject({ status: "running", isOrphaned: true });
  user.go();
  expect((await user.planbound(["resume", id, "--json"])).json.status).toBe("succeeded");
  expect(callsOf("terminate").filter((call) => call.startsWith("planner"))).toHaveLength(1);
});

it("stops a run that is over its budget in time", async () => {
  const user = withAgent("budget", { budget: { wallclock: "2s" } });
  const { json: run } = await user.planbound(["run", "Raise a.js", "--json"]);
  expect(run.reason).toMatch(/Budget exceeded/);
});

it("takes one of two answers that are given at once", async () => {
  const users = [cluster.clone(), cluster.clone()];
  const { json: run } = await users[0].planbound([...SCRIPTED, "--approve-plan", "--json"]);
  const answers = ["yes", "no"].map((word, index) =>
    users[index].planbound(["answer", run.id, word, ...THERE, "--json"]),
  );
  const [yes, no] = await Promise.all(answers);
  expect([yes, no].filter(({ code }) => code === 2)).toHaveLength(1);
  expect(yes.json.status ?? no.json.status).toBe(yes.code === 2 ? "declined" : "succeeded");
});

it("keeps a waiting run through a time with no workers, and takes its answer meanwhile", async () => {
  const [user, queue] = [cluster.clone(), ["--task-queue", "away"]];
  const first = await worker(queue);
  const { json: run } = await user.planbound([...SCRIPTED, ...queue, "--approve-plan", "--json"]);
  await first.stop();
  expect((await user.planbound(["status", run.id, "--json"])).json).toMatchObject({ status: "waiting" });
  const answering = user.planbound(["answer", run.id, "yes", "--json"]);
  await until(() => historyOf(run.id).includes("EXECUTION_SIGNALED"));
  await worker(queue);
  expect((await answering).json).toMatchObject({ status: "succeeded", changed: ["a.js"] });
});

it("hands the step of a killed worker to another, through one retry of the kernel's", async () => {
  const [user, queue] = [withAgent("kill"), ["--task-queue", "kill"]];
  const first = await worker(queue);
  const id = await user.detach(...queue);
  const pid = await user.coder();
  await worker(queue);
  await first.stop();
  await until(() => !isAlive(pid));
  user.go();
  expect(await user.ended(id)).toMatchObject({ status: "succeeded", costUsd: null });
  expect(callsOf("kill").map((call) => call.split(" ")[0])).toEqual(["planner", "coder", "coder", "senior-reviewer"]);
});

it("lets a worker that is told to stop finish its call", async () => {
  const [user, queue] = [withAgent("drain"), ["--task-queue", "drain"]];
  const first = await worker(queue);
  const id = await user.detach(...queue);
  await user.coder();
  const stopped = first.stop("SIGTERM");
  await worker(queue);
  user.go();
  expect(await stopped).toEqual([0, null]);
  expect((await user.ended(id)).status).toBe("succeeded");
  expect(callsOf("drain")).toHaveLength(3);
});

it("sends a step to the machine that has its key, which reaches neither Temporal nor the remote", async () => {
  const [key, argument] = ["made-up-key-4f9a0c7e12b85d36", "made-up-argument-77c1"];
  const mock = await startMock([{ say: JSON.stringify({ ...plan(["a.js"]), summary: `It said ${key}` }) }]);
  onTestFinished(() => mock.close());
  const keyed = {
    provider: "openai-compatible",
    model: "m",
    baseUrl: `${mock.url}/v1`,
    apiKeyEnv: "MY_KEY",
    taskQueue: "keyed",
  };
  const user = withAgent("keyed", {
    agents: { keyed, unused: { command: "x", args: [argument] } },
    steps: { planner: "keyed" },
  });
  user.go();
  const { json: started, stderr } = await user.planbound(["run", "Raise a.js", "--detach", "--json"]);
  expect(stderr).toContain('No worker is polling the task queue "keyed"');
  await worker(["--task-queue", "keyed"], { MY_KEY: key });
  expect((await user.ended(started.id)).status).toBe("succeeded");
  expect(mock.requests.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${key}`]);
  expect(callsOf("keyed")).toEqual([`coder ${machine.home}`, `senior-reviewer ${machine.home}`]);

  const history = historyOf(started.id);
  expect(history).toContain("It said");
  for (const secret of [key, argument]) expect(history).not.toContain(secret);
  const everything = ["-C", cluster.remote, "cat-file", "--batch-all-objects", "--batch"];
  expect(execFileSync("git", everything, { encoding: "latin1", maxBuffer: Infinity })).not.toContain(key);
});

it("gives each flow a process of its own, among the files that its user had", async () => {
  const user = cluster.clone();
  async function runFlow(body, files) {
    const head = 'import fs from "node:fs"; import { flow } from "planbound"; import word from "./word.mjs";';
    user.write({ "w.flow.ts": `${head} export default flow("w", async () => ${body});`, ...files });
    return (await user.planbound(["run", "--workflow", "w.flow.ts", ...THERE, "--json"])).json;
  }
  const ended = await runFlow("process.exit(1)", { "word.mjs": "export default 0;" });
  expect(ended).toMatchObject({ status: "failed", reason: expect.stringContaining("ended its process") });
  for (const word of ["old", "new"]) {
    const files = { "word.mjs": `export default "${word}";`, "a.js": word };
    expect((await runFlow('[word, fs.readFileSync("a.js", "utf8")]', files)).output).toEqual([word, word]);
  }
});

it("keeps a reply through a time when the remote is away, and shows a run that someone else resumed", async () => {
  const user = withAgent("outage");
  const id = await user.detach();
  await user.coder();
  await user.planbound(["cancel", id]);
  fs.rmSync(shared("outage.pid"));
  await withAgent("outage").planbound(["resume", id, "--detach"]);
  await user.coder();
  fs.renameSync(cluster.remote, shared("away"));
  user.go();
  await until(() => resident.log.includes("git push failed")).finally(() =>
    fs.renameSync(shared("away"), cluster.remote),
  );
  expect((await user.ended(id)).status).toBe("succeeded");
  expect(callsOf("outage").filter((call) => call.startsWith("coder"))).toHaveLength(2);
});

it("says why a run goes no further when the user and the workers name different remotes", async () => {
  const [user, queue] = [cluster.clone(), ["--task-queue", "astray"]];
  await worker(queue);
  const { json: run } = await user.planbound([...SCRIPTED, ...queue, "--detach", "--json"], { PLANBOUND_REMOTE: "" });
  await until(async () => (await user.planbound(["status", run.id])).stderr.includes("must all name the same remote"));
  const { json: cleaned } = await user.planbound(["clean", "--older-than", "0", "--force", "--json"]);
  expect(cleaned.removed).toEqual([]);
});

it("runs the setup before any model is called, and fails the run if it fails", async () => {
  const user = withAgent("setup", { setup: "echo Out of luck; exit 3" });
  const { json: run } = await user.planbound(["run", "Raise a.js", "--json"]);
  expect(run).toMatchObject({ status: "failed", reason: expect.stringContaining("Out of luck") });
  expect(fs.existsSync(shared("setup.calls"))).toBe(false);
});

it.each([
  ["an uncommitted .env", { ".env": "A=1\n" }, [], /\.env is not committed/],
  ["an .env that git takes for binary", { ".env": "A=1\0\n" }, [], /\.env is not committed/],
  ["an uncommitted credential", { "a.js": `key = "ghp_${"a1B2c3".repeat(6)}"\n` }, [], /a\.js is not committed/],
  [
    "a flow that git ignores",
    { "ignored.flow.ts": 'import { flow } from "planbound"; export default flow("f", async () => 1);' },
    ["--workflow", "ignored.flow.ts"],
    /Move ignored.flow.ts/,
  ],
  ["an unknown namespace", {}, ["--namespace", "nowhere"], /nowhere/],
])("refuses %s, and records nothing", async (_, files, args, message) => {
  const user = cluster.clone();
  user.write(files);
  const before = user.git("ls-remote", "origin");
  const { code, stderr } = await user.planbound([...SCRIPTED, ...args]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  expect((await user.planbound(["list", "--json"])).json).toEqual([]);
  expect(user.git("ls-remote", "origin")).toBe(before);
});

it("reads Temporal's own variables and profiles, under the flags", async () => {
  const user = cluster.clone();
  user.write({
    "planbound.yaml": "temporal: {}\n",
    "../profile.toml": `[profile.team]\naddress = "${cluster.address}"\n`,
  });
  const profile = { TEMPORAL_CONFIG_FILE: join(user.home, "profile.toml"), TEMPORAL_PROFILE: "team" };
  const codes = await Promise.all([
    user.planbound(["list"], profile),
    user.planbound(["list"], { TEMPORAL_ADDRESS: cluster.address }),
    user.planbound(["list", ...THERE], { TEMPORAL_ADDRESS: "127.0.0.1:1" }),
    // A key turns TLS on, which this server does not speak.
    user.planbound(["list"], { ...profile, TEMPORAL_API_KEY: "made-up" }),
  ]);
  expect(codes.map(({ code }) => code)).toEqual([0, 0, 0, 2]);
  expect(codes[3].stderr).toContain(`Cannot reach Temporal at ${cluster.address}`);
});
