import { describe, expect, it } from "vitest";
import { cancelRun, flow, memoryJournal, pipelineResult, runWorkflow, scripted } from "../../src/index.ts";
import { tally } from "../../src/review/advice.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { loadWorkflow } from "../../src/runtime/workflows/catalog.ts";
import { castingFor } from "../../src/runtime/workflows/pipeline.ts";
import { ADVICE, approaches, vote } from "../support/advice.ts";
import { orderOf, proposal, put } from "../support/runs.ts";
import { check, FILES, item, markdown, play } from "../support/workflows.ts";

const smart = (input, script, options) =>
  play(
    "smart_implement",
    { ...ADVICE, ...script },
    { input: { task_description: "Count higher", ...input }, ...options },
  );
const stepsOf = (run) =>
  pipelineResult(run)
    .steps.map(({ step, status }) => `${step}:${status}`)
    .join(" ");
const down =
  (...steps) =>
  (response, { step }) =>
    steps.includes(step) ? { text: "Down", finish: "error" } : response;
const MEMBERS = ["consensus/for", "consensus/against", "consensus/neutral"];

describe("each pipeline", () => {
  it.each([
    [
      "smart-implement",
      { task_description: "Go" },
      "review:completed brainstorm:completed consensus:completed decide:completed implement:ready",
    ],
    [
      "smart-implement",
      { task_description: "Go", skip_review: true },
      "brainstorm:completed consensus:completed decide:completed implement:ready",
    ],
    ["review-brainstorm-decide", { issue_description: "Go" }, "review:completed brainstorm:completed decide:completed"],
    ["consensus-implement", { feature_description: "Go" }, "brainstorm:completed consensus:completed implement:ready"],
    [
      "consensus-implement",
      { feature_description: "Go", auto_implement: true },
      "brainstorm:completed consensus:completed implement:completed",
    ],
  ])("%s rehearses with no agent, given %j", async (workflow, input, steps) => {
    const run = await play(workflow, {}, { input, model: undefined });
    expect([stepsOf(run), run.rehearsal, run.notices[0]]).toEqual([
      steps,
      true,
      expect.stringMatching(/^No model was called/),
    ]);
    expect(pipelineResult(run)).toMatchObject({ status: "completed", task: "Go", error: null, ...run.output });
    expect(run.commands.length > 0).toBe("auto_implement" in input);
  });

  it("shows each step all that came before, and the members nothing of one another", async () => {
    const waiting = [];
    const tamper = (response, { step }) =>
      MEMBERS.includes(step)
        ? new Promise((resolve) => {
            if (waiting.push(() => resolve(response)) === 3) for (const reply of waiting) reply();
          })
        : response;
    const run = await smart(
      { requirements: "No globals", context_files: ["./b.js"] },
      {},
      { tamper, files: { ...FILES, "b.js": "marmot\n" } },
    );
    for (const { step } of run.model.requests) expect(run.model.said(step)).toMatch(/No globals.*marmot/s);
    expect(
      MEMBERS.map((id) => /Nothing tests it.*plugin.*## Your stance\n\n(\w+)/s.exec(run.model.said(id))[1]),
    ).toEqual(["For", "Against", "Neutral"]);
    expect(run.model.said("decide")).toMatch(/Nothing tests it.*plugin.*A table is too much/s);
    expect(run.model.said("implement")).toMatch(/A table is too much.*It grows best/s);
    expect(run.output).toEqual({
      decision_rationale: "table: It grows best",
      final_implementation: "Add a table\n\nSteps:\n1. Raise a.js\n\nFiles:\n- a.js\n\nTests:\n- It is two",
    });
    expect(await renderReport(run.journal, run)).toMatch(/table leads, with 2 of 3 votes.*Dissent: against.*too much/s);
  });

  it.each([
    ["review", { concerns: [] }, "summary"],
    ["brainstorm", approaches("a", "b"), "from 3 to 5"],
    ["brainstorm", approaches(..."abcdef"), "from 3 to 5"],
    ["consensus/for", vote(4), "from 1 to 3"],
    ["consensus/for", "I approve, with confidence 9/10", "no JSON"],
    ["decide", { approach: 5, rationale: "Why not" }, "from 1 to 3"],
    ["implement", { ...ADVICE.implement[0], approach: 1 }, "Approach 2 was decided on"],
    ["implement", { approach: 2, steps: [] }, "steps"],
    ["implement", { read: ["b.js"] }, "b.js:"],
  ])("asks %s again after %j", async (step, reply, message) => {
    const run = await smart({}, { [step]: [reply, ...(ADVICE[step] ?? ADVICE.consensus)] });
    expect([run.status, run.model.shown(step, 2).at(-1).content]).toEqual([
      "succeeded",
      expect.stringContaining(message),
    ]);
  });

  it("can be a child, or be copied and changed", async () => {
    const script = Object.fromEntries(
      Object.entries(ADVICE).map(([step, replies]) => [`review-brainstorm-decide/${step}`, replies]),
    );
    const parent = (input) => flow("parent", async (f) => (await f.dispatch("review-brainstorm-decide", input)).output);
    expect((await play(parent("Count"), script)).output.final_implementation).toBe("table\n\nUse a table");
    expect((await play(parent({ decide_model: "x" }), script)).reason).toContain('takes no "decide_model"');

    const copy = markdown(
      item("brainstorm", "<!-- role: brainstormer -->", "Be bold.", "<!-- unless-input: quiet -->"),
    );
    expect((await play(copy, ADVICE, { task: "Go" })).model.said("brainstorm")).toContain("Be bold.");
    await expect(play(copy, ADVICE, { task: "Go", input: { quiet: true } })).rejects.toThrow("no step to run");
    await expect(check(markdown(item("a", "<!-- role: decider -->")))).rejects.toThrow("a pending brainstormer");
  });
});

describe("the consensus", () => {
  it.each([
    [[1, 1, 2], 1, [2]],
    [[1, 2, 3], null, [0, 1, 2]],
    [[0, 0, 1], null, [2]],
    [[0, 1, "error"], null, [0, 1]],
    [["error", 3], 3, []],
  ])("of the votes %j is led by %j", (votes, leader, dissent) => {
    const ballots = votes.map((given, member) => ({
      member,
      ...(given === "error" ? { error: "Down" } : vote(given)),
    }));
    expect(tally(approaches("a", "b", "c").approaches, ballots)).toMatchObject({ leader, dissent });
  });

  it("reports a member that fails or makes no sense, and goes on", async () => {
    const run = await smart({}, { "consensus/neutral": ["?", "?", "?"] }, { tamper: down("consensus/for") });
    expect(pipelineResult(run).steps[2].result).toMatchObject({
      leader: 1,
      failed: ["for", "neutral"],
      ballots: [
        { model: "spy", error: "Down" },
        { stance: "against", approach: 1 },
        { error: expect.stringContaining("no usable reply") },
      ],
    });
  });

  const named = (name) => ({ ...scripted(ADVICE), name });
  it("gives each place of a panel its own agent", async () => {
    const run = await smart({}, {}, { steps: { consensus: [..."abcd"].map(named) } });
    expect(pipelineResult(run).steps[2].result.ballots.map(({ member, model }) => `${member} ${model}`)).toEqual([
      "for a",
      "against b",
      "neutral c",
      "for#2 d",
    ]);
  });

  const agents = { one: { cli: "claude" }, two: { cli: "codex" } };
  it.each([
    [{ defaultAgent: "gemini" }, {}, "gemini gemini gemini"],
    [{ agents, defaultAgent: "one" }, {}, "claude codex claude"],
    [{ agents, steps: { consensus: ["two", "gemini"] } }, {}, "codex gemini"],
    [{ agents, steps: { "consensus/against": "gemini" } }, {}, "claude gemini claude"],
    [{ agents }, { model: "gemini" }, "gemini gemini gemini"],
  ])("is seated by %j and %j", async (settings, casting, members) => {
    expect((await check("consensus-implement", settings, casting)).steps[1].resolved.join(" ")).toBe(members);
  });

  it("takes a call's own stances and prompts", async () => {
    const LOCAL = { provider: "openai-compatible", baseUrl: "http://127.0.0.1:9/v1", model: "x" };
    const evaluation_models = ["a", { model: "a", stance: "neutral", stance_prompt: "Mind the cost" }];
    const steps = {
      "consensus/for": named("first"),
      "consensus/neutral": {
        name: "second",
        complete: async (request) => ({
          text: request.messages[1].content.match(/Mind the cost/) ? JSON.stringify(vote(3)) : "?",
          finish: "stop",
        }),
      },
    };
    const run = await smart({ evaluation_models }, {}, { agents: { a: LOCAL }, steps });
    expect(run.outputOf("consensus").ballots.map(({ stance, approach }) => [stance, approach])).toEqual([
      ["for", 2],
      ["neutral", 3],
    ]);
  });
});

describe("a request is refused", () => {
  const files = {
    ...FILES,
    ".env": "A=1",
    "big.js": "x".repeat(200_001),
    "half.js": "x".repeat(160_000),
    "other.js": "y".repeat(160_000),
  };
  it.each([
    [{ task_description: undefined }, "There is no task"],
    [{ skip_reveiw: true }, 'Did you mean "skip_review"?'],
    [{ decide_model: "gpt-9" }, /no agent "gpt-9". The valid ones are claude, .*anthropic\/MODEL/],
    [{ evaluation_models: ["claude", "gpt-9"], models: { "consensus/for": "gpt-8" } }, 'no agent "gpt-8"'],
    [{ evaluation_models: ["claude", { model: "claude", stance: "for" }] }, "seats claude (for) twice"],
    [{ requirements: "x".repeat(100_000) }, "100000 characters"],
    [{ context_files: [".pgpass"] }, "may hold credentials"],
    [{ continuation_id: "abc" }, 'no run "abc"'],
    [{ context_files: ["../x"] }, "outside the repository"],
    [{ context_files: ["/etc/hostname"] }, "outside the repository"],
    [{ context_files: [".env"] }, "may hold credentials"],
    [{ context_files: [".git/config"] }, "no file of the project"],
    [{ context_files: ["*.js"] }, "no wildcards"],
    [{ context_files: ["big.js"] }, "Too much context: big.js"],
    [{ context_files: ["half.js", "other.js"] }, "Too much context: other.js"],
  ])("for %j", (input, message) => expect(smart(input, {}, { files })).rejects.toThrow(message));
});

describe("auto_implement", () => {
  it("takes the plan through the seven stages", async () => {
    const run = await smart({ auto_implement: true });
    expect([
      run.changed,
      run.tests,
      pipelineResult(run)
        .steps.at(-1)
        .stages.map(({ step }) => step),
    ]).toEqual([["a.js"], "passed", ["planner", "coder", "senior-reviewer", "writer", "tester", "documenter"]]);
    for (const step of ["planner", "coder", "senior-reviewer"])
      expect(run.model.said(step)).toMatch(/Raise a\.js.*It is two/s);
  });

  it("delivers nothing when they fail, and keeps the plan", async () => {
    const run = await smart({ auto_implement: true }, { coder: Array(2).fill(proposal(put("b.js", "2\n"))) });
    expect(pipelineResult(run)).toMatchObject({
      status: "failed",
      final_implementation: expect.stringContaining("Raise a.js"),
    });
    expect([stepsOf(run).endsWith("implement:failed"), run.changed]).toEqual([true, []]);
  });
});

describe("continuation_id", () => {
  async function following(tamper, input) {
    const first = await smart(input, {}, { tamper });
    const again = (more, options) =>
      smart(
        { task_description: undefined, continuation_id: first.id, ...more },
        { consensus: [vote(2), vote(2)] },
        { journal: first.journal, ...options },
      );
    return { first, again };
  }
  const asked = ({ model }) => model.requests.map(({ step }) => step).sort();

  it.each([{}, { task_description: "Count higher" }])(
    "with %j goes on from a panel that gave no answer",
    async (input) => {
      const { first, again } = await following(down(...MEMBERS));
      expect([stepsOf(first), first.reason]).toEqual([
        "review:completed brainstorm:completed consensus:failed",
        expect.stringContaining("No member"),
      ]);
      const run = await again(input);
      expect([run.id, run.status, asked(run)]).toEqual([
        first.id,
        "succeeded",
        [...MEMBERS, "decide", "implement"].sort(),
      ]);
    },
  );

  it("with a new description starts a follow-up, which sees every run before it", async () => {
    const { first, again } = await following();
    expect(asked(await again())).toEqual([]);
    const second = await again({ task_description: "Count down" });
    const third = await again({ task_description: "Count by twos", continuation_id: second.id });
    expect(new Set([first.id, second.id, third.id]).size).toBe(3);
    expect(third.model.shown("review")[0].content).toMatch(/Count by twos.*Count higher.*It grows best.*Count down/s);
  });

  it("with auto_implement builds the very plan that was read", async () => {
    const { first, again } = await following(undefined, { requirements: "No globals" });
    const run = await again({ auto_implement: true });
    expect([orderOf(run), run.changed]).toEqual([
      "planner coder senior-reviewer writer tester documenter reporter",
      ["a.js"],
    ]);
    expect(pipelineResult(run).final_implementation).toBe(first.output.final_implementation);
    expect(run.model.said("coder")).toMatch(/No globals.*Raise a\.js/s);
  });

  it("honours all that is asked anew, and keeps all else that was said", async () => {
    const { first, again } = await following(down("decide"), { requirements: "No globals", context_files: ["b.js"] });
    const built = await again({ task_description: "Count higher", context_files: [], auto_implement: true });
    expect([built.id === first.id, built.changed]).toEqual([false, ["a.js"]]);
    expect(built.model.said("coder")).toContain("No globals");
    expect(built.model.said("coder")).not.toContain("the user points to");
    await expect(again({ evaluation_models: ["claude", "codex"] })).rejects.toThrow("Keep its size and stances");
  });

  it("asks again a person who declined the plan, and can build a plan whose first build was rejected", async () => {
    const declined = await (await smart({ auto_implement: true }, {}, { approvePlan: true })).answer(false);
    const build = ({ id, journal }) =>
      smart({ task_description: undefined, continuation_id: id, auto_implement: true }, {}, { journal });
    const second = await build(declined);
    expect([orderOf(second), second.status]).toEqual(["planner", "waiting"]);
    expect(orderOf(await build(await second.answer(false)))).toBe("planner");
  });

  it("is not taken for a follow-up when its call is repeated", async () => {
    const { first, again } = await following(down("decide"));
    const repeat = () => again({ task_description: "Count higher" }, { idempotencyKey: "k" });
    expect([(await repeat()).id, (await repeat()).id, (await first.journal.list()).length]).toEqual([
      first.id,
      first.id,
      1,
    ]);
  });
});

it("an idempotency key starts one run, however many ask at once, and only for one task", async () => {
  const options = { journal: memoryJournal(), idempotencyKey: "k" };

  const runs = await Promise.all([1, 2, 3].map(() => runWorkflow({ task: "Go", ...options })));
  expect([new Set(runs.map(({ id }) => id)).size, (await options.journal.list()).length]).toEqual([1, 1]);
  await expect(runWorkflow({ task: "Stop", ...options })).rejects.toThrow("Use a new key");
  await expect(runWorkflow({ task: "Go", approvePlan: true, ...options })).rejects.toThrow("Use a new key");
});

it("a run is canceled through its journal, whether it has a host or waits", async () => {
  const journal = memoryJournal();
  const tamper = () => new Promise(() => void cancelRun(journal, "last"));
  expect(stepsOf(await smart({}, {}, { journal, tamper }))).toBe("review:failed");
  const waiting = await play(markdown(item("Ask", "<!-- role: human -->")));
  expect(await cancelRun(waiting.journal, waiting.id)).toMatchObject({ status: "canceled", waiting: [] });
  expect((await waiting.resume()).status).toBe("waiting");
});

it("gives decide_model to the step that decides, and to no other", async () => {
  const { steps } = castingFor(
    { decide_model: "wise" },
    {},
    await loadWorkflow("smart-implement", { root: "/nowhere", readFile: () => null, presets: [] }),
  );
  expect(steps).toEqual({ decide: "wise" });
});

it("starts a follow-up that sees the earlier results, when another pipeline is given a continuation_id", async () => {
  const first = await play("review-brainstorm-decide", ADVICE, { input: { issue_description: "Count higher" } });
  const next = await play("consensus-implement", ADVICE, {
    input: { continuation_id: first.id },
    journal: first.journal,
  });
  expect(next).toMatchObject({ status: "succeeded", task: "Count higher", workflow: "consensus-implement" });
  expect(next.model.said("brainstorm")).toContain(first.outputOf("decide").rationale);
});
