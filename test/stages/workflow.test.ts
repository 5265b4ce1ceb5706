import { describe, expect, it } from "vitest";
import { memoryJournal, reporter } from "../../src/index.ts";
import { describeRedSuite } from "../../src/runtime/report/tests.ts";
import { edit, orderOf, plan, proposal, put, review, rulesOf, runScript } from "../support/runs.ts";
import { play, yaml } from "../support/workflows.ts";

const files = { "a.js": "1\n", "b.js": "1\n", "README.md": "Old\n" };
const setA = (value) => proposal(put("a.js", `${value}\n`));
const stray = (path) => proposal(put("a.js", "2\n"), put(path, "2\n"));
const needing = (path, action) => ({ ...setA(9), needs: [{ path, action, reason: "It must" }] });
const run = (script, more = {}) =>
  runScript({ files, passes: () => true, ...more, script: { planner: [plan(["a.js"])], coder: [setA(2)], ...script } });
const outputOf = (result, id) => result.steps.findLast((step) => step.id === id).output;
const ROUND = "coder senior-reviewer writer tester";

describe("a planned change", () => {
  it("passes the seven stages, calling a model only where one has work", async () => {
    const result = await run({ planner: [plan(["a.js", "b.js", "new/"])] });
    expect(result).toMatchObject({
      status: "succeeded",
      reason: null,
      output: "Plan",
      changed: ["a.js"],
      tests: "passed",
      costUsd: 0,
    });
    expect(orderOf(result)).toBe(`planner ${ROUND} documenter reporter`);
    expect(result.steps.map(({ agent }) => agent)).toEqual([
      "scripted",
      "scripted",
      "scripted",
      null,
      null,
      null,
      null,
    ]);
    expect(outputOf(result, "reporter").untouched).toEqual(["b.js", "new/"]);
  });

  it("says that nothing was tested when there is no test command", async () => {
    const result = await run({ planner: [{ paths: ["a.js"] }] }, { passes: undefined });
    expect(result).toMatchObject({ status: "succeeded", tests: "none", baseline: null, output: "Make the change" });
  });

  it("may mend a baseline that fails", async () => {
    const result = await run({}, { passes: (tree) => tree["a.js"] === "2\n" });
    expect(result).toMatchObject({ status: "succeeded", baseline: { passed: false } });
  });
});

describe("attempts", () => {
  const failsUnlessOne = { passes: (tree) => tree["a.js"] === "1\n" };

  it("are three, shared between rejections and failing tests, and the last cause names the ending", async () => {
    const failed = await run({ coder: [stray("b.js"), setA(3), setA(4)] }, failsUnlessOne);
    expect(orderOf(failed)).toBe(`planner coder senior-reviewer ${ROUND} ${ROUND} reporter`);
    expect(failed).toMatchObject({
      status: "failed",
      reason: "The tests fail.",
      tests: "failed",
      changed: [],
      tree: null,
    });

    const rejected = await run(
      { coder: [setA(3), setA(4), proposal(put("b.js", ""), put(".env", ""))] },
      failsUnlessOne,
    );
    expect(rejected).toMatchObject({
      status: "rejected",
      reason: "The batch broke the rules protected-path, unplanned-path.",
    });
  });

  it("call no reviewer model for a batch that breaks a rule", async () => {
    const result = await run({ coder: [stray("b.js"), setA(2)], "senior-reviewer": [review()] });
    expect(result.steps.filter(({ id }) => id === "senior-reviewer").map(({ agent }) => agent)).toEqual([
      null,
      "scripted",
    ]);
    expect(result.files).toEqual({ ...files, "a.js": "2\n" });
  });

  it("accept the same batch once a stray that changed nothing is left out", async () => {
    const result = await run({ coder: [proposal(put("a.js", "2\n"), put("b.js", "1\n")), setA(2)] });
    expect([result.status, rulesOf(result)]).toEqual(["succeeded", ["unplanned-path b.js"]]);
  });

  it.each([
    ["a broken rule", { coder: [stray("b.js"), { ...stray("b.js"), summary: "Again" }] }, {}, "rejected"],
    [
      "a weak review",
      {
        coder: [setA(2), proposal(edit("a.js", ["1", "2"]))],
        "senior-reviewer": [review({ maintainability: 1 }), review()],
      },
      {},
      "rejected",
    ],
    ["failing tests", { coder: [setA(2), setA(2)] }, failsUnlessOne, "failed"],
  ])("end early on repeating the result of %s", async (_, script, more, status) => {
    const result = await run(script, more);
    expect(result.status).toBe(status);
    expect(result.reason).toMatch(/came to the same result/);
    expect(result.steps.filter(({ id }) => id === "coder")).toHaveLength(2);
  });

  it("go on after an empty batch, which is rejected like any other", async () => {
    const result = await run({ coder: [setA(2), proposal(), setA(3)] }, { passes: (tree) => tree["a.js"] !== "2\n" });
    expect([result.status, rulesOf(result)]).toEqual(["succeeded", ["tests-failed", "empty-proposal"]]);
  });

  it("do not count undoing the whole change as success", async () => {
    const result = await run({ coder: [setA(2), setA(1), setA(1)] }, failsUnlessOne);
    expect([result.status, rulesOf(result)]).toEqual([
      "rejected",
      ["tests-failed", "empty-proposal", "empty-proposal"],
    ]);
  });

  it("report a test command that runs out of time", async () => {
    const result = await run({}, { shell: () => ({ exitCode: null }) });
    expect(result.findings[0].message).toMatch(/^The test command ran out of time/);
  });
});

