import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { searchPath } from "../../src/process/environment.ts";
import { findProgram } from "../../src/process/paths.ts";
import { journalText, MAIN } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { FAKE_KEY } from "../support/mock-models.ts";
import { TOKENS } from "../support/mock-server.ts";
import { orderOf, plan, proposal, put, review, rulesOf } from "../support/runs.ts";
import { item } from "../support/workflows.ts";
import { CLI_PRESETS, realWorld } from "./world.ts";

const say = (reply) => ({ say: JSON.stringify(reply) });
const PLAN = say(plan(["value.txt"]));
const APPROVAL = say(review());
const DONE = { say: "Done." };

/** A user with every real program, a sandbox and one small project. `turns` gets the path of the scratch checkout. */
async function userWith(turns) {
  let served = 0;
  const world = await realWorld(() => {
    const script = turns(checkout());
    return script[Math.min(served++, script.length - 1)];
  });
  onTestFinished(world.close);
  const checkout = () =>
    execFileSync("find", [join(world.home, ".cache/planbound"), "-path", "*/checkout/root", "-prune"], {
      encoding: "utf8",
    }).trim();
  symlinkSync(findProgram("bwrap", searchPath(process.env)), join(world.bin, "bwrap"));
  writeFiles(world.root, {
    "value.txt": "old\n",
    "AGENTS.md": "Mind the quokka.\n",
    "planbound.yaml": JSON.stringify({ agents: CLI_PRESETS, test: `env; test "$(cat value.txt)" = new` }),
  });
  async function planbound(args, env = world.env) {
    const child = spawn(process.execPath, [MAIN, ...args], { cwd: world.root, env });
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    return { code: child.exitCode, stdout, stderr, json: args.includes("--json") && JSON.parse(stdout) };
  }
  const run = (...agents) =>
    planbound(["run", "Make it new", "--json", ...agents.flatMap((agent) => ["--agent", agent])]);
  return { ...world, planbound, run };
}

const writing = (checkout, name) => ({ write: join(checkout, name), content: "new\n" });

it("one run plans with Claude, codes with Codex, reviews with Gemini, and replays offline to the same tree", async () => {
  const user = await userWith((checkout) => [PLAN, writing(checkout, "value.txt"), DONE, APPROVAL]);
  const { json: run, stderr } = await user.run("claude", "coder=codex", "senior-reviewer=gemini");
  expect([run.reason, run.tests, run.changed]).toEqual([null, "passed", ["value.txt"]]);
  expect(stderr).not.toContain("same model");
  expect(
    run.steps
      .slice(0, 3)
      .map(({ agent, inputTokens, cachedTokens, costUsd }) => [agent, inputTokens, cachedTokens, costUsd > 0]),
  ).toEqual([
    ["claude", TOKENS.input, TOKENS.cached, true],
    ["codex", 2 * TOKENS.input, 2 * TOKENS.cached, true],
    ["gemini", TOKENS.input, TOKENS.cached, true],
  ]);
  for (const { raw } of user.mock.requests) expect(raw).toContain("Mind the quokka.");

  const recording = (await user.planbound(["export", "last"])).stdout;
  expect(recording + (await journalText(user.root))).not.toContain(FAKE_KEY);
  writeFiles(user.home, { "run.jsonl": recording });
  const replayed = await user.planbound(["replay", join(user.home, "run.jsonl"), "--json"], {});
  expect(replayed.json).toMatchObject({ status: "succeeded", tree: run.tree });
});

it.each(Object.keys(CLI_PRESETS))(
  "%s has a stray edit rejected, and mends it in the same conversation",
  async (cli) => {
    const user = await userWith((checkout) => [
      say(plan(["added.txt"])),
      writing(checkout, "stray.txt"),
      { say: "I wrote the wombat." },
      writing(checkout, "added.txt"),
      DONE,
      APPROVAL,
    ]);
    const { json: run } = await user.planbound([
      "run",
      "Add it",
      "--json",
      "--agent",
      cli,
      "--test",
      "test ! -e stray.txt",
    ]);
    expect([run.reason, rulesOf(run), run.changed]).toEqual([null, ["unplanned-path stray.txt"], ["added.txt"]]);
    expect(user.mock.requests[3].raw).toMatch(/I wrote the wombat.*stray\.txt is not planned/s);
  },
);

