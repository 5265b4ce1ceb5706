// Each of the seven reducers on its own. workflow.test.ts has them working together.
import { describe, expect, it } from "vitest";
import { coder, documenter, planner, reporter, seniorReviewer, tester, writer } from "../../src/index.ts";
import { applyRules, describeBrokenRules } from "../../src/stages/shared/batch.ts";
import {
  added,
  baselineThat,
  CANDIDATE,
  COMMANDS,
  doneWith,
  entry,
  FINDING,
  inspected,
  modified,
  planOf,
  sit,
  stoppedFor,
  tested,
  WRITTEN,
  workWith,
} from "../support/desk.ts";
import { review } from "../support/runs.ts";

const BATCH = {
  author: "coder",
  summary: "Did it",
  reply: "r",
  captured: null,
  locked: null,
  candidate: null,
  approved: false,
};
const PLAN = planOf([entry("a.js"), entry("b.js")], [entry("README.md")]);
const planned = (plan) => ({ type: "planned", reply: "r", plan });
const proposed = (more) => ({ type: "proposed", reply: "r", summary: "Did it", needs: [], ...more });

describe("the Planner", () => {
  it("amends against the base tree, and keeps the entries that written work rests on", () => {
    const work = { plan: PLAN, written: WRITTEN, turnedDown: [{ id: "b1" }] };
    expect(sit(planner, { work }).asks.brief).toMatchObject({ tree: "t1", change: null });
    const amending = sit(planner, { work, findings: [FINDING] });
    expect(amending.asks.brief).toMatchObject({ tree: "base", change: null, findings: [FINDING] });
    const { plan, turnedDown } = amending.hear(planned(planOf([entry("c.js")]))).work;
    expect([plan.paths, turnedDown]).toEqual([[entry("c.js"), entry("a.js")], []]);
  });

  it("leaves the run's plan alone when it plans for one step", () => {
    const terms = { instruction: "Go", errand: { plan: null, requests: [] } };
    const { work, outcome } = sit(planner, { terms }).hear(planned(PLAN));
    expect([work.plan.paths, outcome]).toEqual([[], doneWith(PLAN)]);
  });

  it("shows a person every entry, and takes no for an answer", () => {
    const waiting = sit(planner, { work: { approvesPlans: true } }).hear(planned(PLAN));
    const question = "Go ahead with this plan?\n  edit a.js\n  edit b.js\n  edit README.md";
    expect(waiting.outcome).toEqual({ type: "waiting", findings: [], output: { question, to: null } });
    expect(waiting.hear({ type: "answered", isYes: false }).outcome).toEqual({
      type: "failed",
      ending: { status: "declined", reason: "The plan was not approved." },
      findings: [],
      output: PLAN,
    });
  });
});

describe("the Coder", () => {
  it("is shown its rejected batch, and why", () => {
    expect(sit(coder, { work: { batch: BATCH }, findings: [FINDING] }).asks.brief).toMatchObject({
      rejected: "r",
      findings: [FINDING],
    });
  });

  it("hands on a batch that is not yet approved, and names what its agent left in ignored files", () => {
    const { work, outcome } = sit(coder, { id: "coder" }).hear(proposed({ call: { ignored: ["dist"] } }));
    expect([work.batch, outcome]).toEqual([BATCH, doneWith({ summary: "Did it", needs: [], ignored: ["dist"] })]);
  });

  it("takes what it needs to the Planner", () => {
    const needs = [{ ...entry("a"), reason: "It must" }, entry("b", "delete")];
    const { to, ending, findings } = sit(coder).hear(proposed({ needs })).outcome;
    expect([to, ...findings.map(({ message }) => message)]).toEqual([
      "planner",
      "The Coder asks to edit a: It must",
      "The Coder asks to delete b.",
    ]);
    expect(ending.reason).toContain("no amendment is left");
  });
});

