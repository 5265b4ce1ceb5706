import { describe, expect, it } from "vitest";
import { scripted } from "../../src/index.ts";
import { edit, orderOf, plan, proposal, put, review, rulesOf } from "../support/runs.ts";
import { check, FILES, item, markdown, play } from "../support/workflows.ts";

const PLAN = "{@artifacts_path}/plan.md";
const rewriting = (...steps) => proposal(put(PLAN, steps.join("\n")));
const outline = async (text) =>
  (await check({ file: "w.md", text })).steps.map(({ name, agent, state }) => [name, agent, state]);

describe("reading a file", () => {
  const CLEAN = "### [ ] Step: One\n<!-- agent: Fast -->\nDo it.\n\n### [x] Step: Two\n";

  it.each([
    ["as it is", CLEAN],
    ["with CRLF and a byte order mark", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["with lone carriage returns", CLEAN.replaceAll("\n", "\r")],
    ["with a title and front matter", `---\ntitle: x\n---\n# Title\n\n${CLEAN}`],
    ["in other case and spacing", "###  []  STEP :  One ##\n  <!--Agent:Fast-->  \n###\t[X] step:Two"],
    ["with steps in fences and comments", `${CLEAN}~~~~\n### [ ] No\n~~~\n~~~~\n<!--\n### [ ] Nor\n-->\n### [a](link)`],
  ])("gives the same steps %s", async (_, text) => {
    expect(await outline(text)).toEqual([
      ["One", "Fast", "pending"],
      ["Two", null, "done"],
    ]);
  });

  it.each([
    ["\n### [?] Odd", 'w.md:2: The heading "### [?] Odd" has the unknown mark'],
    ["### [ ] Step:", "gives its step no name"],
    [item("A", "<!-- agent: -->"), 'w.md:2: In the step "A", the "agent" comment is empty'],
    [item("A", "<!-- role: planer -->"), 'Did you mean "planner"?'],
    [item("A", "<!-- paths: ../x -->"), "no plain path"],
    [item("A", "<!-- paths: a -->", "<!-- paths: b -->"), 'a second "paths" comment'],
    [item("A", "<!-- gate: { type: [ -->"), "write it as { type"],
    [item("A", "<!-- gate: exit_code -->"), "for commands alone"],
    [item("A", "<!-- role: human -->", "<!-- paths: a -->"), 'a human step has no use for "paths"'],
    [item("A", "<!-- agent: a -->", "<!-- panel: b -->"), "not both"],
    [item("A", "<!-- paths:", "  a.js", "-->"), 'w.md:2: A "paths" comment counts only on one line'],
    [item("A", "<!-- role: human --> Go?"), '"role" comment counts only'],
    [item("A", "## Notes", "<!-- gate: verdict -->"), "within a step"],
    [item("A", "<!-- role: coder -->"), "three pending steps in a row"],
    [item("A", "<!-- role: tester -->"), "a pending writer step before it"],
    [`${item("A")}\n`.repeat(501), "more than 500 steps"],
    ["x".repeat(2 ** 20 + 1), "may have 1048576"],
    [" \n", "w.md is empty"],
  ])("refuses file %#", (text, message) => expect(outline(text)).rejects.toThrow(message));

  it("warns of what looks like a step or a comment, and is neither", async () => {
    const text = item("A", "<!-- agent: claude -->", "<!-- agent: codex -->", "<!-- path: a -->", "#### [ ] Step: B");
    expect((await check({ file: "w.md", text })).warnings).toEqual([
      expect.stringMatching(/^w\.md:5: .* is no step/),
      expect.stringMatching(/^w\.md:3: .* It uses "claude"/),
      expect.stringMatching(/^w\.md:4: .* Did you mean "paths"/),
    ]);
  });
});

it.each([
  [item("A <!-- agent: b -->"), /^w.md:1: A "agent" comment counts only/],
  [item("A", "Write `<!-- paths: x -->` there."), /^$/],
  [item("A", "```js", "x", item("B")), /^w.md:2: .* never closed/],
  [item("A", "<!-- note", item("B")), /^w.md:2: .* never closed/],
  [item("A", "```", item("B"), "```"), /^$/],
])("check says of %j: %s", async (text, warning) => {
  expect((await check({ file: "w.md", text })).warnings.join()).toMatch(warning);
});

describe("running", () => {
  it("keeps a glob's braces whole", async () => {
    const run = await play(markdown(item("A", "<!-- paths: {a,c}.js, d.js -->")), {
      A: [proposal(put("a.js", "2\n"))],
    });
    expect(run.changed).toEqual(["a.js"]);
  });

  it("verifies the tree that a step leaves after a review sent it back", async () => {
    const files = { ...FILES, ".zenflow/settings.json": '{ "verification_script": "verify" }' };
    const A = ["2\n", "bad\n", "bad\n", "bad\n"].map((content) => proposal(put("a.js", content)));
    const workflow = markdown(item("A", "<!-- paths: a.js -->"), item("R", "<!-- role: reviewer -->"));
    const run = await play(workflow, { A, R: [review({ maintainability: 1 }), review()] }, { files });
    expect(run).toMatchObject({ status: "failed", tests: "failed", changed: [] });
  });

  it("runs a gate's command with its credential, and records none", async () => {
    const env = { MY_TOKEN: "open-sesame-42" };
    const gate = `<!-- gate: { type: subprocess_gate, command: "say ${env.MY_TOKEN}" } -->`;
    const run = await play(
      markdown(item(`A ${env.MY_TOKEN}`, gate)),
      {},
      { env, tamper: () => ({ text: "Ok", finish: "stop" }) },
    );
    expect([run.commands.at(-1), run.recording.includes(env.MY_TOKEN)]).toEqual([`say ${env.MY_TOKEN}`, false]);
  });

  it("checks the agents of later steps before it takes an answer", async () => {
    const run = await play(markdown(item("Ask", "<!-- role: human -->"), item("B")), { B: ["Done"] });
    await expect(run.answer(true, {}, { model: undefined, steps: undefined, script: "absent.yaml" })).rejects.toThrow(
      "Cannot read",
    );
    await expect(run.answer(true, {}, { model: "nobody" })).rejects.toThrow('no agent "nobody"');
    expect((await run.answer(true)).output).toBe("Done");
  });

  it("passes artifacts and answers on, ticks the plan, and delivers neither", async () => {
    const workflow = markdown(
      "Be {brief} in {task_id}.",
      item("Spec", "Write {@artifacts_path}/spec.md"),
      item("Build"),
      item("Build"),
    );
    const run = await play(workflow, {
      Spec: [
        {
          summary: "It is short",
          changes: [put("{@artifacts_path}/spec.md", "Use two"), put("{@artifacts_path}/x", "")],
        },
      ],
      planner: [plan(["a.js"])],
      Build: [
        proposal(put("a.js", "2\n"), edit("{@artifacts_path}/spec.md", ["two", "2"]), {
          path: "{@artifacts_path}/x",
          delete: true,
        }),
      ],
      "Build#2": ["Nothing left"],
    });
    const folder = `.zenflow/tasks/${run.id}`;
    expect(orderOf(run)).toBe("Spec Build planner Build#2 tester reporter");
    expect(run).toMatchObject({
      output: "Nothing left",
      tests: "passed",
      files: { ...FILES, "a.js": "2\n" },
      changed: ["a.js"],
    });
    expect(Object.keys(run.artifacts)).toEqual([`${folder}/plan.md`, `${folder}/spec.md`]);
    expect([await run.artifact("spec.md"), (await run.artifact("plan.md")).match(/\[x\]/g).length]).toEqual([
      "Use 2",
      3,
    ]);
    expect(run.model.said("Spec")).toMatch(new RegExp(`Be \\{brief\\} in ${run.id}.*Write ${folder}/spec.md`, "s"));
    expect(run.model.said("planner")).toMatch(/It is short.*Use two.*The step to plan/s);
    expect(run.model.said("planner")).not.toContain("Use 2");
  });

  it("switches the agent at each step", async () => {
    const steps = { A: { ...scripted({ A: ["a"] }), name: "first" }, B: { ...scripted({ B: ["b"] }), name: "second" } };
    const run = await play(markdown(item("A"), item("B")), {}, { steps });
    expect(run.steps.map(({ agent }) => agent)).toEqual(["first", "second", null]);
  });

  it("runs only what is pending, and asks before a blocked step", async () => {
    const run = await play(markdown("### [x] A", "### [-] B", "### [!] C", "### [x] D", item("E")), {
      C: ["c"],
      E: ["e"],
    });
    expect(run.waiting).toEqual([{ step: "C/blocked", question: expect.stringContaining("blocked"), to: null }]);
    expect(run.notices).toContain('The step "B" is marked [-], so it is passed over.');
    const ended = await run.answer(true, { note: "The key is in the drawer" });
    expect(orderOf(ended)).toBe("C/blocked C E reporter");
    expect(ended.model.said("C")).toContain("in the drawer");
  });

  it("sends a file with no steps to one agent, whole", async () => {
    const run = await play(markdown("# Auto", "Tidy up."), { agent: ["Done"] });
    expect([orderOf(run), run.model.said("agent")]).toEqual(["agent reporter", expect.stringContaining("Tidy up.")]);
  });

  it.each([
    [put("{@artifacts_path}/../../../a.js", "2"), "unsafe-path"],
    [put("{@artifacts_path}/plan.md/x", "2"), "unsafe-path"],
    [edit(PLAN, ["no such text", ""]), "bad-edit"],
  ])("rejects the artifact %j", async (change, rule) => {
    const run = await play(markdown(item("A", "<!-- paths: a.js -->")), { A: [proposal(change), "Gave up"] });
    expect([run.findings.map((found) => found.rule), run.changed]).toEqual([[rule], []]);
  });

  it("keeps 200 artifacts at most", async () => {
    const many = Array.from({ length: 200 }, (_, index) => put(`{@artifacts_path}/${index}`, ""));
    expect((await play(markdown(item("A")), { A: [proposal(...many), "Fine"] })).findings[0].message).toContain("200");
  });

  it("holds agent steps to the plan of a Planner step before them", async () => {
    const run = await play(markdown(item("Plan", "<!-- role: planner -->"), item("Do")), {
      Plan: [plan(["a.js"])],
      Do: [proposal(put("b.js", "2\n")), proposal(put("a.js", "2\n"))],
    });
    expect([orderOf(run), rulesOf(run)]).toEqual(["Plan Do Do tester reporter", ["unplanned-path b.js"]]);
  });

  it("takes setup and verification from .zenflow/settings.json, and tests no tree twice", async () => {
    const settings =
      '\ufeff{ "setup_script": "say ready", "verification_script": "verify", "dev_script": "x", "copy_files": [] }';
    const script = { A: [proposal(put("a.js", "bad\n")), proposal(put("a.js", "2\n"))], B: ["Fine"] };
    const files = { ...FILES, ".zenflow/settings.json": settings };
    const run = await play(markdown(item("A", "<!-- paths: a.js -->"), item("B")), script, { files });
    expect([orderOf(run), rulesOf(run), run.tests]).toEqual(["A A B reporter", ["verification-failed"], "passed"]);
    expect(run.commands.filter((command) => command === "verify")).toHaveLength(3);
    expect(run.commands[0]).toBe("say ready");
  });

  it("fails when the tree that it would deliver fails the tests", async () => {
    const run = await play(markdown(item("A", "<!-- paths: a.js -->")), { A: [proposal(put("a.js", "bad\n"))] });
    expect(run).toMatchObject({
      status: "failed",
      tests: "failed",
      changed: [],
      tree: null,
      writtenTree: expect.any(String),
    });
  });
});

describe("a step that rewrites the plan", () => {
  it("replaces the pending steps, and grants no paths", async () => {
    const run = await play(markdown("### [x] Old", item("Plan"), item("Later")), {
      Plan: [rewriting(item("Old"), item("Plan"), item("New", "<!-- paths: b.js -->"))],
      planner: [plan(["a.js"])],
      New: [proposal(put("b.js", "2\n")), "No"],
    });
    expect([orderOf(run), rulesOf(run)]).toEqual(["Plan New planner New reporter", ["unplanned-path b.js"]]);
  });

  const [ASK, JUDGE] = [item("Ask", "<!-- role: human -->"), item("Judge", "<!-- role: reviewer -->")];
  it.each([
    [[ASK, item("Do")], [item("Do"), ASK], 'cannot come just before "Ask"'],
    [[ASK, item("Do")], [item("New"), ASK], 'cannot come just before "Ask"'],
    [[item("Do"), JUDGE], [JUDGE, item("Do")], 'cannot come after "Judge"'],
    [[item("Do"), JUDGE], [JUDGE, item("New")], 'cannot come after "Judge"'],
    [["### [!] Risky"], [item("Risky now")], 'Only a person may change the step "Risky"'],
    [[item("Do")], null, "no steps left"],
  ])("cannot turn %j into %j", async (steps, wanted, message) => {
    const reply = wanted ? rewriting(item("A"), ...wanted) : rewriting("1. Edit a.js");
    const run = await play(markdown(item("A"), ...steps), { A: [reply, reply, reply] });
    expect([run.status, run.reason]).toEqual(["rejected", expect.stringContaining(message)]);
  });

  it("may add steps where some were pending, and is seen to drop the others", async () => {
    const A = [rewriting(item("A"), ASK, item("New"))];
    const run = await (await play(markdown(item("A"), ASK, item("Do")), { A, New: ["Done"] })).answer(true);
    expect([orderOf(run), run.dropped]).toEqual(["A Ask New reporter", ["Do"]]);
    expect(run.notices).toContain('The plan was rewritten, and the step "Do" will not run.');
  });

  it.each([["Think."], []])("does not run again for having renamed itself", async (...body) => {
    const run = await play(markdown(item("A", ...body)), { A: [rewriting("### [ ] Step 1: A", ...body)] });
    expect(orderOf(run)).toBe("A reporter");
  });

  it("loses only that rewrite if it spoils the plan while mending its work for a review", async () => {
    const A = [proposal(put("a.js", "2\n")), proposal(put("a.js", "3\n"), put(PLAN, "### [?] A"))];
    const script = { A, Judge: [review({ maintainability: 1 }), review()] };
    expect((await play(markdown(item("A", "<!-- paths: a.js -->"), JUDGE), script)).status).toBe("succeeded");
  });

  it("may block itself, which parks the run", async () => {
    const run = await play(markdown(item("A")), { A: [rewriting("### [!] Step: A")], "A#2": ["Now it works"] });
    expect([run.status, (await run.answer(true)).output]).toEqual(["waiting", "Now it works"]);
  });

  it.each([
    ["drops a guarded step", rewriting(item("A")), "Keep it pending"],
    ["ticks a guarded step", rewriting(item("A"), "### [x] Step: Sign"), "Keep it pending"],
    ["has too many steps", rewriting(...Array(101).fill(item("X"))), "more than 100 steps"],
    ["is too long", rewriting("x".repeat(2 ** 20 + 1)), "characters long"],
    ["cannot be read", rewriting("### [?] A"), "unknown mark"],
  ])("is told so if it %s, and the plan is put back", async (_, reply, message) => {
    const workflow = markdown(item("A"), item("Sign", "<!-- role: human -->"));
    const run = await play(workflow, { A: [reply, "Sorry"] });
    expect([orderOf(run), run.model.said("A", 2)]).toEqual(["A A Sign", expect.stringContaining(message)]);
    expect((await play(workflow, { A: [reply, reply, reply] })).status).toBe("rejected");
  });

  it("cannot hand work to an agent that the user never named", async () => {
    const steps = { A: scripted({ A: Array(3).fill(rewriting(item("A"), item("B", "<!-- agent: claude -->"))) }) };
    expect((await play(markdown(item("A")), {}, { model: undefined, steps })).reason).toContain('no preset "claude"');
  });
});

describe("the seven stages", () => {
  const script = {
    planner: [plan(["a.js"], ["b.js"])],
    coder: [proposal(put("c.js", "")), proposal(put("a.js", "bad\n")), proposal(put("a.js", "2\n"))],
    "senior-reviewer": [review(), review()],
    documenter: [proposal(put("b.js", "2\n"))],
  };

  it("decide alike as a built-in file and as the default", async () => {
    const decided = async (workflow) => {
      const { steps, tree, output } = await play(workflow, script, { task: "Task" });
      return [steps.map(({ id, outcome, output }) => [id, outcome, output]), tree, output];
    };
    expect(await decided("seven-stages")).toEqual(await decided(undefined));
  });

  it("can wait for their plan to be approved", async () => {
    const start = () => play(undefined, script, { task: "Task", approvePlan: true });
    const run = await start();
    expect([orderOf(run), run.waiting[0].question]).toEqual(["planner", expect.stringContaining("edit a.js")]);
    expect((await run.answer(true)).changed).toEqual(["a.js", "b.js"]);
    expect(await (await start()).answer(false)).toMatchObject({ status: "declined", changed: [] });
  });

  it("need a task, and yield to a file of the same name", async () => {
    await expect(play("seven-stages")).rejects.toThrow("no task");
    const files = { ".zenflow/workflows/seven-stages.md": item("Mine") };
    expect(orderOf(await play("seven-stages", { Mine: ["Hello"] }, { files }))).toBe("Mine reporter");
    await expect(play("seven-stage")).rejects.toThrow('Did you mean "seven-stages"?');
    await expect(
      play("x", {}, { files: { ".planbound/workflows/x.md": "a", ".planbound/workflows/x.yml": "a" } }),
    ).rejects.toThrow("Keep one");
  });
});

it("runs a built-in workflow as plain run does, whatever Zenflow's settings say", async () => {
  const files = { ...FILES, ".zenflow/settings.json": '{ "verification_script": "exit 1" }' };
  const script = { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] };
  expect(await play("seven-stages", script, { files, task: "Go" })).toMatchObject({
    status: "succeeded",
    testCommand: "test",
  });
});
