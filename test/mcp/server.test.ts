import fs from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, it, onTestFinished, vi } from "vitest";
import { ADVICE } from "../support/advice.ts";
import { MAIN, project } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { emptyPlace, isRunning } from "../support/mock-place.ts";
import { item } from "../support/workflows.ts";

/** It gives each step its reply from `ADVICE`. While the file ~/hold-STEP exists, it hangs there and says who its host is. */
const AGENT = `#!/bin/sh
step=\${PLANBOUND_STEP%/*}; cat >/dev/null; echo "$PLANBOUND_STEP $1" >>~/calls
[ -f ~/hold-$step ] && echo "$$ $PPID" >~/pids
while [ -f ~/hold-$step ]; do sleep 0.05; done
[ $step = coder ] && echo 2 >a.js
cat ~/$step.json`;

/** A user whose PATH holds no agent program. */
function userWith(config, files) {
  const agents = Object.fromEntries(["one", "two"].map((name) => [name, { command: "../agent.sh", args: [name] }]));
  const settings = config && {
    "planbound.yaml": JSON.stringify({ agents, defaultAgent: "one", sandbox: false, ...config }),
  };
  const user = project({ "a.js": "1\n", ...settings, ...files });
  const place = emptyPlace();
  onTestFinished(place.remove);
  user.env.PATH = place.bin;
  const replies = Object.entries(ADVICE).map(([step, [reply]]) => [
    `${step.replace("/", "-")}.json`,
    JSON.stringify(reply),
  ]);
  writeFiles(user.home, { "agent.sh": AGENT, ...Object.fromEntries(replies) });
  const read = (name) => (fs.existsSync(join(user.home, name)) ? fs.readFileSync(join(user.home, name), "utf8") : "");
  return {
    ...user,
    calls: () => read("calls").trim().split("\n"),
    hold: (step) => writeFiles(user.home, { [`hold-${step}`]: "", pids: null }),
    release: (step) => writeFiles(user.home, { [`hold-${step}`]: null }),
    held: async () => (await vi.waitUntil(() => read("pids"), 30_000)).trim().split(" ").map(Number),
  };
}

async function connect({ dir, env }, { onAsked, mode = "legacy", args = [] } = {}) {
  const capabilities = onAsked ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation: { mode } });
  if (onAsked) client.setRequestHandler("elicitation/create", async ({ params }) => onAsked(params));
  // Anything on standard output that is not the protocol arrives here.
  const noise = [];
  client.onerror = (error) => noise.push(error);
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN, "mcp", ...args], cwd: dir, env }),
  );
  onTestFinished(() => client.close().then(() => expect(noise).toEqual([])));
  async function call(name, args = {}) {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(structuredContent?.error ?? content[0].text);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  }
  async function settled({ workflow_id }) {
    const status = await call("workflow_status", { workflow_id, wait_seconds: 0.5 });
    return status.run_status === "running" ? settled(status) : status;
  }
  return { client, call, settled, run: async (...given) => settled(await call(...given)) };
}

it("says which tools only read, and rehearses each pipeline with no agent", async () => {
  const { client, call, run } = await connect(userWith());
  const { tools } = await client.listTools();
  expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual([
    "smart_implement",
    "review_brainstorm_decide",
    "consensus_implement",
    "run_workflow",
    "ask_user",
    "cancel_workflow",
  ]);
  const starts = [
    ["smart_implement", { task_description: "Go", skip_review: false, requirements: "None", context_files: ["a.js"] }],
    ["review_brainstorm_decide", { issue_description: "Go" }],
    ["consensus_implement", { feature_description: "Go" }],
  ];
  for (const [index, result] of (await Promise.all(starts.map((start) => run(...start)))).entries()) {
    expect(result).toMatchObject({
      notices: [expect.stringMatching(/^No model was called/)],
      type: starts[index][0],
      status: "completed",
      task: "Go",
      final_implementation: expect.any(String),
      decision_rationale: expect.any(String),
      continuation_id: result.workflow_id,
      completed_at: expect.stringMatching(/^\d{4}-.*Z$/),
      error: null,
    });
  }
  expect((await call("listmodels")).models.every(({ problem }) => problem !== null)).toBe(true);
});