describe("the Senior Reviewer", () => {
  const reviewing = (work) => sit(seniorReviewer, { work: { batch: BATCH, plan: PLAN, ...work } });

  it("needs a batch", () => expect(sit(seniorReviewer).outcome).toEqual(stoppedFor("There is no batch to review.")));

  it("has only planned rewrites taken as such, and scores the change before it is written", () => {
    const desk = reviewing({ plan: planOf([entry("a.js"), entry("b.js", "rewrite")]) });
    expect([desk.asks.rewrites, desk.asks.artifacts]).toEqual([["b.js"], null]);
    expect(desk.hear(inspected([modified("a.js")])).asks.brief).toMatchObject({
      change: "c2",
      isWritten: false,
      findings: [],
    });
  });

  it("names each low score", () => {
    const poor = review({ contractAdherence: 1, maintainability: 0 }, [{ path: "a.js", message: "Poor" }]);
    const { ending, findings } = reviewing()
      .hear(inspected([modified("a.js")]))
      .hear({ type: "scored", reply: "r", ...poor }).outcome;
    expect(ending.reason).toBe("The review calls for rework: contractAdherence 1, maintainability 0.");
    expect(findings.map(({ rule, path }) => `${rule} ${path}`)).toEqual(["rubric null", "rubric a.js"]);
  });

  it("calls a batch empty only if it adds nothing to a change that was turned down", () => {
    const desk = reviewing({ written: WRITTEN, turnedDown: [{ id: "c2", ending: { reason: "No." } }] });
    const rulesFor = (...paths) => desk.hear(inspected(paths)).outcome.findings.map(({ rule }) => rule);
    const earlier = modified("a.js", { earlier: true });
    expect(rulesFor(earlier)).toEqual(["empty-proposal"]);
    expect(rulesFor(earlier, modified("b.js"))).toEqual([]);
    expect(rulesFor({ ...earlier, placeholderLine: 1 })).toEqual(["placeholder"]);
  });

  it("locks only with a lock command and a changed manifest, and says how that failed", () => {
    const plan = planOf([entry("a.js"), entry("package.json"), { ...entry("yarn.lock"), lockfileOf: "package.json" }]);
    const following = (lock, path) =>
      reviewing({ plan, commands: { ...COMMANDS, lock } }).hear(inspected([modified(path)]));
    expect([following(null, "package.json").asks.type, following("lock", "a.js").asks.type]).toEqual([
      "score",
      "score",
    ]);
    const { ending, findings } = following("lock", "package.json").hear({
      type: "locked",
      exitCode: 4,
      log: "log",
    }).outcome;
    expect(ending.reason).toBe("The lock command exited with status 4.");
    expect(findings[0].message).toBe("The lock command exited with status 4. Correct the manifest.");
  });

  it("names each broken rule once", () => {
    const said = (...rules) => describeBrokenRules(rules.map((rule) => ({ rule })));
    expect([said("a", "a"), said("a", "b")]).toEqual([
      "The batch broke the rule a.",
      "The batch broke the rules a, b.",
    ]);
  });
});

describe("an approved change", () => {
  const candidateFor = (paths, entries = [], baseline = baselineThat(true)) =>
    applyRules(workWith({ plan: planOf(entries), baseline }), inspected(paths), "coder").candidate;
  const editedTest = (path, more) => modified(path, { editsTestFile: true, ...more });
  const NEW_TEST = added("test/new.test.js", { testsGained: 1 });

  it("rests on the deletions and rewrites that it used", () => {
    const entries = [entry("a"), entry("b", "rewrite"), entry("c", "delete")];
    expect(candidateFor([modified("a"), modified("b")], entries).granted).toEqual([entry("b", "rewrite")]);
  });

  it.each([
    ["a new test beside code", [modified("a.js"), NEW_TEST], true, ["a.js"]],
    ["a suite that already failed", [modified("a.js"), NEW_TEST], false, []],
    ["a test file that gains no test", [modified("a.js"), modified("a.test.js", { testsGained: 0 })], true, []],
    ["tests outside the suite's files", [modified("a.rs", { testsGained: 1 })], true, []],
  ])("has its code put back to try new tests, or not: %s", (_, paths, passed, expected) => {
    expect(candidateFor(paths, [], baselineThat(passed)).changedCode).toEqual(expected);
  });

  const [TEST, OTHER, HELPER] = ["test/a.test.js", "test/b.test.js", "test/helper.js"];
  it.each([
    ["edited tests and helpers", [editedTest(TEST), editedTest(HELPER)], [], [TEST, HELPER]],
    [
      "no helper of a rewritten test",
      [editedTest(TEST), editedTest(OTHER), editedTest(HELPER)],
      [entry(TEST, "rewrite")],
      [OTHER],
    ],
    [
      "the helper of a deleted test",
      [editedTest(TEST, { change: "deleted" }), editedTest(HELPER)],
      [entry(TEST, "delete")],
      [HELPER],
    ],
    [
      "helpers beside a rewritten helper",
      [editedTest("test/util.js"), editedTest(HELPER)],
      [entry("test/util.js", "rewrite")],
      [HELPER],
    ],
    ["nothing for new tests alone", [editedTest(TEST), NEW_TEST], [entry(TEST, "rewrite")], []],
    [
      "new files that hold tests, and no others",
      [
        editedTest(TEST),
        added("test/cases.js", { testsGained: 1 }),
        added(HELPER),
        added("b.rs", { testsGained: 1 }),
        added(OTHER, { from: "c.js" }),
        modified("c.test.js"),
      ],
      [],
      [TEST, "test/cases.js"],
    ],
  ])("has put back for the original tests: %s", (_, paths, entries, expected) => {
    expect(candidateFor(paths, entries).originalTests).toEqual(expected);
  });
});

