// The reducers of a workflow's agent and command steps, each on its own.
import { describe, expect, it } from "vitest";
import { agent } from "../../src/stages/agent.ts";
import { command } from "../../src/stages/command.ts";
import {
  added,
  baselineThat,
  COMMANDS,
  childrenDone,
  doneWith,
  entry,
  inspected,
  modified,
  planOf,
  sit,
  stoppedFor,
  tested,
  WRITTEN,
} from "../support/desk.ts";

const GATED = { gates: [], maxIterations: 1 };
const VERDICT = { type: "verdict" };
const PATHS = ["a.js", "b.js", "c.js", "d.js"].map((path) => entry(path));
const working = (terms, more) =>
  sit(agent, { terms: { ...GATED, instruction: "Go", access: "write", ...terms }, ...more });
const running = (terms, more) =>
  sit(command, { terms: { ...GATED, command: "make", timeoutMs: 2000, ...terms }, ...more });
const worked = (more) => ({ type: "worked", reply: "r", value: "Done", hasChanges: false, needs: [], ...more });
const ran = (exitCode, more) => ({ type: "ran", exitCode, stdout: "out", stderr: "", log: "log", ...more });
const CHANGED = worked({ hasChanges: true });
const NEEDING = worked({ needs: [entry("x")] });
const WROTE = { type: "written", tree: "t2" };
const MISSED = { type: "checked", passed: false, message: "No." };
const finding = (rule, message, more) => ({ rule, path: null, message, ...more });

describe("an agent step", () => {
  it("that may only read fails if it changes anything, and its needs are nothing to act on", () => {
    const message = "It may only read, but it proposed changes. They were discarded.";
    const desk = working({ access: "read" });
    expect(desk.hear(CHANGED).outcome).toEqual(
      stoppedFor(`Step s failed: ${message}`, [finding("read-only", message)]),
    );
    expect(desk.hear(NEEDING).outcome).toEqual(doneWith({ value: "Done" }));
  });

  it("cannot add to the paths that its workflow fixes", () => {
    const { type, findings } = working({ paths: PATHS }).hear(NEEDING).outcome;
    expect([type, ...findings.map(({ rule, message }) => `${rule}: ${message.slice(0, 24)}`)]).toEqual([
      "again",
      "amendment-requested: The step asks to edit x.",
      "unplanned-path: The workflow fixes this ",
    ]);
  });

  it("is shown its rejected batch, and is rejected for good at the third", () => {
    const stray = (desk) => desk.hear(CHANGED).hear(inspected([modified("x")]));
    const second = stray(working({ paths: PATHS })).start();
    expect(second.asks.brief.rejected).toBe("r");
    const { ending, output } = stray(stray(second).start()).outcome;
    expect([ending.reason, output]).toEqual([
      "Step s was rejected. The batch broke the rule unplanned-path.",
      { value: "Done" },
    ]);
  });

  it("has a Planner stand in for it, which is told of no request the first time", () => {
    const seat = { agent: "codex", isOffline: true };
    const { steps } = working({ seat })
      .hear(CHANGED)
      .hear(inspected([modified("a.js")])).outcome;
    expect(steps[0].terms.seat).toEqual({ role: "planner", standsIn: { step: "s", seat }, isOffline: true });
    expect(steps[0].terms.errand.requests).toEqual([]);
  });

  it("gets two amendments", () => {
    const amended = (desk) => desk.hear(NEEDING).hear(childrenDone(planOf([entry("x")])));
    const last = amended(amended(working()));
    expect(last.asks.brief).toMatchObject({ plan: { paths: [entry("x")] }, findings: [] });
    expect(last.hear(NEEDING).outcome.ending.status).toBe("rejected");
  });

  it("outlasts a time-out only if it is meant to, and no gate waits for its result", () => {
    const following = (rule, gates) =>
      working({ outlastsTimeout: true, gates }).hear({ type: "errored", rule, message: "Late" }).outcome;
    expect(following("timeout", [])).toEqual(doneWith({ value: "", isTimedOut: true }));
    expect([following("timeout", [VERDICT]).type, following(undefined, []).type]).toEqual(["failed", "failed"]);
  });

  it("has produced the files that it made or changed itself", () => {
    const paths = [
      modified("d.js"),
      added("b.js"),
      { path: "c.js", change: "unchanged" },
      modified("a.js", { earlier: true }),
    ];
    const desk = working({ paths: PATHS }, { work: { written: WRITTEN } }).hear(CHANGED);
    expect(desk.hear(inspected(paths)).hear(WROTE).outcome.output.produced).toEqual(["b.js", "d.js"]);
    expect(desk.hear(inspected(paths, { change: "c1" })).outcome.output.produced).toEqual([]);
  });

  it("needs no plan for artifacts alone, and its gates see those that it wrote", () => {
    const artifacts = { changes: { "f/new": "1", "f/gone": null }, findings: [] };
    const desk = working({ gates: [VERDICT] }, { work: { written: WRITTEN } }).hear(CHANGED);
    expect(
      desk.hear(inspected([modified("a.js", { earlier: true })], { change: "c1", artifacts })).asks.subject.produced,
    ).toEqual(["f/new"]);
  });
});

