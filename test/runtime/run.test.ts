import { describe, expect, it } from "vitest";
import { memoryJournal, memoryWorkspace, Refusal, runWorkflow, scripted } from "../../src/index.ts";
import { orderOf, plan, proposal, put, review, rulesOf, runScript, spy } from "../support/runs.ts";

const files = { "a.js": "const a = 1;\n", "b.js": "unplanned content\n" };
const script = { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "const a = 2;\n"))] };

it("rehearses with no options but a task, and says first that no model was called", async () => {
  const progress = [];
  const run = await runWorkflow({ task: "Try it", onProgress: (event) => progress.push(event) });
  expect(run).toMatchObject({ status: "succeeded", changed: ["planbound-rehearsal.md"] });
  expect(progress[0].message).toMatch(/^No model was called/);
});

describe("an adapter", () => {
  it("gets the step, the call's number, the role's page and the reply's schema", async () => {
    const model = spy({ ...script, coder: ["Hm", ...script.coder] });
    await runScript({ files, script, model });
    expect(model.requests.map(({ step, call }) => `${step} ${call}`)).toEqual([
      "planner 1",
      "coder 1",
      "coder 2",
      "senior-reviewer 1",
    ]);
    expect(model.shown("planner")[0]).toEqual({
      role: "system",
      content: expect.stringMatching(/^You are the Planner/),
    });
    expect(Object.keys(model.requests[0].schema.properties)).toContain("paths");
    expect(Object.keys(model.requests[1].schema.properties.changes.anyOf[0].items.properties)).toContain("edits");
    expect(model.shown("coder", 2).slice(2)).toEqual([
      { role: "assistant", content: "Hm" },
      { role: "user", content: expect.stringMatching(/^The reply holds no JSON object/) },
    ]);
  });

  it("is shown what its role needs, and the Planner no proposal", async () => {
    const model = spy({
      planner: [plan(["a.js"]), plan(["a.js", "c.js"], ["README.md"])],
      coder: [
        proposal(put("a.js", "const a = 7;\n")),
        { needs: [{ path: "c.js", reason: "For seven" }] },
        proposal(put("x.js", "stray")),
        proposal(put("c.js", "c\n")),
      ],
      "senior-reviewer": [review(), review()],
    });
    await runScript({ files, script, model, passes: (tree) => "c.js" in tree, protect: ["b.js"] });
    expect(model.said("planner")).toMatch(
      /may not change: b\.js.*failed before any change.*test output.*a\.js\nb\.js/s,
    );
    expect(model.said("planner", 2)).toMatch(/The Coder asks to edit c\.js: For seven/);
    expect(model.said("planner", 2)).not.toContain("a = 7");
    expect(model.said("coder")).toContain("const a = 1;");
    expect(model.said("coder")).not.toContain("unplanned content");
    expect(model.said("coder", 3)).toMatch(/const a = 7;.*tests-failed.*test output/s);
    expect(model.said("coder", 4)).toMatch(/rejected and discarded.*stray.*unplanned-path: x\.js/s);
    expect(model.said("senior-reviewer", 2)).toMatch(/-const a = 1;\n\+const a = 7;.*c\.js: added/s);
    expect(model.said("senior-reviewer", 2)).toMatch(/## Plan\n.*- a\.js \(edit\)\n- c\.js \(edit\)/s);
    expect(model.said("documenter")).toMatch(/README\.md: does not exist yet.*\+const a = 7;/s);
  });

  it("is shown no credential and no protected file", async () => {
    const token = `ghp_${"a1B2c3".repeat(6)}`;
    const model = spy({ ...script, planner: [plan(["a.js", ".env"])] });
    await runScript({ files: { "a.js": `use("${token}");\n`, ".env": "A=plainword" }, script, model });
    expect(JSON.stringify(model.requests)).not.toMatch(new RegExp(`${token}|plainword`));
  });

  it("has its usage summed, and an unknown price reported as unknown", async () => {
    const priced = (costUsd) =>
      spy(script, (response, { step }) => ({
        ...response,
        usage: { inputTokens: 7, outputTokens: 3, costUsd: step === "coder" ? costUsd : 0.25 },
      }));
    const known = await runScript({ files, script, model: priced(1) });
    expect([known.costUsd, known.steps[1]]).toMatchObject([1.5, { agent: "spy", tokens: 10, costUsd: 1 }]);
    expect((await runScript({ files, script, model: priced(undefined) })).costUsd).toBeNull();
    const capped = await runScript({ files, script, model: priced(1), budget: { dollars: 1 } });
    expect([capped.status, orderOf(capped)]).toEqual(["failed", "planner coder reporter"]);
  });

  it.each([
    ["says that it ran out of tokens", (response) => ({ ...response, finish: "length" }), /cut off/],
    ["throws", () => Promise.reject(new Error("No route")), /^Step planner failed: No route$/],
    ["returns nonsense", () => ({ text: 1 }), /adapter's response is unusable\. text:/],
    ["never answers", () => new Promise(() => {}), /did not answer within 0\.05 s/, { timeout: "50ms" }],
  ])("that %s fails the run", async (_, tamper, reason, options = {}) => {
    const run = await runScript({
      files,
      script,
      model: spy({ planner: Array(3).fill(plan(["a.js"])) }, tamper),
      ...options,
    });
    expect([run.status, orderOf(run), run.reason]).toEqual([
      "failed",
      "planner reporter",
      expect.stringMatching(reason),
    ]);
  });

  it("is aborted when the run is canceled, and its cost is unknown", async () => {
    const controller = new AbortController();
    let heard: AbortSignal;
    const model = spy(script, (_response, _request, { signal }) => {
      heard = signal;
      controller.abort();
      return new Promise(() => {});
    });
    const run = await runScript({ files, script, model, signal: controller.signal });
    expect([run.status, orderOf(run), run.costUsd, heard.aborted]).toEqual([
      "canceled",
      "planner reporter",
      null,
      true,
    ]);
  });

  it("is not called until the journal holds the decision to call it", async () => {
    const journal = memoryJournal();
    const slow = {
      ...journal,
      append: (appendage) => new Promise((resolve) => setTimeout(resolve, 2)).then(() => journal.append(appendage)),
    };
    const lastJournaled = [];
    const model = spy(script, async (response) => {
      const [{ id }] = await journal.list();
      lastJournaled.push((await journal.read(id)).at(-1).decisions.find(({ effect }) => effect).effect);
      return response;
    });
    await runScript({ files, script, model, journal: slow });
    expect(lastJournaled).toEqual(["plan", "code", "score"]);
  });
});

describe("planbound.yaml", () => {
  const withConfig = (text, more) => runScript({ files: { ...files, "planbound.yaml": text }, script, ...more });

  it.each([
    "protect: [a.js]",
    "\uFEFF# Ours\r\nprotect:\r\n  - ' a.js '\r\ntest:\r\n",
    "# Ours\rprotect: a.js\r",
    '{"allow": ["src/**"]}',
  ])("is read from %j", async (text) => expect(rulesOf(await withConfig(text))).toEqual(["protected-path a.js"]));

  it("may be empty, and gives way to the caller's options", async () => {
    expect((await withConfig("# Nothing yet\n")).status).toBe("succeeded");
    expect((await withConfig("allow: [src]", { allow: ["*.js"] })).status).toBe("succeeded");
  });

  it.each([
    ["protekt: [a]", 'planbound.yaml: protekt: unknown key "protekt". Did you mean "protect"?'],
    ["Test: make", 'Did you mean "test"?'],
    ["budget: { dolars: 1 }", 'budget.dolars: unknown key "dolars". Did you mean "dollars"?'],
    ["test: true", "test: write a shell command"],
    ["test: ' '", "test: the command is empty."],
    ["timeout: 30", "timeout: write a duration with its unit"],
    ["timeout: 30d", "at most 20d"],
    ["allow: ['!src']", 'cannot start with "!"'],
    ["protect: ['src\\billing']", "not a backslash"],
    ["- test: make", "planbound.yaml holds a list"],
    ["test: a\ntest: b", 'planbound.yaml:2: The key "test" appears twice.'],
    ["test: a\n---\ntest: b", "planbound.yaml:2: A second document starts here."],
    ["<<: 1", "planbound.yaml: This is not valid YAML: Merge sources must be maps"],
    ["protect: [*.pem]", "Put a glob in quotes."],
    [Buffer.from("\uFEFFtest: make", "utf16le"), "Save it as UTF-8"],
  ])("is refused for %j, before anything is recorded", async (text, message) => {
    const journal = memoryJournal();
    const error = await withConfig(text, { journal }).catch((refusal) => refusal);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toContain(message);
    expect(await journal.list()).toEqual([]);
  });
});

it.each([
  [() => ({ task: " " }), /no task/],
  [() => ({ task: "F\0i\0x\0" }), /NUL.*UTF-8/],
  [() => ({ model: {} }), /no "complete" method/],
  [() => ({ model: scripted({ senior_reviewer: [] }) }), /Did you mean "senior-reviewer"/],
  [() => ({ model: scripted({ coder: {} }) }), /"coder" must be a list/],
  [() => ({ tests: "make" }), /Did you mean "test"/],
  [() => ({ workspace: memoryWorkspace({ "../a": "" }) }), /climbs/],
  [() => ({ workspace: memoryWorkspace({ "planbound.yaml": "", "planbound.yml": "" }) }), /Keep only planbound\.yaml/],
  [
    () => ({ setup: "make", workspace: memoryWorkspace({}, { shell: () => ({ exitCode: 3, output: "No rule" }) }) }),
    /status 3: make\nNo rule/,
  ],
])("refuses to start with %s", async (options, message) => {
  await expect((async () => runWorkflow({ task: "Task", ...options() }))()).rejects.toThrow(message);
});