describe("the Writer", () => {
  it.each([[null], [{ ...BATCH, candidate: CANDIDATE }], [{ ...BATCH, approved: true }]])(
    "writes nothing that is not approved",
    (batch) => {
      expect(sit(writer, { work: { batch } }).outcome).toEqual(stoppedFor("There is no approved batch to write."));
    },
  );

  it.each([
    [{}, {}],
    [{ "f/a": "1" }, { artifacts: { "f/a": "1" } }],
  ])("reports the tree, and artifacts if there are any", (artifacts, more) => {
    const batch = { ...BATCH, approved: true, candidate: { ...CANDIDATE, artifacts } };
    const { outcome, work } = sit(writer, { work: { batch } }).hear({ type: "written", tree: "t1" });
    expect([outcome, work.artifacts]).toEqual([doneWith({ tree: "t1", paths: ["a.js"], ...more }), more.artifacts]);
  });
});

describe("the Tester", () => {
  const testing = (more, terms) => sit(tester, { terms, work: { written: { ...WRITTEN, ...more } } });
  const PASSED = { tests: "passed", tree: "t1", originalTests: null };

  it("needs a tree", () => expect(sit(tester).outcome).toEqual(stoppedFor("There is no written tree to test.")));

  it("runs the tests once if nothing calls for more, and not at all without a command", () => {
    expect(testing().hear(tested(0)).outcome).toEqual(doneWith(PASSED));
    const work = { written: WRITTEN, commands: { ...COMMANDS, test: null } };
    expect(sit(tester, { work }).outcome).toEqual(doneWith({ ...PASSED, tests: "none" }));
  });

  it.each([
    [0, "passed"],
    [1, "failed"],
    [null, "timed-out"],
  ])("passes whatever the new tests do on the old code", (exitCode, newTestsOnOldCode) => {
    const trying = testing({ changedCode: ["a.js"] }).hear(tested(0));
    expect(trying.asks.revert).toEqual({ change: "c1", paths: ["a.js"] });
    expect(trying.hear(tested(exitCode)).outcome).toEqual(doneWith({ ...PASSED, newTestsOnOldCode }));
  });

  it("sends a failure back at once, and says which tests failed", () => {
    const desk = testing({ changedCode: ["a.js"], originalTests: ["x", "y"] });
    expect(desk.hear(tested(1)).outcome).toMatchObject({ type: "back", to: "coder" });
    const { ending, findings, output } = desk.hear(tested(0)).hear(tested(2)).outcome;
    expect([ending.reason, output.originalTests]).toEqual(["The original tests fail on the new code.", "failed"]);
    expect(findings[0].message).toContain("with x, y as before, the test command exited with status 2.");
  });

  it("as a workflow's last check, repeats no verdict and sends nothing back", () => {
    expect(testing({ tests: "none" }, { isFinal: true }).outcome).toEqual(doneWith(null));
    expect(testing({}, { isFinal: true }).hear(tested(1)).outcome.type).toBe("failed");
  });
});

describe("the Documenter", () => {
  const documenting = (written = WRITTEN) => sit(documenter, { work: { plan: PLAN, written } });
  const writing = (written) =>
    documenting(written)
      .hear(proposed())
      .hear(inspected([modified("README.md")]));
  const UNUSABLE = { type: "unusable", reply: "r", message: "No JSON.", excerpt: "" };

  it("says what became of the docs", () => {
    const testing = writing().hear({ type: "written", tree: "t2" });
    const endings = [
      sit(documenter),
      testing.hear(tested(0)),
      testing.hear(tested(1)),
      documenting()
        .hear(proposed())
        .hear(inspected([modified("a.js")])),
      documenting().hear(UNUSABLE).hear(UNUSABLE).hear(UNUSABLE),
    ];
    expect(endings.map(({ outcome: { output } }) => `${output.docs}:${output.summary}`)).toEqual([
      "unchanged:",
      "written:Did it",
      "dropped:Did it",
      "dropped:Did it",
      "dropped:",
    ]);
  });

  it("may make a run's only change", () => {
    const { asks, work } = writing(null);
    expect([asks.type, work.batch.approved]).toEqual(["write", true]);
  });
});

describe("the Reporter", () => {
  const NOTHING = { summary: "Nothing was delivered.", tree: null, changed: [], untouched: [], tests: "none" };

  it("delivers nothing after a bad ending, nor any tree that is untested", () => {
    expect(sit(reporter, { ending: { status: "failed" } }).outcome).toEqual(doneWith(NOTHING));
    expect(sit(reporter, { work: { written: WRITTEN } }).outcome).toEqual({
      type: "failed",
      ending: { status: "failed", reason: "The run ended without a tested change." },
      findings: [],
      output: NOTHING,
    });
  });

  it("says when no file changed", () => {
    expect(sit(reporter).outcome).toEqual(doneWith({ ...NOTHING, summary: "No file changed.", tree: "base" }));
  });

  it("counts a planned folder as used by any file beneath it", () => {
    const work = {
      plan: planOf([entry("new/"), entry("idle/")]),
      written: { ...WRITTEN, paths: ["new/x/a"], tests: "passed" },
    };
    expect(sit(reporter, { work }).outcome.output.untouched).toEqual(["idle/"]);
  });
});
