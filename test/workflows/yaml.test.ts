import { toJsonSchema } from "@valibot/to-json-schema";
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { YamlSchema } from "../../src/workflows/yaml/schema.ts";
import { orderOf, plan, proposal, put, rulesOf } from "../support/runs.ts";
import { check, FILES, play, toyShell, yaml } from "../support/workflows.ts";

const run = (id, command, more) => ({ id, type: "deterministic", command, ...more });
const llm = (id, more) => ({ id, type: "llm", prompt: "Answer", ...more });
const agent = (id, more) => ({ id, type: "agent", instruction: "Work", ...more });
const COUNT = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
const costing = (costUsd) => (response) => ({ ...response, usage: { inputTokens: 7, outputTokens: 3, costUsd } });

describe("reading a file", () => {
  const text = (steps) => ({ file: "w.yaml", text: `version: 0.1.0\nsteps:\n${steps}` });
  const bomb = Array.from({ length: 30 }, (_, n) => `  - &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

  it.each([
    [
      text("  - id: a\n    type: llm\n    promt: x"),
      'w.yaml:5: steps.0.promt: unknown key "promt". Did you mean "prompt"?',
    ],
    [text("  - { id: a, type: lm }"), 'Did you mean "llm"?'],
    [text("  - { id: a, id: b }"), 'w.yaml:3: The key "id" appears twice'],
    [text("  - [a"), "not valid YAML"],
    [text("  - { <<: 1 }"), "Merge sources must be maps"],
    [text(`  - &a0 [x]\n${bomb}`), "aliases expand"],
    [text(`  - ${"[".repeat(100)}${"]".repeat(100)}`), "64 levels"],
    [text(`  - ${"[".repeat(100_000)}`), "64 levels"],
    [text("  - &a [*a]"), "names nothing"],
    [text("  - 1\n".repeat(10_001)), "more than 10000 steps"],
    [text("#".repeat(2 ** 21)), "may have 2097152"],
    [yaml([llm("a")], { version: "1.0" }), 'The "version" is "1.0"'],
    [yaml([llm("a")], { triggers: [] }), '"triggers" needs a hosted service'],
    [yaml([{ id: "a", slack: {} }]), '"slack" step'],
    [yaml([llm("a", { transport: "relay" })]), "transport: relay"],
    [yaml([llm("a")], { budget: "$2/week" }), "$2/run"],
    [yaml([llm("a"), llm("a")]), 'Two steps have the id "a"'],
    [yaml([llm("a", { dependsOn: ["b"] }), llm("b", { dependsOn: ["a"] }), llm("c")]), "cycle: a → b → a"],
    [yaml([llm("build"), llm("b", { dependsOn: ["biuld"] })]), 'Did you mean "build"?'],
    [yaml([llm("a", { input: { x: { step: "b" } } }), llm("b")]), "must come earlier"],
    [yaml([llm("a", { output: COUNT }), llm("b", { input: { x: { step: "a", path: ["m"] } } })]), "declares no schema"],
    [
      yaml([llm("a"), run("b", "x", { verification: { type: "steps_green", ids: ["a"] } })]),
      "not a deterministic step",
    ],
    [yaml([agent("a", { agent: "nobody" })]), 'no agent "nobody"'],
    [yaml([agent("a", { paths: ["src/**", "!src/b*"] })]), 'cannot start with "!"'],
    [text("  - { id: a, type: llm, prompt: x, verification: { type: output_contains, value: 1.10 } }"), "in quotes"],
    [yaml([agent("a", { cwd: "../x" })]), "no plain path"],
    [yaml([agent("a", { timeoutMs: 5, maxIterations: 2 })]), "cannot go with"],
    [yaml([llm("a", { output: COUNT, verification: { type: "verdict" } })]), "is a gate itself"],
    [yaml([llm("a", { output: { tpye: "object" } })]), "valid JSON Schema"],
    [yaml([llm("a", { verification: { type: "regex_match", pattern: "(a)\\1" } })]), "RE2"],
    [yaml([llm("a", { verification: { type: "word_count_bounds", min: 2, max: 1 } })]), 'above its "max"'],
    [yaml([run("a", "x", { verification: { type: "artifact_exists", path: "x" } })]), 'declares in "paths"'],
  ])("refuses file %#", (workflow, message) => expect(check(workflow)).rejects.toThrow(message));

  it("accepts CRLF, a byte order mark, comments and merged anchors", async () => {
    const steps = "  - &one { id: a, type: llm, prompt: x }\n  # Again\n  - { <<: *one, id: b }\n";
    const saved = { file: "W.YML", text: `\ufeff${text(steps).text.replaceAll("\n", "\r\n")}` };
    expect((await check(saved)).steps.map(({ name, line }) => [name, line])).toEqual([
      ["a", 3],
      ["b", 5],
    ]);
  });

  it("has a schema for editors that follows the loader's", async () => {
    const schema = toJsonSchema(YamlSchema, { typeMode: "input", errorMode: "ignore" });
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../phases/workflow.schema.json");
    const accepts = (steps, more) => new Ajv({ strict: false }).validate(schema, JSON.parse(yaml(steps, more).text));
    expect(
      accepts([agent("a", { paths: ["x"], verification: { type: "verdict" } }), run("b", "x")], { budget: "$2/run" }),
    ).toBe(true);
    expect(accepts([agent("a", { path: ["x"] })])).toBe(false);
  });
});

describe("check", () => {
  const warningsOf = async (steps, more, settings) => (await check(yaml(steps, more), settings)).warnings.join("\n");

  it("resolves each agent, and counts the calls that a run can really make", async () => {
    const agents = { big: { cli: "claude", model: "opus" } };
    const steps = [agent("a", { agent: "big" }), agent("b", { agent: "big", model: "haiku" }), llm("c"), run("d", "x")];
    const { steps: checked } = await check(yaml(steps, { agents, cli: "codex" }));
    expect(checked.map(({ resolved }) => resolved)).toEqual([["claude/opus"], ["claude/haiku"], ["codex"], []]);

    const workflow = yaml([llm("a", { maxIterations: 2, verification: { type: "verdict" } })]);
    const tamper = (response, { call }) => ({ ...response, finish: call % 3 === 0 ? "stop" : "length" });
    const { model } = await play(workflow, { a: Array(9).fill("No") }, { tamper });
    expect(model.requests).toHaveLength((await check(workflow)).worstCaseCalls);
  });

  it.each([
    [{ type: "output_contains", value: "" }, "cannot fail"],
    [{ type: "regex_match", pattern: ".*" }, "cannot fail"],
    [{ type: "json_schema", schema: {} }, "cannot fail"],
    [{ type: "word_count_bounds", min: 0 }, "cannot fail"],
    [{ type: "subprocess_gate", command: "lint || true" }, "cannot fail"],
    [{ type: "output_contains", value: "LGTM" }, "NOT LGTM"],
    [{ type: "regex_match", pattern: "\\bAPPROVED$" }, "NOT APPROVED"],
    [{ type: "regex_match", pattern: "^APPROVED$" }, /^$/],
    [{ type: "verdict" }, /^$/],
  ])("says of the gate %j: %s", async (verification, warning) => {
    expect(await warningsOf([llm("a", { verification })])).toMatch(warning);
  });

  it("flags unused agents, undefined presets and a model that reviews itself", async () => {
    const agents = { idle: { cli: "codex", model: "x" }, big: { cli: "claude", model: "opus" } };
    const steps = [
      agent("build", { agent: "big", cli: "claude", model: "haiku" }),
      agent("review", { cli: "anthropic", model: "haiku", tools: [] }),
      llm("c", { cli: "mine" }),
    ];
    expect(await warningsOf(steps, { agents })).toMatch(
      /selects the agent "idle".*overrides all of the agent "big".*"tools" has no effect.*no agent "mine".*same model as the author "build"/s,
    );
    await expect(play(yaml([llm("c", { cli: "mine" })]), {}, { model: undefined })).rejects.toThrow('no agent "mine"');
  });
});

describe("running", () => {
  it("overlaps independent steps, binds inputs as data, and gives the last result", async () => {
    const waiting = [];
    const tamper = (response) =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve(response)) >= 2) for (const reply of waiting) reply();
      });
    const input = { n: { step: "left", path: ["n"] }, text: { step: "right" } };
    const steps = [
      llm("left", { output: COUNT }),
      llm("right"),
      llm("tell", { input }),
      run("show", "env FLOWS_INPUT", { input }),
    ];
    const result = await play(
      yaml(steps),
      { left: ['Here:\n```json\n{"n": 2}\n```'], right: ["$(x)"], tell: ["Ok"] },
      { tamper },
    );
    const json = '{"n":2,"text":"$(x)"}';
    expect(result.output).toEqual({ exit_code: 0, stdout_tail: json, stderr_tail: "" });
    expect(result.model.shown("tell")[1].content).toBe(`Answer\n\ninput:\n${json}`);
    expect([result.commands, result.changed, result.tree]).toEqual([["env FLOWS_INPUT"], [], result.base]);
  });

  it.each([llm("b"), run("b", "x")])("fails a $type step whose input is not there", async (second) => {
    const first = llm("a", { output: { type: "object", properties: { n: {} } } });
    const result = await play(yaml([first, { ...second, input: { n: { step: "a", path: ["n"] } } }]), { a: [{}] });
    expect([result.status, rulesOf(result)]).toEqual(["failed", ["missing-input"]]);
  });

  it.each([
    [{ type: "output_contains", value: "yes" }, "no", "oh yes"],
    [{ type: "regex_match", pattern: "^ok$", flags: "im" }, "not ok", "So\nOK"],
    [{ type: "regex_match", pattern: "^(a+)+$" }, `${"a".repeat(50_000)}!`, "aa"],
    [{ type: "word_count_bounds", min: 2, max: 3 }, "", "one two"],
    [{ type: "word_count_bounds", max: 1 }, "one two", "one"],
    [
      { type: "json_schema", schema: COUNT },
      { output: { n: "2" }, changes: [] },
      { output: { n: 2 }, changes: [] },
    ],
    [{ type: "json_schema", schema: { type: "string", pattern: "^b" } }, "a", "b"],
    [{ type: "references_input", input_key: "word" }, "other", "a fern"],
    [{ type: "artifact_exists", path: "./a.js" }, "I wrote it", proposal(put("a.js", "2\n"))],
    [{ type: "verdict" }, "NOT APPROVED", { verdict: "approved", reason: "Sound" }],
    [{ type: "verdict" }, { verdict: "NOT APPROVED", reason: "APPROVED" }, { verdict: "APPROVED" }],
    [{ type: "verdict" }, 'NOT APPROVED\n```json\n{"verdict": "approved"}\n```', { verdict: "approved" }],
    [{ type: "subprocess_gate", command: "judge" }, "no", "yes"],
  ])("gate %# turns one answer down and lets the next pass", async (verification, bad, good) => {
    const shell = (command, _, { INPUT }) => ({ exitCode: command === "judge" && INPUT !== "yes" ? 1 : 0 });
    const workflow = (maxIterations) => yaml([agent("a", { verification, maxIterations, paths: ["a.js"] })]);
    const options = { shell, input: { word: "fern" } };
    const result = await play(workflow(2), { a: [bad, good] }, options);
    expect([result.status, rulesOf(result)]).toEqual(["succeeded", ["gate-failed"]]);
    expect(result.model.said("a", 2)).toContain(result.findings[0].message);
    const stopped = await play(workflow(1), { a: [bad, good] }, options);
    expect([stopped.status, (await stopped.resume()).status]).toEqual(["failed", "succeeded"]);
  });

  it.each([
    [{ type: "regex_match", pattern: "^0$", in_output_at: ["exit_code"] }, "succeeded"],
    [{ type: "regex_match", pattern: ".", in_output_at: ["x"] }, "failed"],
    [{ type: "subprocess_gate", command: "say", from_output: ["x"] }, "failed"],
    [{ type: "references_input", input_key: "absent" }, "failed"],
    [{ type: "steps_green", ids: ["green"] }, "succeeded"],
    [{ type: "steps_green", ids: ["green", "red"] }, "failed"],
  ])("with the gate %j on a command, the run has %s", async (verification, status) => {
    const steps = [
      run("green", "exit 0"),
      run("red", "exit 3", { onNonZero: "record" }),
      run("last", "say hi", { verification }),
    ];
    expect((await play(yaml(steps))).status).toBe(status);
  });

  it.each([agent("a", { paths: ["a.js"] }), run("a", "put a.js 2", { paths: ["a.js"] }), run("a", "put a.js 2")])(
    "lets a gate's command see what its step has just written (%#)",
    async (step) => {
      const shell = (command, files) =>
        command === "judge" ? { exitCode: files["a.js"] === "2\n" ? 0 : 1 } : toyShell(command, files);
      const workflow = yaml([{ ...step, verification: { type: "subprocess_gate", command: "judge" } }]);
      expect((await play(workflow, { a: [proposal(put("a.js", "2\n"))] }, { shell })).status).toBe("succeeded");
    },
  );

  it("tries a failing command again, but never one that ran out of time", async () => {
    expect(orderOf(await play(yaml([run("a", "exit 1", { maxIterations: 2 }), llm("b", { dependsOn: ["a"] })])))).toBe(
      "a a reporter",
    );
    const result = await play(yaml([run("a", "hang", { maxIterations: 2, onNonZero: "record" })]));
    expect([orderOf(result), rulesOf(result)]).toEqual(["a reporter", ["timeout"]]);
  });

  it("ends an agent at its own deadline, and retries a lost call as often as it says", async () => {
    const hung = await play(yaml([agent("a", { timeoutMs: 20 })]), {}, { tamper: () => new Promise(() => {}) });
    expect(rulesOf(hung)).toEqual(["timeout"]);
    const tamper = () => ({ text: "Lost", finish: "error", failure: { kind: "transient" } });
    expect((await play(yaml([llm("a", { transportRetries: 0 })]), {}, { tamper })).model.requests).toHaveLength(1);
  });

  it.each([agent("a", { paths: ["a.js"] }), run("a", "put a.js 2", { paths: ["a.js"] })])(
    "resumes a $type step at the gate where it was cut short, without doing its work again",
    async (step) => {
      let isBroken = true;
      const shell = (command) => {
        if (command === "judge" && isBroken) throw new Error("No disk");
        return { exitCode: 0, files: command.startsWith("put") ? { "a.js": "2\n" } : {} };
      };
      const workflow = yaml([{ ...step, verification: { type: "subprocess_gate", command: "judge" } }]);
      const stopped = await play(workflow, { a: [proposal(put("a.js", "2\n"))] }, { shell });
      isBroken = false;
      const { changed, commands, model } = await stopped.resume();
      expect([changed, commands.filter((command) => command.startsWith("put")).length + model.requests.length]).toEqual(
        [["a.js"], 1],
      );
    },
  );

  it("waits for each of several people by name, and declines on a no", async () => {
    const ask = (id) => ({ id, type: "human", question: "Go?", to: "ops" });
    const waiting = await play(yaml([ask("a"), ask("b"), llm("c", { dependsOn: ["a", "b"] })]));
    await expect(waiting.answer(true)).rejects.toThrow("waits at a, b");
    await expect(waiting.answer(true, { step: "c" })).rejects.toThrow('does not wait at "c"');
    expect((await waiting.resume()).waiting).toHaveLength(2);
    const ended = await (await waiting.answer(true, { step: "b" })).answer(false);
    expect([ended.status, orderOf(ended)]).toEqual(["declined", "a b reporter"]);
    await expect(ended.answer(true)).rejects.toThrow("waits for no answer");
  });

  it("keeps a credential in a command out of the record, and still runs each command as written", async () => {
    const env = { A_TOKEN: "open-sesame-1", B_TOKEN: "open-sesame-2" };
    const commands = Object.values(env).map((value) => `say ${value}`);
    const steps = [
      { id: "ask", type: "human", question: "Go?" },
      ...commands.map((command, n) => run(`c${n}`, command, { dependsOn: ["ask"] })),
    ];
    const result = await (await play(yaml(steps), {}, { env })).answer(true);
    expect([result.commands, result.recording.includes("open-sesame")]).toEqual([commands, false]);
    await expect(play(yaml(steps), {}, { env, input: env })).rejects.toThrow("holds a credential");
  });
});

describe("what a step may change", () => {
  const both = proposal(put("a.js", "2\n"), put("b.js", "2\n"));

  it("is its globs, whatever it asks for", async () => {
    const needs = { needs: [{ path: "b.js" }] };
    const result = await play(yaml([agent("a", { permissions: { fileGlobs: ["a.*"] } })]), { a: [both, needs, both] });
    expect([result.status, orderOf(result), result.changed]).toEqual(["rejected", "a a a reporter", []]);
    expect(result.model.said("a")).toContain("any that match a.*");
  });

  it("is nothing if it is read-only", async () => {
    const result = await play(yaml([agent("a", { permissions: { accessPreset: "readonly" } })]), { a: [both] });
    expect([result.status, rulesOf(result)]).toEqual(["failed", ["read-only"]]);
  });

  it("is otherwise planned, and amended twice at most", async () => {
    const needs = { needs: [{ path: "b.js", reason: "It must" }] };
    const planner = [plan(["a.js"]), plan(["a.js", "b.js"]), plan([])];
    const result = await play(yaml([agent("a")]), { planner, a: [{ read: ["b.js"] }, both, needs, both] });
    expect([orderOf(result), result.changed]).toEqual(["a planner a planner tester reporter", ["a.js", "b.js"]]);
    expect((await play(yaml([agent("a")]), { planner, a: [needs, needs, needs] })).reason).toContain(
      "no amendment is left",
    );
  });

  it("includes what an earlier step was allowed to delete or rewrite", async () => {
    const steps = [
      agent("a", {
        paths: [
          { path: "a.js", action: "delete" },
          { path: "b*", action: "rewrite" },
        ],
      }),
      agent("b", { paths: ["c.js"], dependsOn: ["a"] }),
    ];
    const script = {
      a: [proposal({ path: "a.js", delete: true }, put("b.js", "2\n"))],
      b: [proposal(put("c.js", "3\n"))],
    };
    const result = await play(yaml(steps), script, { files: { ...FILES, "b.js": "1\r\n" } });
    expect(result.files).toEqual({ "b.js": "2\n", "c.js": "3\n" });
  });

  it("includes the lockfile of its manifest, which the lock command makes", async () => {
    const files = { "package.json": "{}\n", "package-lock.json": "old\n" };
    const reply = proposal(put("package.json", "{ }\n"));
    const locking = (lock) =>
      play(yaml([agent("a", { paths: ["package.json"] })]), { a: [reply, "No"] }, { files, lock });
    expect((await locking("put package-lock.json new")).files["package-lock.json"]).toBe("new\n");
    expect(rulesOf(await locking("exit 1"))).toEqual(["lock-failed"]);
  });

  it("is a command's paths: the rest stays for later commands, and is neither tested nor delivered", async () => {
    const steps = [
      run("one", "put out.txt bad; put b.js left; put a.js early"),
      run("two", "put other.txt 2"),
      agent("edit", { paths: ["b.js"], dependsOn: ["one", "two"] }),
      run("claim", "cat out.txt; cat other.txt; cat b.js; put c.js 3", { paths: ["*.js"], dependsOn: ["edit"] }),
    ];
    const result = await play(yaml(steps), { edit: [proposal(put("b.js", "2\n"))] });
    expect(result.output.stdout_tail).toBe("bad\n2\n2\n");
    expect(result.files).toEqual({ "a.js": "early\n", "b.js": "2\n", "c.js": "3\n" });
    expect(result.steps[0].leftovers).toContain("out.txt");
  });

  it("is a command's folder taken literally", async () => {
    const result = await play(
      yaml([run("a", "put app/[id]/(x)/p.js 1; put app/i/x/p.js 1", { paths: ["app/[id]/(x)/"] })]),
    );
    expect(result.changed).toEqual(["app/[id]/(x)/p.js"]);
  });

  it("is not a file that was claimed and then deleted, however many commands come between", async () => {
    const steps = [
      run("make", "put gen.js 1"),
      run("claim", "say", { paths: ["gen.js"] }),
      agent("drop", { paths: [{ path: "gen.js", action: "delete" }] }),
      ...Array.from({ length: 40 }, (_, n) => run(`n${n}`, `put ${n}.txt 1`)),
      run("all", "say", { paths: ["*.js", "0.txt", "39.txt"] }),
    ].map((step, index, all) => ({ ...step, dependsOn: all.slice(Math.max(0, index - 1), index).map(({ id }) => id) }));
    const result = await play(yaml(steps), { drop: [proposal({ path: "gen.js", delete: true })] });
    expect(result.changed).toEqual(["0.txt", "39.txt"]);
  });

  it("never includes a protected path, even for a command", async () => {
    const result = await play(yaml([run("a", "put .env x", { paths: [".env"] })]));
    expect([result.status, rulesOf(result)]).toEqual(["rejected", ["protected-path .env"]]);
  });
});

describe("budgets", () => {
  const chain = (budget) =>
    yaml([llm("a"), llm("b", { dependsOn: ["a"] }), llm("c", { dependsOn: ["b"] })], { budget });
  const script = { a: ["1"], b: ["2"], c: ["3"] };

  it.each(["$1/run", { tokens: 10 }, { maxTokensIn: 7 }, { maxTokensOut: 3 }, { maxDollars: "1.00" }])(
    "%j lets a step start at the limit but not past it, until it is raised",
    async (budget) => {
      const stopped = await play(chain(budget), script, { tamper: costing(1) });
      expect([orderOf(stopped), stopped.reason]).toEqual(["a b reporter", expect.stringMatching(/^Budget exceeded/)]);
      expect((await stopped.resume({ workflow: chain("$9/run") })).output).toBe("3");
    },
  );

  it("for a day is shared by that workflow's runs", async () => {
    const { journal } = await play(chain("$4/day"), script, { tamper: costing(1) });
    const again = (workflow) => play(workflow, script, { tamper: costing(1), journal });
    expect(orderOf(await again(chain("$4/day")))).toBe("a b reporter");
    await expect(again(chain("$4/day"))).rejects.toThrow("has spent $5.00 today");
    expect((await again({ ...chain("$4/day"), file: "other.yaml" })).status).toBe("succeeded");
  });
});
