import { describe, expect, it } from "vitest";
import { cancelRun, flow } from "../../src/index.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { orderOf, plan, proposal, put, review, spy } from "../support/runs.ts";
import { FILES, item, markdown, play, toyShell, yaml } from "../support/workflows.ts";

const built = (...contents) => contents.map((content) => proposal(put("a.js", content)));
const SEVEN = { planner: [plan(["a.js"])], coder: built("bad\n", "2\n"), "senior-reviewer": [review(), review()] };
const priced = (response) => ({ ...response, usage: { inputTokens: 5, costUsd: 1 } });
const asked = (model) => model.requests.map(({ step, call }) => `${step} ${call}`);
const kept = ({ steps }) => steps.flatMap(({ id, reused }) => (reused ? id : [])).join(" ");

describe("a fork", () => {
  it("keeps all before its step, pays for none of that, and leaves the earlier run alone", async () => {
    const first = await play(undefined, SEVEN, { task: "Task", tamper: priced });
    const model = spy({ ...SEVEN, coder: built("3\n") }, priced);
    const fork = await first.fork({ from: "coder", model });
    expect([asked(model), kept(fork), fork.costUsd, fork.files["a.js"]]).toEqual([
      ["coder 1", "senior-reviewer 1"],
      "planner",
      2,
      "3\n",
    ]);
    expect([fork.forkedFrom, fork.steps[0].agent, (await first.resume()).tree]).toEqual([first.id, "spy", first.tree]);
    expect(fork.commands).toHaveLength(4);
    expect(fork.notices.join("\n")).toMatch(
      /Kept: +planner\n.*No longer valid: coder, senior-reviewer, writer, tester/,
    );
  });

  it("can start at a later attempt, for a second opinion on the last batch", async () => {
    const first = await play(undefined, SEVEN, { task: "Task" });
    const model = spy({ ...SEVEN, "senior-reviewer": [null, review({ maintainability: 0 })] });
    const fork = await first.fork({ from: "senior-reviewer", attempt: 2, model });
    expect([kept(fork), asked(model)]).toEqual([
      "planner coder senior-reviewer writer tester coder",
      ["senior-reviewer 2", "coder 3"],
    ]);
    await expect(first.fork({ from: "codr" })).rejects.toThrow('Did you mean "coder"?');
    await expect(first.fork({ from: "coder", attempt: 3 })).rejects.toThrow("from 1 to 2");
    await expect(first.fork({ from: "coder", model: "nobody" })).rejects.toThrow('no agent "nobody"');
    expect(await first.journal.list()).toHaveLength(2);
  });

  it("follows the earlier run through its failures and resumptions, and tests again when told to", async () => {
    const steps = [
      {
        id: "a",
        type: "agent",
        instruction: "Go",
        paths: ["a.js"],
        verification: { type: "output_contains", value: "Change" },
      },
    ];
    const first = await (await play(yaml(steps), { a: ["No", ...built("2\n")] })).resume();
    const fork = await first.fork({ from: "tester" });
    expect([orderOf(fork), fork.model.requests.length, fork.commands.length]).toEqual([
      "a reporter a tester reporter",
      2,
      3,
    ]);
    expect(orderOf(await fork.fork({}))).toBe(orderOf(fork));
    expect(fork.commands).toHaveLength(3);
  });
});

describe("after an edit of the workflow", () => {
  const llm = (id, prompt, ...dependsOn) => ({ id, type: "llm", prompt, dependsOn });
  const graph = (first, last) =>
    yaml([
      llm("a", first),
      llm("b", "B"),
      llm("c", "C", "a"),
      { id: "d", type: "deterministic", command: last, dependsOn: ["b", "c"] },
    ]);
  const script = { a: ["1"], b: ["2"], c: ["3"] };

  it("resume mends a failed step, and repeats no other, however often it is given the old id", async () => {
    const first = await play(graph("A", "exit 1"), script);
    const workflow = graph("A", "say mended");
    const [second, third] = [await first.resume({ workflow }), await first.resume({ workflow })];
    expect([second.output.stdout_tail, kept(second), third.id]).toEqual(["mended", "a b c", second.id]);
    expect([first.model.requests.length, first.commands]).toEqual([3, ["exit 1", "say mended"]]);
  });

  it("what rests on the edited step is named and done again, and the rest is kept", async () => {
    const fork = await (await play(graph("A", "say"), script)).fork({ workflow: graph("Other", "say") });
    expect([kept(fork), fork.notices.join("\n")]).toEqual(["b", expect.stringMatching(/No longer valid: a, c, d$/m)]);
  });

  const checklist = (last) => markdown(item("Spec"), item("Ask", "<!-- role: human -->"), item("Do", last));
  it.each([
    ["spec.md", "Spec Ask", "succeeded"],
    ["plan.md", "", "waiting"],
  ])("a Markdown step that wrote %s leaves %j", async (name, steps, status) => {
    const content = checklist("Old").text;
    const script = { Spec: [proposal(put(`{@artifacts_path}/${name}`, `${content}\n`))], Do: ["Done"] };
    const first = await (await play(checklist("Old"), script)).answer(true);
    const fork = await first.fork({ workflow: checklist("New") });
    expect([kept(fork), fork.status]).toEqual([steps, status]);
  });

  it("a flow keeps its calls up to the first that differs, and asks a person again about another tree", async () => {
    const child = flow("child", (f) => f.llm`Think`);
    const shipping = (command, edits = true) =>
      flow("ship", async (f) => {
        await f.dispatch(child);
        if (edits) await f.run("put a.js 2", { label: "edit", paths: ["a.js"] });
        return (await f.human("Ship?")) && f.run(command);
      });
    const first = await (await play(shipping("exit 1"), { "child/llm": ["Hm"] })).answer(true);
    await expect(first.resume({ workflow: shipping("say ok") })).rejects.toThrow(`planbound fork ${first.id}`);
    const fork = await first.fork({ workflow: shipping("say ok") });
    expect([kept(fork), fork.output]).toEqual(["child child/llm edit human-1", "ok"]);
    expect((await first.fork({ workflow: shipping("say ok", false) })).status).toBe("waiting");
  });
});