describe("a command step", () => {
  it("fails with the cause", () => {
    const value = (code) => ({ value: { exit_code: code, stdout_tail: "out", stderr_tail: "" } });
    const [late, red] = ["The command did not end within 2 s.", "The command exited with status 3."];
    expect(running().hear(ran(null)).outcome).toEqual(
      stoppedFor(`Step s failed: ${late}`, [finding("timeout", late, { evidence: "log" })], value(null)),
    );
    expect(running().hear(ran(3)).outcome).toEqual(
      stoppedFor(
        `Step s did not pass its exit_code gate. ${red}`,
        [finding("gate-failed", red, { evidence: "log" })],
        value(3),
      ),
    );
  });

  it("waits longer before each further try, and gets all of its tries again once it has failed", () => {
    const delays = [];
    for (let desk = running({ maxIterations: 3 }); delays.length < 5; desk = desk.hear(ran(1)).start())
      delays.push(desk.asks.delayMs);
    expect(delays).toEqual([0, 100, 200, 0, 100]);
  });

  it("claims no path and gets no input unless it has some", () => {
    expect(running().asks).toEqual(expect.objectContaining({ claims: [], variables: {} }));
  });

  it("faces the rules, and has its lockfiles regenerated", () => {
    const work = { commands: { ...COMMANDS, lock: "lock" }, lockfiles: ["yarn.lock"] };
    const captured = running({ paths: [entry("package.json")] }, { work }).hear(ran(0, { captured: "x" }));
    // The lockfile may be rewritten, so the batch is inspected once more.
    const desk = captured.hear(inspected([modified("package.json")]));
    expect(desk.hear(inspected([modified("package.json", { placeholderLine: 1 })])).outcome.ending.reason).toBe(
      "Step s was rejected. The batch broke the rule placeholder.",
    );
    const files = [{ path: "yarn.lock", blob: "1" }];
    expect(
      desk.hear(inspected([modified("package.json")])).hear({ type: "locked", exitCode: 0, files }).asks.locked,
    ).toEqual(files);
  });

  it("merges what it left only if no other command has left something meanwhile", () => {
    const left = ran(0, { left: { layer: "mine", merged: "all", paths: [] } });
    const { step, work, memory } = running({}, { work: { leftovers: ["old"] } });
    const following = (leftovers) =>
      command({ step, work: { ...work, leftovers }, memory, outcome: null }, left).state.work.leftovers;
    expect([following(["old"]), following(["old", "theirs"])]).toEqual([["all"], ["old", "theirs", "mine"]]);
  });
});

describe("gates", () => {
  const KINDS = [
    [working, worked()],
    [running, ran(0)],
  ];

  it.each(KINDS)("are faced again after an error, and the step's work is not redone", (begin, result) => {
    const stopped = begin({ gates: [VERDICT] })
      .hear(result)
      .hear({ type: "errored", message: "Down" });
    expect(stopped.start().asks.type).toBe("check");
  });

  it.each(KINDS)("are not reached without the step's input, which is found within its own workflow", (begin) => {
    const terms = { scope: { prefix: "child/" }, bindings: { n: { step: "a", path: ["n"] } } };
    const given = (value) => begin(terms, { inputs: [{ step: "child/a", output: { value } }] });
    const message = 'The input "n" is not in the output that it names.';
    expect(given({}).outcome).toEqual(
      stoppedFor(`Step s cannot start. ${message}`, [finding("missing-input", message)]),
    );
    expect(given({ n: 1 }).memory.notes.input).toEqual({ n: 1 });
  });

  it("that are commands go on to the next, or say what was wrong", () => {
    const gated = (more) =>
      working({ gates: [{ type: "subprocess_gate", command: "check", ...more }, VERDICT] }).hear(worked());
    expect(gated().hear(ran(0)).asks.gate).toEqual(VERDICT);
    expect(gated().hear(ran(2)).outcome.findings[0].message).toBe("The check exited with status 2.");
    expect(gated({ from_output: ["a", 0] }).outcome.findings).toEqual([
      finding("gate-failed", "The output has nothing at a.0."),
    ]);
  });

  it("other than verification say nothing about the tests", () => {
    const gates = [{ type: "subprocess_gate", command: "test" }, VERDICT];
    const desk = working({ gates }, { work: { written: WRITTEN } }).hear(worked());
    expect(desk.hear(ran(0)).hear(MISSED).work.written.tests).toBe(null);
  });
});

describe("verification", () => {
  const verifying = (verify, written, baseline = null, begin = (...given) => working(...given).hear(worked())) =>
    begin(
      { gates: [{ type: "verification", command: verify }, VERDICT] },
      { work: { baseline, written: written && { ...WRITTEN, author: "s", ...written } } },
    );

  it.each([
    ["is due after the step's own change", "test", {}, null, "test"],
    ["is not due without a change", "test", null, null, "check"],
    ["is not due after another's change", "test", { author: "other" }, null, "check"],
    ["is not due twice", "test", { tests: "passed" }, null, "check"],
    ["is not held against a suite that already failed", "test", {}, baselineThat(false), "check"],
    ["is due whatever the suite did, if it is another command", "lint", {}, baselineThat(false), "test"],
  ])("%s", (_, verify, written, baseline, next) => {
    expect(verifying(verify, written, baseline).asks.type).toBe(next);
  });

  it.each([
    ["test", {}, "passed"],
    ["lint", {}, null],
    ["test", { originalTests: ["x"] }, null],
    ["test", { changedCode: ["x"] }, null],
  ])("stands for the last test only if that would do no more", (verify, written, tests) => {
    const afterCommand = (...given) => running(...given).hear(ran(0));
    expect(verifying(verify, written, null, afterCommand).hear(tested(0)).work.written.tests).toBe(tests);
  });

  it("allows three attempts", () => {
    const outcomes = [];
    for (let desk = verifying("test", {}); outcomes.length < 4; desk = desk.start().hear(worked())) {
      desk = desk.hear(tested(1));
      outcomes.push(desk.outcome.type);
    }
    expect(outcomes).toEqual(["again", "again", "failed", "again"]);
  });
});