describe("the rubric", () => {
  it.each([
    [{ regressionSafety: 2, semanticResolution: 2 }, "merge-ready"],
    [{ regressionSafety: 1 }, "small-follow-up"],
    [{ regressionSafety: 0 }, "rework"],
    [{ semanticResolution: 1 }, "rework"],
    [{ scopeDiscipline: 1, maintainability: 1 }, "rework"],
  ])("reads %o as %s", async (scores, verdict) => {
    const result = await run({ "senior-reviewer": [review(scores)] });
    expect(outputOf(result, "senior-reviewer").verdict).toBe(verdict);
    expect(result.status === "succeeded").toBe(verdict === "merge-ready");
  });

  it("passes the reviewer's remarks to the Coder", async () => {
    const result = await run({
      "senior-reviewer": [review({ maintainability: 1 }, ["Name it", { path: "a.js", message: "Why 2?" }])],
    });
    expect(result.findings.map(({ path, message }) => [path, message])).toEqual([
      [null, "The review calls for a small follow-up: maintainability 1. Every criterion needs 2 or more."],
      [null, "Name it"],
      ["a.js", "Why 2?"],
    ]);
  });
});

describe("amendments", () => {
  it("discard the changes beside them and spend no attempt", async () => {
    const planner = [plan(["a.js"]), plan(["a.js", "b.js"]), plan(["a.js", "b.js", "c.js"])];
    const result = await run({
      planner,
      coder: [needing("b.js"), stray("x.js"), needing("c.js"), stray("y.js"), proposal(put("c.js", "1\n"))],
    });
    expect(result.files).toEqual({ ...files, "c.js": "1\n" });
  });

  it("are two at most", async () => {
    const result = await run({
      planner: Array(4).fill(plan(["a.js"])),
      coder: Array(4).fill({ needs: [{ path: "b.js" }] }),
    });
    expect([result.status, orderOf(result)]).toEqual([
      "rejected",
      "planner coder planner coder planner coder reporter",
    ]);
  });

  it("let a batch through that the old plan rejected", async () => {
    const result = await run({
      planner: [plan(["a.js"]), plan(["a.js", "b.js"])],
      coder: [stray("b.js"), needing("b.js"), stray("b.js")],
    });
    expect(result.changed).toEqual(["a.js", "b.js"]);
  });

  it("replace the plan, except for the entries that a written batch rests on", async () => {
    const result = await run(
      {
        planner: [plan(["a.js", { path: "b.js", action: "delete" }]), plan(["c.js"])],
        coder: [proposal({ path: "b.js", delete: true }), needing("c.js"), setA(2), proposal(put("c.js", "1\n"))],
      },
      { passes: (tree) => "c.js" in tree },
    );
    expect(rulesOf(result)).toEqual(["tests-failed", "amendment-requested c.js", "unplanned-path a.js"]);
    expect(result.changed).toEqual(["b.js", "c.js"]);
  });
});