it("returns at once, starts nothing twice, goes on without its client, and implements", async () => {
  const user = userWith({ test: "test $(cat a.js) = 2" });
  user.hold("brainstorm");
  const first = await connect(user);
  const request = {
    feature_description: "Count higher",
    context_files: [join(user.dir, "a.js")],
    evaluation_models: ["two", "one"],
    decide_model: "two",
    auto_implement: true,
    idempotency_key: "k",
  };
  const started = await Promise.all([1, 2].map(() => first.call("consensus_implement", request)));
  expect(started).toMatchObject([
    { status: "in_progress", completed_at: null },
    { workflow_id: started[0].workflow_id },
  ]);
  await user.held();
  await first.client.close();

  const { call, settled } = await connect(user, { mode: "auto" });
  const { workflow_id } = started[0];
  const waited = call("workflow_status", { workflow_id, wait_seconds: 40 });
  expect((await call("workflow_status", { workflow_id })).steps).toMatchObject([
    { step: "brainstorm", status: "in_progress" },
  ]);
  user.release("brainstorm");
  expect((await waited).steps[0].status).toBe("completed");
  expect(await settled(started[0])).toMatchObject({ status: "completed", changed: ["a.js"], tests: "passed" });
  expect(user.calls().slice(0, 4).sort()).toEqual([
    "brainstorm one",
    "consensus/against one",
    "consensus/for two",
    "implement two",
  ]);
  expect((await call("get_diff", { workflow_id })).diff).toContain("+2");
  expect((await call("get_report", { workflow_id })).report).toContain("table leads");
  expect([user.read("a.js"), user.planbound(["replay", "last"]).code]).toEqual(["1\n", 0]);
});

it("continues from the step at which a run was canceled, killed or timed out", async () => {
  const user = userWith({});
  const { call, settled, run } = await connect(user);
  user.hold("brainstorm");
  const { workflow_id } = await call("review_brainstorm_decide", { issue_description: "Go" });
  const [agent] = await user.held();
  expect(await call("cancel_workflow", { workflow_id })).toMatchObject({ status: "failed", run_status: "canceled" });
  await vi.waitUntil(() => !isRunning(agent), 30_000);

  const again = { continuation_id: workflow_id };
  user.hold("brainstorm");
  await call("review_brainstorm_decide", again);
  const [, host] = await user.held();
  process.kill(host, "SIGKILL");
  expect(await settled({ workflow_id })).toMatchObject({ status: "failed", error: "The run's process was killed." });
  expect(user.planbound(["status", "last"]).stdout).toMatch(/was killed.*planbound resume/s);
  for (const args of [["list"], ["report", "last"]]) expect(user.planbound(args).stdout).toMatch(/killed(?: {2}|\*\*)/);

  const config = user.read("planbound.yaml");
  writeFiles(user.dir, { "planbound.yaml": config.replace("{", '{"timeout":"300ms",') });
  expect((await run("review_brainstorm_decide", again)).error).toMatch(/did not answer within.*raise "timeout"/);
  writeFiles(user.dir, { "planbound.yaml": config });
  user.release("brainstorm");
  expect(await run("review_brainstorm_decide", { ...again, models: { brainstorm: "two" } })).toMatchObject({
    workflow_id,
    status: "completed",
  });
  expect(user.calls().filter((line) => line !== "brainstorm one")).toEqual([
    "review one",
    "brainstorm two",
    "decide one",
  ]);
});

it.each(["legacy", "auto"])("has a person answer a gate, and never the caller (%s protocol)", async (mode) => {
  const user = userWith(null, { ".planbound/workflows/gate.md": item("Agree", "<!-- role: human -->", "Ship it?") });
  const answers = [{ action: "decline" }, { action: "accept", content: { answer: "yes" } }];
  const asked = [];
  const { call, run } = await connect(user, { mode, onAsked: ({ message }) => asked.push(message) && answers.shift() });
  expect((await call("list_workflows")).workflows[0]).toEqual({ name: "gate", file: ".planbound/workflows/gate.md" });
  const { workflow_id, ...waiting } = await run("run_workflow", { workflow: "gate" });
  expect(waiting).toMatchObject({ status: "in_progress", waiting: [{ step: "Agree" }] });

  await expect(call("ask_user", { workflow_id, answer: "yes" })).rejects.toThrow('unknown key "answer"');
  await expect((await connect(user, { mode })).call("ask_user", { workflow_id })).rejects.toThrow(
    `planbound answer ${workflow_id} yes`,
  );
  expect((await run("run_workflow", { continuation_id: workflow_id })).run_status).toBe("waiting");
  expect((await run("ask_user", { workflow_id })).run_status).toBe("waiting");
  expect((await run("ask_user", { workflow_id })).status).toBe("completed");
  expect(asked).toEqual(Array(2).fill(expect.stringContaining("Ship it?")));
});

