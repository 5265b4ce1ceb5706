// The reducers that hand out steps, judge others' work or ask a person, each on its own.
import { describe, expect, it } from "vitest";
import { checklist } from "../../src/stages/checklist.ts";
import { consensus, votersOf } from "../../src/stages/consensus.ts";
import { flow } from "../../src/stages/flow.ts";
import { graph } from "../../src/stages/graph.ts";
import { human } from "../../src/stages/human.ts";
import { reviewer } from "../../src/stages/reviewer.ts";
import { ROOT } from "../../src/stages/shared/names.ts";
import { framed } from "../../src/stages/workflow.ts";
import { childrenDone, doneWith, sit, stoppedFor, WRITTEN } from "../support/desk.ts";
import { review } from "../support/runs.ts";

const scope = { prefix: "", input: 1 };
const endedAs = (status, reason, output = null) => ({
  type: "failed",
  ending: { status, reason },
  findings: [],
  output,
});

describe("a review step", () => {
  const POOR = { type: "scored", reply: "r", ...review({ maintainability: 0 }) };
  const reviewing = (terms, author) =>
    sit(reviewer, { terms: { scope: { prefix: "child/" }, ...terms }, work: { written: { ...WRITTEN, author } } });

  it("reads the run's change, else the user's own, and declines if there is neither", () => {
    expect(reviewing().asks.brief).toMatchObject({ change: "c1", isWritten: true });
    expect(sit(reviewer).hear({ type: "surveyed", change: "mine" }).asks.brief).toMatchObject({
      change: "mine",
      isWritten: true,
    });
    expect(sit(reviewer).hear({ type: "surveyed", change: null }).outcome).toEqual(
      endedAs("declined", "There are no changes to review.", { value: "nothing to review" }),
    );
  });

  it("sends work back only if it is meant to, and only within its own workflow", () => {
    const ofUser = sit(reviewer, { terms: { sendsBack: true, scope } }).hear({ type: "surveyed", change: "mine" });
    const desks = [
      reviewing({ sendsBack: true }, "child/a"),
      reviewing({}, "child/a"),
      reviewing({ sendsBack: true }, "a"),
      ofUser,
    ];
    expect(desks.map((desk) => desk.hear(POOR).outcome.type)).toEqual(["back", "failed", "failed", "failed"]);
    expect(desks[0].hear(POOR).start().outcome).toEqual(
      endedAs("rejected", "The review calls for rework: maintainability 0."),
    );
  });

  it("seats its panel as reviewers", () => {
    const { steps, findings } = reviewing({ panel: ["x"] }).outcome;
    expect([steps[0].terms.seat, findings]).toEqual([{ agent: "x", panelOf: "s", role: "senior-reviewer" }, []]);
  });
});

describe("a consensus", () => {
  it("has a member for each stance, and its agents take them in turn", () => {
    const seated = (terms) => votersOf("s", terms).map(({ id, terms: { seat } }) => `${id} ${seat.agent} ${seat.role}`);
    expect(seated({ panel: ["x", "y"] })).toEqual([
      "s/for x consensus",
      "s/against y consensus",
      "s/neutral x consensus",
    ]);
    expect(seated({ stances: [{ stance: "for" }] })).toEqual(["s/for undefined consensus"]);
  });

  it("that nobody answers gives each member's error", () => {
    const silence = childrenDone({ member: "for", error: "Down." }, { member: "against", error: "Late." });
    expect(sit(consensus).hear(silence).outcome).toEqual(
      stoppedFor("No member of the panel answered. for: Down. against: Late."),
    );
  });
});

it("a person's no ends the run, and their note is passed on as theirs", () => {
  const { outcome, work } = sit(human, { terms: { question: "Go?" } }).hear({
    type: "answered",
    isYes: false,
    note: "n",
  });
  expect(outcome).toEqual(endedAs("declined", "The answer to s was no.", { value: false }));
  expect(work.handovers).toEqual([{ step: "The person who answered s", text: "n" }]);
});

it("a graph's result is that of the last step that nothing is built on", () => {
  const steps = [
    { id: "end", dependsOn: ["start"] },
    { id: "start", dependsOn: [] },
  ];
  expect(sit(graph, { terms: { steps, scope } }).hear(childrenDone({ value: 1 }, { value: 2 })).outcome).toEqual(
    doneWith({ value: 1 }),
  );
});

it("the tests around a workflow are not held to its budget", () => {
  expect(framed({ stage: "graph" }, true).flatMap(({ id, unmetered }) => (unmetered ? id : []))).toEqual([
    "baseline#0",
    "tester#0",
  ]);
});

describe("a flow", () => {
  const advanced = (steps, ending = null) =>
    sit(flow, { id: ROOT, terms: { scope } }).hear({ type: "advanced", steps, ending });

  it("says how it ended", () => {
    expect(advanced([], { reason: "step_failed" }).outcome).toEqual(
      endedAs("failed", "The flow ended as step_failed.", { value: null }),
    );
    expect(advanced([], { reason: "needs_human" }).outcome.output.question).toBe(
      "The flow ended as needs_human. Accept its work?",
    );
  });

  it("passes its input only to steps whose gates look for it, and hears of no result twice", () => {
    const desk = advanced(["verdict", "references_input"].map((type) => ({ id: type, terms: { gates: [{ type }] } })));
    expect(desk.outcome.steps.map(({ terms }) => terms.scope.input)).toEqual([undefined, 1]);
    expect(desk.start().asks.outputs).toEqual([]);
  });
});

describe("a checklist", () => {
  const begun = () => sit(checklist, { terms: { scope: { ...scope, folder: "f" }, artifacts: { "f/plan.md": "p0" } } });
  const atStep = () =>
    begun().hear({
      type: "ticked",
      path: "f/plan.md",
      plan: "p1",
      next: { step: { id: "a", stage: "agent" }, index: 0 },
    });
  const UNREADABLE = { type: "ticked", message: "It is empty." };
  const REJECTED = endedAs("rejected", "The new plan cannot be followed. It is empty.");

  it("starts with nothing turned down, and goes on from its latest plan", () => {
    expect([begun().work.turnedDown, atStep().start().asks.before]).toEqual([[], "p1"]);
  });

  it("has a bad plan mended only by a step that wrote it", () => {
    expect(begun().hear(UNREADABLE).outcome).toEqual(REJECTED);
    expect(atStep().start().hear(UNREADABLE).outcome).toEqual(REJECTED);
    const { steps } = atStep()
      .start({}, { artifacts: { "f/plan.md": "p2" } })
      .hear(UNREADABLE).outcome;
    expect(steps[0].terms.findings[0].rule).toBe("bad-plan");
  });
});