describe("the original tests", () => {
  const suite = (value) => `test("a", () => expect(a).toBe(${value}));\n`;
  const tested = {
    files: { "a.js": "1\n", "a.test.js": suite(1) },
    passes: (tree) =>
      Object.keys(tree).every((path) => !path.includes("test") || tree[path].includes(`toBe(${tree["a.js"].trim()})`)),
  };
  const bend = proposal(put("a.js", "2\n"), put("a.test.js", suite(2)));

  it("must pass on the new code", async () => {
    const result = await run({ planner: [plan(["a.js", "a.test.js"])], coder: [bend, bend] }, tested);
    expect(result).toMatchObject({ status: "failed", tests: "failed" });
    expect(rulesOf(result)).toEqual(["original-tests-failed"]);
  });

  it("follow a test file that was renamed as it was weakened", async () => {
    const coder = [proposal(put("a.js", "2\n"), { path: "b.test.js", from: "a.test.js", content: suite(2) })];
    expect(rulesOf(await run({ planner: [plan(["a.js", "a.test.js", "b.test.js"])], coder }, tested))).toEqual([
      "original-tests-failed",
    ]);
  });

  it("are excused by an amendment, with nothing more to change", async () => {
    const planner = [plan(["a.js", "a.test.js"]), plan([{ path: "a.test.js", action: "rewrite" }])];
    const result = await run({ planner, coder: [bend, needing("a.test.js", "rewrite"), proposal()] }, tested);
    expect(result).toMatchObject({ status: "succeeded", changed: ["a.js", "a.test.js"] });
  });

  describe("of a suite that already failed", () => {
    const red = { ...tested, files: { "a.js": "0\n", "a.test.js": suite(1) } };
    const expectTheFault = proposal(put("a.test.js", suite(0)));

    it.each([
      ["with the code", bend],
      ["in place of the code", expectTheFault],
    ])("cannot be bent %s", async (_, batch) => {
      const result = await run({ planner: [plan(["a.js", "a.test.js"])], coder: [batch, batch] }, red);
      expect([result.status, rulesOf(result)]).toEqual(["failed", ["original-tests-failed"]]);
    });

    it("cannot be bent by a step of nothing but tests, once another has changed the code", async () => {
      const change = (id, path) => ({ id, type: "agent", instruction: "Go", paths: [path] });
      const result = await play(
        yaml([change("code", "a.js"), change("tests", "a.test.js")]),
        { code: [setA(2)], tests: Array(3).fill(proposal(put("a.test.js", suite(2)))) },
        { files: red.files, test: "test", shell: (_, tree) => ({ exitCode: red.passes(tree) ? 0 : 1 }) },
      );
      expect([result.status, result.reason]).toEqual(["failed", expect.stringContaining("original tests fail")]);
    });

    it("can be mended under a plan of nothing but tests and docs, which the report points out", async () => {
      const script = { planner: [plan(["a.test.js"], ["README.md"])], coder: [expectTheFault] };
      const result = await run({ ...script, documenter: [proposal(put("README.md", "New\n"))] }, red);
      expect(result.changed).toEqual(["README.md", "a.test.js"]);
      expect(describeRedSuite(result)).toMatch(/already failed.*see that they still test as much/);
    });

    it("have the end of their output shown before any model is called", async () => {
      const told = [];
      await run({}, { ...red, onProgress: ({ message, step }) => told.push(message ?? step?.id) });
      expect(told.join("\n")).toMatch(/baseline\n +\| test output\n.*"copy"\.\nplanner/);
    });
  });

  it("are not put back where a deletion is planned, and a file like it arrives", async () => {
    const paths = ["a.js", { path: "a.test.js", action: "delete" }, "b.test.js"];
    const coder = [proposal(put("a.js", "2\n"), { path: "b.test.js", from: "a.test.js", content: suite(2) })];
    expect((await run({ planner: [plan(paths)], coder }, tested)).status).toBe("succeeded");
  });

  it("stay the reason when the Coder then changes nothing", async () => {
    const result = await run({ planner: [plan(["a.js", "a.test.js"])], coder: [bend, proposal(), proposal()] }, tested);
    expect(result.reason).toBe("The original tests fail on the new code. No further change was made.");
  });

  it.each([
    ["a rewritten test", { path: "test/b.test.js", action: "rewrite" }],
    ["a new file of bare assertions", "test/c.test.js"],
  ])("are not held against %s that needs an edited helper", async (_, entry) => {
    const files = { "test/helper.js": "old", "test/b.test.js": "" };
    const passes = (tree) => tree["test/helper.js"] === "new" || !Object.values(tree).includes("use(new)");
    const coder = [proposal(put("test/helper.js", "new"), put(entry.path ?? entry, "use(new)"))];
    expect((await run({ planner: [plan(["test/helper.js", entry])], coder }, { files, passes })).status).toBe(
      "succeeded",
    );
  });

  it("run without the new test files, which may rely on the edits", async () => {
    const seen = [];
    const coder = [proposal(put("a.test.js", `${suite(1)}\n`), put("new.test.js", suite(1)))];
    const result = await run(
      { planner: [plan(["a.test.js", "new.test.js"])], coder },
      { ...tested, passes: (tree) => seen.push(tree) },
    );
    // Without them the tree is the base again, which has passed already.
    expect(seen).toEqual([tested.files, result.files]);
    expect(outputOf(result, "tester").originalTests).toBe("passed");
  });
});