it("reviews a batch, keeps a flow's chatter off the wire, and names what to do about each error", async () => {
  const user = userWith(
    { setup: "echo Broken; exit 3" },
    {
      "out.js": { link: "/etc/hostname" },
      "loose.flow.ts": "throw new Error('Ran')",
      ".planbound/workflows/chat.flow.ts":
        'console.log("Chatter"); export default { name: "chat", header: {}, body() {} };',
    },
  );
  const { call, run } = await connect(user);
  const plan = { paths: ["a.js", "c.js"] };
  expect(await call("review_batch", { plan, changes: [{ path: "a.js", content: "2\n" }] })).toEqual({
    approved: true,
    findings: [],
    changed: ["a.js"],
    untouched: ["c.js"],
  });
  writeFiles(user.dir, { "a.js": null, "b.js": "" });
  expect((await call("review_batch", { plan })).findings.map(({ rule, path }) => `${rule} ${path}`)).toEqual([
    "unplanned-action a.js",
    "unplanned-path b.js",
  ]);
  expect((await call("listmodels")).models[0]).toEqual({
    name: "one",
    kind: "preset",
    runs: "../agent.sh",
    problem: null,
  });
  expect((await run("run_workflow", { workflow: "seven_stages", task: "Go" })).error).toMatch(
    /setup command exited with status 3.*Broken/s,
  );
  expect(user.calls()).toEqual([""]);
  expect((await run("run_workflow", { workflow: "chat" })).type).toBe("chat");

  const refusals = [
    [["workflow_status", { workflow_id: "nope" }], "Check the id"],
    [["smart_implement", { task_description: "Go", decide_model: "gpt-9" }], "The valid ones are one, two, claude"],
    [["smart_implement", { task_description: "Go", context_files: ["out.js"] }], "outside the repository"],
    [["run_workflow", { workflow: "loose.flow.ts" }], "no saved workflow"],
    [["review_batch", { plan, changes: [{ path: "a.js" }] }], "exactly one of"],
  ];
  await Promise.all(refusals.map(([given, message]) => expect(call(...given)).rejects.toThrow(message)));
  await expect((await connect(user, { args: ["--repo", user.home] })).call("listmodels")).rejects.toThrow(
    "not in a git repository",
  );
});

it("the command line detaches a run, and cancels it from another process", async () => {
  const user = userWith({});
  user.hold("planner");
  expect(user.planbound(["run", "Go", "--detach", "--apply"]).code).toBe(2);
  expect(user.planbound(["run", "Go", "--detach", "--json"])).toMatchObject({ code: 0, json: { status: "running" } });
  await user.held();
  expect(user.planbound(["cancel", "last", "--json"]).json).toMatchObject({ status: "canceled", resumable: true });
  user.release("planner");
  expect(user.planbound(["resume", "last", "--json"]).json.changed).toEqual(["a.js"]);
});

it("tells when it began, each step's model, the default one, and the members that gave no answer", async () => {
  const user = userWith({});
  const { call } = await connect(user);
  expect((await call("listmodels")).default).toBe("one");
  writeFiles(user.home, { "agent.sh": AGENT.replace("cat ~/$step.json", `[ $1 = two ] || cat ~/$step.json`) });
  const before = new Date().toISOString();
  let status = await call("consensus_implement", { feature_description: "Go", evaluation_models: ["one", "two"] });
  while (status.status === "in_progress")
    status = await call("workflow_status", { workflow_id: "last", wait_seconds: 5 });
  expect(status).toMatchObject({ status: "completed", steps: [{ model: "one" }, {}, { model: "one" }] });
  expect([before, status.started_at, status.completed_at].sort()).toEqual([
    before,
    status.started_at,
    status.completed_at,
  ]);
  expect(status.notices).toEqual([expect.stringMatching(/^The member "against" gave no answer/)]);
});