it.each(["anthropic/claude-sonnet-4-6", "openai/gpt-5", "google/gemini-2.5-pro", "openai-compatible/local"])(
  "%s waits out a rate limit, survives a cut stream, stops on a refused key, and resumes",
  async (agent) => {
    const batch = say(proposal(put("value.txt", "new\n")));
    const limited = { status: 429, headers: { "retry-after": "1" } };
    const user = await userWith(() => [limited, PLAN, { ...batch, cut: "socket" }, { status: 401 }, batch, APPROVAL]);
    const stopped = await user.run(agent);
    expect([stopped.code, stopped.json.resumable, stopped.json.reason]).toEqual([
      1,
      true,
      expect.stringContaining("key was refused"),
    ]);
    const { json: run } = await user.planbound(["resume", "last", "--json"]);
    expect([run.status, orderOf(run)]).toEqual([
      "succeeded",
      "planner coder reporter coder senior-reviewer writer tester documenter reporter",
    ]);
    expect(user.mock.requests).toHaveLength(6);
  },
);

it("a Markdown workflow passes an artifact from Claude to Codex, and Gemini's verdict decides", async () => {
  const task = ".zenflow/tasks/t";
  const user = await userWith((checkout) => [
    writing(checkout, `${task}/spec.md`),
    { say: "The spec names the numbat." },
    writing(checkout, "value.txt"),
    DONE,
    { say: "NOT APPROVED" },
    { say: 'Now it holds.\n```json\n{ "verdict": "approved", "reason": "Sound" }\n```' },
  ]);
  const steps = [
    item("Specify", "<!-- agent: claude -->"),
    item("Build", "<!-- agent: codex -->", "<!-- paths: value.txt -->"),
    item("Judge", "<!-- agent: gemini -->", "<!-- gate: verdict -->", "<!-- attempts: 2 -->"),
  ];
  writeFiles(user.root, { [`${task}/plan.md`]: steps.join("\n") });
  const { json: run } = await user.planbound(["run", "--workflow", `${task}/plan.md`, "--json"]);
  expect([run.reason, orderOf(run), run.changed]).toEqual([
    null,
    "Specify Build Judge Judge tester reporter",
    ["value.txt"],
  ]);
  expect(user.mock.requests[2].raw).toMatch(/numbat.*spec\.md/s);
  expect((await user.planbound(["artifacts", "last", "spec.md"])).stdout).toBe("new\n");
  expect((await user.planbound(["replay", "last"])).code).toBe(0);
});

it("a flow gets a typed answer over HTTP, keeps an offline agent from the web, and sandboxes its commands", async () => {
  const user = await userWith(() => [say({ n: 2 }), DONE]);
  const agents = { web: { ...CLI_PRESETS.claude, tools: ["Read", "WebFetch"] } };
  writeFiles(user.root, {
    "planbound.yaml": JSON.stringify({ agents }),
    "w.flow.ts": `import { flow } from "planbound";
      export default flow("w", async (f) => {
        const output = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
        const { n } = await f.llm("Count", { cli: "openai", model: "gpt-5", output });
        await f.agent("look", { task: "Look", cli: "web", permissions: { networkAllowlist: [] } });
        return [n, (await f.run("cat ${user.root}/value.txt", { onNonZero: "record" })).ok];
      });`,
  });
  expect((await user.planbound(["run", "--workflow", "w.flow.ts", "--json"])).json.output).toEqual([2, false]);
  const [typed, offline] = user.mock.requests;
  expect(typed.body.text.format.schema.required).toEqual(["n"]);
  expect(offline.body.tools.map(({ name }) => name)).toEqual(["Read"]);
});