describe("lockfiles", () => {
  const manifest = (version) => put("pkg/package.json", `{"version":"${version}"}`);
  const locking = {
    files: { "pkg/package.json": manifest(1).content, "yarn.lock": "1", "a.js": "1\n" },
    lock: "lock",
    shell: (command, tree) =>
      command === "lock"
        ? {
            exitCode: tree["pkg/package.json"].includes("bad") ? 1 : 0,
            files: { "yarn.lock": tree["pkg/package.json"], "a.js": "litter" },
          }
        : { exitCode: 0 },
  };
  const planner = [plan(["pkg/package.json", "a.js"])];

  it("are planned with their manifest and regenerated before the review, in place of the model's own", async () => {
    const result = await run({ planner, coder: [proposal(manifest(2), put("yarn.lock", "guess"))] }, locking);
    expect(outputOf(result, "planner").paths.at(-1)).toEqual({
      path: "yarn.lock",
      action: "rewrite",
      lockfileOf: "pkg/package.json",
    });
    expect(result.files).toEqual({
      "pkg/package.json": manifest(2).content,
      "yarn.lock": manifest(2).content,
      "a.js": "1\n",
    });
  });

  it("are left alone while their manifest is", async () => {
    expect((await run({ planner }, locking)).changed).toEqual(["a.js"]);
  });

  it("follow Go's imports, and bring what the tool wrote into go.mod", async () => {
    const shell = (command) => ({
      exitCode: 0,
      files: command === "lock" ? { "go.mod": "tidy", "go.sum": "sums" } : {},
    });
    const go = { files: { "go.mod": "module a" }, lock: "lock", shell };
    const changed = async (...paths) => {
      const coder = [proposal(...paths.map((path) => put(path, "new")))];
      return (await run({ planner: [plan(["go.mod", ...paths])], coder }, go)).changed;
    };
    expect(await changed("a.go", "a.txt")).toEqual(["a.go", "a.txt", "go.mod", "go.sum"]);
    expect(await changed("a.txt")).toEqual(["a.txt"]);
  });

  it("send the batch back when the lock command fails", async () => {
    const result = await run({ planner, coder: [proposal(manifest("bad")), proposal(manifest(2))] }, locking);
    expect([result.status, rulesOf(result)]).toEqual(["succeeded", ["lock-failed"]]);
  });

  it.each([
    ["lock", ["go.mod", "go.sum"]],
    [undefined, ["go.mod"]],
  ])("that do not exist are planned only if there is a command to make them: %s", async (lock, paths) => {
    const result = await run({ planner: [plan(["go.mod"])] }, { lock });
    expect(outputOf(result, "planner").paths.map(({ path }) => path)).toEqual(paths);
  });
});