describe("an attempt that is cut short", () => {
  const failingOnce = () => {
    let hasFailed = false;
    return (command, files) => {
      if (hasFailed || files["b.js"] !== "2\n") return toyShell(command, files);
      hasFailed = true;
      throw new Error("No disk");
    };
  };

  it("goes on with the reply that it had", async () => {
    const script = {
      ...SEVEN,
      planner: [plan(["a.js"], ["b.js"])],
      coder: built("2\n"),
      documenter: [proposal(put("b.js", "2\n"))],
    };
    const run = await (await play(undefined, script, { task: "Task", shell: failingOnce() })).resume();
    expect([run.changed, asked(run.model).at(-1)]).toEqual([["a.js", "b.js"], "documenter 1"]);
  });

  it("asks a person about the same plan again", async () => {
    const run = await play(undefined, SEVEN, { task: "Task", approvePlan: true });
    await cancelRun(run.journal, run.id);
    expect([(await run.resume()).waiting, asked(run.model)]).toEqual([run.waiting, ["planner 1"]]);
  });

  it("starts afresh if another step has written since", async () => {
    const editing = (id) => ({ id, type: "agent", instruction: "Go", paths: [`${id}.js`] });
    let isDown = true;
    const tamper = (response) => (isDown ? { text: "Down", finish: "error" } : response);
    const stopped = await play(
      yaml([editing("a"), editing("b")]),
      { a: built("2\n"), b: [proposal(put("b.js", "7\n"))] },
      { tamper },
    );
    isDown = false;
    const run = await stopped.resume();
    expect([run.changed, run.model.requests.at(-1).messages[1].content]).toEqual([
      ["a.js", "b.js"],
      expect.stringContaining("+7"),
    ]);
  });
});

describe("the tests", () => {
  const test = (name) => `it("${name}", () => {});\n`;
  const files = { ...FILES, "a.test.js": test("one") };
  /** A test named "two" needs the new code. */
  const shell = (_, tree) => ({
    exitCode: Object.values(tree).join().includes('"two"') && tree["a.js"] === "1\n" ? 1 : 0,
  });
  const running = (changes, more) =>
    play(
      undefined,
      { ...SEVEN, planner: [plan(changes.map(({ path }) => path))], coder: [proposal(...changes)] },
      { task: "Task", files, shell, ...more },
    );
  const CODE = put("a.js", "2\n");

  it.each([
    [[CODE], 2, undefined, /Tests: passed.*\n- Tree/],
    [[put("b.test.js", test("new"))], 2, undefined, /Tests: passed.*\n- Tree/],
    [[CODE, put("b.test.js", test("two"))], 3, "failed", /new tests fail on the old code/],
    [[CODE, put("b.test.js", test("any"))], 3, "passed", /pass on the old code too/],
    [
      [CODE, put("a.test.js", test("one") + test("two"))],
      4,
      "failed",
      /original versions of the edited tests pass.*\n.*fail on the old code/,
    ],
    // Putting the edited test back gives the base, which has been tested.
    [[put("a.test.js", test("renamed"))], 2, undefined, /original versions of the edited tests pass/],
  ])("run as often as batch %# calls for", async (changes, count, onOldCode, said) => {
    const run = await running(changes);
    expect([run.status, run.commands.length, run.outputOf("tester").newTestsOnOldCode]).toEqual([
      "succeeded",
      count,
      onOldCode,
    ]);
    expect(await renderReport(run.journal, run)).toMatch(said);
  });

  it.each([
    [null, "timed-out"],
    [1, undefined],
  ])("that exit with %j on the old code say no more than that", async (exitCode, said) => {
    const isOld = (tree) => tree["a.js"] === "1\n" && (exitCode === 1 || "b.test.js" in tree);
    const run = await running([CODE, put("b.test.js", test("two"))], {
      shell: (_, tree) => ({ exitCode: isOld(tree) ? exitCode : 0 }),
    });
    expect([run.status, run.outputOf("tester").newTestsOnOldCode]).toEqual(["succeeded", said]);
  });
});
