import { describe, expect, it } from "vitest";
import {
  coder,
  exportRun,
  memoryJournal,
  memoryWorkspace,
  Refusal,
  replay,
  resumeRun,
  runWorkflow,
  scripted,
} from "../../src/index.ts";
import { initialWork } from "../../src/stages/workflow.ts";
import { orderOf, plan, proposal, put, rulesOf, runScript, spy } from "../support/runs.ts";

const files = { "a.js": "1\n" };
const script = { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] };
const refusing = (kind, retryAfterMs) => ({
  text: "No.",
  finish: "error",
  failure: { kind, retryAfterMs },
  usage: { costUsd: 0 },
});

describe("giving steps their agents", () => {
  const LOCAL = 'provider: openai-compatible, baseUrl: "http://127.0.0.1:9/v1"';
  const AGENTS = `agents:\n  big: { ${LOCAL}, model: big }\n  small: { ${LOCAL}, model: small }\n  twin: { ${LOCAL}, model: small }\n`;

  /** Stops at the announcement, before any call. */
  async function announced(config, options) {
    const notices = [];
    const stop = AbortSignal.abort(new Error("Announced"));
    const workspace = memoryWorkspace({ "planbound.yaml": config });
    const running = runWorkflow({
      task: "Task",
      workspace,
      env: {},
      signal: stop,
      onProgress: ({ message }) => notices.push(message),
      ...options,
    });
    const error = await running.catch((thrown) => thrown);
    if (error !== stop.reason) throw error;
    return notices.join("\n");
  }
  const namesIn = (text) => Array.from(text.matchAll(/^ {2}\S+ +(\S+)/gm), ([, name]) => name).join(" ");

  it.each([
    [{}, "big small small small"],
    [{ steps: { coder: "twin" } }, "big twin small small"],
    [{ model: "twin", steps: { documenter: "big" } }, "twin twin twin big"],
    [
      { env: { ANTHROPIC_API_KEY: "made-up" }, steps: { coder: "anthropic/some/model" } },
      "big anthropic/some/model small small",
    ],
  ])("follows the configuration, except where the caller says %j", async (options, names) => {
    expect(namesIn(await announced(`${AGENTS}defaultAgent: small\nsteps: { planner: big }`, options))).toBe(names);
  });

  it.each([
    ["twin", true],
    ["big", false],
  ])("says whether the reviewer %s is the model that wrote the code", async (reviewer, isSame) => {
    const notices = await announced(AGENTS, { model: "small", steps: { "senior-reviewer": reviewer } });
    expect(notices.includes("same model")).toBe(isSame);
  });

  it.each([
    ["", { model: "clade" }, 'There is no agent "clade". Did you mean "claude"?'],
    ["", { model: "constructor" }, 'There is no agent "constructor"'],
    ["", { model: "claude" }, "not on PATH. Install it"],
    ["", { model: "anthropic/some-model" }, "ANTHROPIC_API_KEY"],
    ["", { model: "anthropic" }, 'Write it as "anthropic/MODEL"'],
    [AGENTS, {}, "No agent is named for planner, coder, senior-reviewer, documenter."],
    [`${AGENTS}steps: { coder: big }`, {}, "No agent is named for planner, senior-reviewer, documenter."],
    [`${AGENTS}steps: { codr: big }`, {}, 'Did you mean "coder"?'],
    [`${AGENTS}steps: { coder: [big, small] }`, {}, "steps.coder: name one agent"],
    ["agents: { a: { cli: claude, modle: x } }", {}, 'agents.a.modle: unknown key "modle". Did you mean "model"?'],
    ["agents: { a: { cli: kodex } }", {}, 'Did you mean "codex"?'],
    ["agents: { a: { model: x } }", {}, 'agents.a: give the agent a "cli", a "provider" or a "command".'],
    ["agents: { a: { provider: openai, model: x, apiKeyEnv: sk-abc } }", {}, "name the variable that holds the key"],
    ["agents: { a: { command: /bin/sh } }", { model: "a" }, "Use gitWorkspace"],
  ])("refuses %j with %j", async (config, options, message) => {
    const error = await announced(config, options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toContain(message);
  });

  it("accounts for each step under its own agent, with cached tokens counted once", async () => {
    const usage = { inputTokens: 100, cachedTokens: 80, outputTokens: 5, costUsd: 0.5 };
    const run = await runScript({
      files,
      script,
      steps: { coder: spy(script, (response) => ({ ...response, usage })) },
    });
    expect(run.steps.slice(0, 2)).toMatchObject([
      { agent: "scripted", tokens: 0 },
      { agent: "spy", tokens: 105, ...usage },
    ]);
  });
});

describe("a call that fails", () => {
  /** The waits that the Coder asks for while every call fails like this, and how it ends. */
  function waitsAfter(failure) {
    const work = initialWork({ task: "Task", fence: {}, commands: {}, base: "base", lockfiles: [] });
    let turn = coder(
      { step: { id: "coder" }, work, memory: null, outcome: null },
      { type: "started", findings: [], ending: null },
    );
    const waits = [];
    while (!turn.state.outcome) {
      turn = coder(turn.state, { type: "errored", message: "No.", failure });
      waits.push(...turn.effects.map(({ retry }) => retry.delayMs));
    }
    return [waits, turn.state.outcome.ending];
  }

  it.each([
    [{ kind: "transient" }, [1000, 2000, 4000, 8000], /failed: No/],
    [{ kind: "rate-limit", retryAfterMs: 3000 }, [3000, 3000, 4000, 8000], /limiting requests/],
    [{ kind: "rate-limit", retryAfterMs: 3_600_000 }, [], /limiting requests/],
    [{ kind: "quota" }, [], /quota is spent/],
    [{ kind: "login" }, [], /not logged in/],
  ])("with %j backs off by %j, and then stops the run resumably", (failure, waits, reason) => {
    expect(waitsAfter(failure)).toEqual([
      waits,
      { status: "failed", resumable: true, reason: expect.stringMatching(reason) },
    ]);
  });

  it("is made again under the same number, and replays", async () => {
    const journal = memoryJournal();
    const model = spy(script, (response) => (model.requests.length === 2 ? refusing("rate-limit", 5) : response));
    const run = await runScript({ files, script, model, journal });
    expect(model.requests.map(({ step, call }) => `${step} ${call}`)).toEqual([
      "planner 1",
      "coder 1",
      "coder 1",
      "senior-reviewer 1",
    ]);
    expect(await replay(await exportRun(journal, run.id))).toMatchObject({ status: "succeeded", tree: run.tree });
  });

  it("counts toward the budget, which stops a step between its retries", async () => {
    const model = spy({ planner: ["?", "?", "?"] }, (response) => ({ ...response, usage: { inputTokens: 60 } }));
    const notices = [];
    const run = await runScript({
      files,
      script,
      model,
      budget: { tokens: 100, dollars: 1 },
      onProgress: ({ message }) => notices.push(message),
    });
    expect([run.reason, model.requests.length]).toEqual([
      "Budget exceeded: 120 tokens spent, of 100 allowed. Raise the budget to go on.",
      2,
    ]);
    expect(notices.filter((notice) => notice?.startsWith("The price of spy is unknown"))).toHaveLength(1);
  });
});

it("a budget in time ends a call that hangs, whose agent is recorded and whose cost is unknown", async () => {
  const journal = memoryJournal();
  const run = await runScript({
    files,
    script,
    journal,
    model: spy(script, () => new Promise(() => {})),
    budget: { wallclock: "300ms" },
  });
  expect(run).toMatchObject({ status: "failed", resumable: true, reason: expect.stringMatching(/^Budget exceeded/) });
  expect(run.steps[0]).toMatchObject({ agent: "spy", outcome: "abandoned", costUsd: null });
  expect((await replay(await exportRun(journal, run.id))).reason).toBe(run.reason);
});

it("an agent that reports no usage is said to escape the budget", async () => {
  const notices = [];
  await runScript({
    files,
    script,
    model: spy(script),
    budget: { tokens: 1 },
    onProgress: ({ message }) => notices.push(message),
  });
  expect(notices.filter((notice) => notice?.startsWith("spy reports no usage"))).toHaveLength(1);
});

describe("resuming", () => {
  async function stalled(more) {
    const place = { journal: memoryJournal(), workspace: memoryWorkspace(files) };
    const model = spy(script, (response, { step }) =>
      step === "senior-reviewer" ? refusing("quota") : { ...response, usage: { costUsd: 1 } },
    );
    return { place, run: await runWorkflow({ task: "Task", model, ...place, ...more }) };
  }

  it("goes on from the step that stopped, with another model, and the whole run replays", async () => {
    const { place, run } = await stalled();
    expect(run).toMatchObject({ status: "failed", resumable: true });
    const model = spy(script);
    const resumed = await resumeRun("last", { ...place, model });
    expect(model.requests.map(({ step, call }) => `${step} ${call}`)).toEqual(["senior-reviewer 1"]);
    expect(orderOf(resumed)).toBe(
      "planner coder senior-reviewer reporter senior-reviewer writer tester documenter reporter",
    );
    expect(resumed).toMatchObject({ status: "succeeded", resumable: false, costUsd: 2, changed: ["a.js"] });
    expect(await replay(await exportRun(place.journal, run.id))).toEqual({ ...resumed, withheld: [] });
    expect(await resumeRun(run.id, place)).toEqual(resumed);
  });

  it("keeps counting against the budget", async () => {
    const { place } = await stalled();
    expect((await resumeRun("last", { ...place, model: scripted(script), budget: { dollars: 1.5 } })).reason).toMatch(
      /^Budget exceeded: 2 dollars/,
    );
  });

  it("never falls back to a fake, nor works in the wrong workspace", async () => {
    const { place } = await stalled();
    await expect(resumeRun("last", place)).rejects.toThrow(/Give it a model again/);
    await expect(
      resumeRun("last", { ...place, model: scripted(script), workspace: memoryWorkspace() }),
    ).rejects.toThrow(/does not hold the trees/);
  });

  it("is refused while the run goes on", async () => {
    const journal = memoryJournal();
    const refusals = [];
    const model = spy(script, async (response) => {
      refusals.push(
        await resumeRun("last", { journal, workspace: memoryWorkspace(files) }).catch(({ message }) => message),
      );
      return response;
    });
    await runScript({ files, script, model, journal });
    expect(refusals[0]).toMatch(/is going on in another process/);
  });
});

it("the user's own credentials reach no prompt, journal or recording, and no file", async () => {
  const env = { MY_TOKEN: "open-sesame-42", DB_PASSWORD: "postgres" };
  const journal = memoryJournal();
  const coder = [
    proposal(put("a.js", `x = "${env.MY_TOKEN}"`)),
    proposal(put("a.js", "bad")),
    proposal(put("a.js", "postgres")),
  ];
  const model = spy({ ...script, coder }, (response) => response);
  const shell = (_, tree) => ({ exitCode: tree["a.js"] === "bad" ? 1 : 0, output: `Saw ${env.MY_TOKEN}` });
  const run = await runScript({ files, script, model, shell, journal, env, task: `Use ${env.MY_TOKEN}` });
  expect([rulesOf(run), run.files]).toEqual([["secret a.js", "tests-failed"], { "a.js": "postgres" }]);
  const recording = await exportRun(journal, run.id);
  expect((await replay(recording)).withheld).toEqual([]);
  expect(JSON.stringify([model.requests, run, recording])).not.toContain(env.MY_TOKEN);
});

it.each([
  ["a key that starts like a path", { env: { AWS_SECRET_ACCESS_KEY: "/abCD1234efGH" } }, "/abCD1234efGH"],
  ["a password of letters", { env: { DB_PASSWORD: "supersecretpass" } }, "supersecretpass"],
  ["the password in a URL", { env: { DATABASE_URL: "postgres://me:tr0ub4dor@db/app" } }, "tr0ub4dor"],
  [
    "a value in .env",
    { env: {}, files: { ...files, ".env": 'PORT=80\nDB_PASSWORD="hunter2-5566"\n' } },
    "hunter2-5566",
  ],
])("%s is masked in output and in the test command, which still runs as given", async (_, options, value) => {
  const [journal, model, ran] = [memoryJournal(), spy(script), new Set()];
  const shell = (command, tree) => ({
    exitCode: ran.add(command) && tree["a.js"] === "2\n" ? 0 : 1,
    output: `Saw ${value}`,
  });
  const run = await runScript({ files, script, model, shell, journal, test: `check ${value}`, ...options });
  expect([run.status, [...ran]]).toEqual(["succeeded", [`check ${value}`]]);
  expect(JSON.stringify([model.requests, run.testCommand, await exportRun(journal, run.id)])).not.toContain(value);
});