describe("the Documenter", () => {
  const planner = [plan(["a.js"], ["README.md"])];
  const newDocs = put("README.md", "New\n");

  it.each([[() => true], [undefined]])("delivers the planned docs with the code", async (passes) => {
    const result = await run({ planner, documenter: [proposal(newDocs)] }, { passes });
    expect(result.files).toEqual({ ...files, "a.js": "2\n", "README.md": "New\n" });
  });

  it("may find nothing to add", async () => {
    expect(outputOf(await run({ planner }), "documenter").docs).toBe("unchanged");
  });

  it.each([
    ["touches code", [proposal(newDocs, put("a.js", "3\n"))], "unplanned-path a.js"],
    ["breaks the tests", [proposal(put("README.md", "Broken\n"))], "tests-failed"],
    ["makes no sense", ["Hm", "Hm", "Hm"], "unusable-reply"],
  ])("has a batch that %s dropped and reported, and the tested code delivered", async (_, documenter, rule) => {
    const result = await run({ planner, documenter }, { passes: (tree) => tree["README.md"] !== "Broken\n" });
    expect([result.status, result.tests, rulesOf(result)]).toEqual(["succeeded", "passed", [rule]]);
    expect(result.files).toEqual({ ...files, "a.js": "2\n" });
  });

  it("cannot undo the Coder's change and leave a success with nothing in it", async () => {
    const result = await run({
      planner,
      coder: [proposal(newDocs)],
      documenter: [proposal(put("README.md", "Old\n"))],
    });
    expect(result.files["README.md"]).toBe("New\n");
  });
});

describe("unusable replies", () => {
  it("are asked for again without spending an attempt", async () => {
    const result = await run({
      planner: ["?", "?", plan(["a.js"])],
      coder: ["?", "?", stray("b.js"), "?", "?", setA(2)],
    });
    expect(result.status).toBe("succeeded");
  });

  it("fail the step at the third, with the raw text kept", async () => {
    const journal = memoryJournal();
    const raw = `Usage limit reached. ${"More. ".repeat(100)}`;
    const result = await run({ coder: ["?", "?", raw, setA(2)] }, { journal });
    expect([result.status, orderOf(result)]).toEqual(["failed", "planner coder reporter"]);
    expect(result.reason).toMatch(/^Step coder got no usable reply in 3 calls\..*"Usage limit reached/);
    const [kept] = await journal.objects(result.id, [result.findings[0].evidence]);
    expect(Buffer.from(kept.bytes).toString()).toBe(raw);
  });

  it("name the step whose script ran out", async () => {
    expect((await run({ coder: [] })).reason).toBe(
      'Step coder failed: The script has no reply number 1 for "coder". Add one.',
    );
  });
});

it.each([{ tests: null }, { tests: "failed" }])(
  "the Reporter delivers nothing when the written tree is %o",
  (written) => {
    const stage = { step: { id: "reporter" }, work: { written }, memory: null, outcome: null };
    const { outcome } = reporter(stage, { type: "started", findings: [], ending: null }).state;
    expect(outcome).toMatchObject({ type: "failed", output: { tree: null, changed: [] } });
  },
);
