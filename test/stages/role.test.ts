import { describe, expect, it } from "vitest";
import { coder, planner } from "../../src/index.ts";
import { human } from "../../src/stages/human.ts";
import { namer } from "../../src/stages/shared/names.ts";
import { artifactsOf, assignmentOf, passOn } from "../../src/stages/shared/questions.ts";
import { planOf, sit, stoppedFor, WRITTEN } from "../support/desk.ts";

const errored = (kind, retryAfterMs) => ({ type: "errored", message: "Down", failure: { kind, retryAfterMs } });
const wanting = (...paths) => ({ type: "files-wanted", reply: "r", paths });
const UNUSABLE = { type: "unusable", reply: "r", message: "No JSON.", excerpt: "Hello" };
const NO_MORE = "No more files can be read. Answer with what you have.";

function delaysAfter(error, seat) {
  const delays = [];
  for (let desk = sit(coder, { terms: { seat } }).hear(error); desk.asks; desk = desk.hear(error))
    delays.push(desk.asks.retry.delayMs);
  return delays;
}

describe("any role", () => {
  it("ignores what it did not ask for, and all that follows its outcome", () => {
    const { step, work, memory } = sit(coder);
    const proposed = { type: "proposed", reply: "r", summary: "", needs: [] };
    const started = { type: "started", findings: [], ending: null };
    for (const [state, event] of [
      [
        { step, work, memory, outcome: null },
        { type: "written", tree: "t" },
      ],
      [{ step, work, memory: null, outcome: null }, proposed],
      [{ step, work, memory, outcome: { type: "done" } }, started],
    ])
      expect(coder(state, event)).toEqual({ state, effects: [] });
  });

  it("awaits nothing once it has ended", () => {
    expect(sit(coder).hear(errored("login")).memory.awaiting).toBe(null);
  });

  it("makes a lost or limited call again, waiting longer each time, and never less than it is told to", () => {
    expect(delaysAfter(errored("transient"))).toEqual([1000, 2000, 4000, 8000]);
    expect(delaysAfter(errored("rate-limit", 3000), { retries: 1 })).toEqual([3000, 3000, 4000, 8000]);
    expect(delaysAfter(errored("transient"), { retries: 1 })).toEqual([1000]);
    expect(delaysAfter(errored("rate-limit", 300_000))).toHaveLength(4);
    expect(delaysAfter(errored("rate-limit", 300_001))).toEqual([]);
    expect(delaysAfter(errored("quota"))).toEqual([]);
  });

  it("reads three times, and only what is new", () => {
    const read = sit(coder).hear(wanting("a")).hear(wanting("a", "b")).hear(wanting("c"));
    expect(read.asks.followUps.map(({ paths }) => paths)).toEqual([["a"], ["a", "b"], ["c"]]);
    expect(read.hear(wanting("d")).asks.followUps[3]).toEqual({ reply: "r", message: NO_MORE });
    expect(sit(coder).hear(wanting("a")).hear(wanting("a")).asks.followUps[1].message).toBe(NO_MORE);
    expect(sit(coder).hear(UNUSABLE).hear(wanting("a")).asks.followUps[1].message).toBe(NO_MORE);
    expect(read.hear(wanting("d")).hear(wanting("d")).hear(wanting("d")).outcome.ending.reason).toBe(
      `Step s got no usable reply in 6 calls. ${NO_MORE}`,
    );
  });

  it("carries an agent's conversation into its next call", () => {
    const conversation = { agent: "claude", state: 1 };
    expect(sit(coder).hear({ ...UNUSABLE, call: { conversation } }).asks.conversation).toEqual(conversation);
  });
});

describe("an attempt that is resumed", () => {
  const resumed = { isResumed: true };
  const reading = () => sit(coder).hear(wanting("a"));

  it("goes on with the call that was cut short, and does not wait again", () => {
    const cutShort = reading().hear(errored("transient")).hear(errored("login"));
    expect(cutShort.outcome).toEqual(
      stoppedFor("Step s failed: The agent is not logged in, or its key was refused. Down"),
    );
    expect(cutShort.start(resumed).asks).toEqual(reading().asks);
  });

  it("asks a person the same question, about the plan that was paid for", () => {
    const waiting = sit(planner, { work: { approvesPlans: true } }).hear({
      type: "planned",
      reply: "r",
      plan: planOf([]),
    });
    expect(waiting.start(resumed).outcome).toEqual(waiting.outcome);
    expect(sit(human, { terms: { question: "Go?" } }).start(resumed).outcome.output).toEqual({
      question: "Go?",
      to: null,
    });
  });

  it("starts afresh if the tree has changed, if it was sent back, or if it had given up", () => {
    const gaveUp = reading().hear(UNUSABLE).hear(UNUSABLE).hear(UNUSABLE);
    for (const desk of [reading().start(resumed, { written: WRITTEN }), reading().start(), gaveUp.start(resumed)])
      expect(desk.asks.followUps).toEqual([]);
  });
});

describe("what a step is handed", () => {
  const work = { artifacts: { "f/a": "1", "f2/b": "2" }, handovers: [{ step: "x", text: "1" }] };

  it("holds the artifacts of its own workflow alone", () => {
    expect(artifactsOf({ work, terms: { scope: { folder: "f" } } })).toEqual({ folder: "f", files: { "f/a": "1" } });
    expect(artifactsOf({ work, terms: {} })).toBe(null);
  });

  it("holds earlier answers only where steps have no other way to pass them", () => {
    const handed = (terms) => assignmentOf({ work, terms });
    expect(handed({})).toBe(undefined);
    expect(handed({ instruction: "Go" }).handovers).toEqual([]);
    expect(handed({ instruction: "Go", scope: { folder: "f" } }).handovers).toEqual(work.handovers);
  });

  it("holds the latest answer of each of the last eight steps", () => {
    const shared = {};
    for (const [index, id] of [..."abcdefghie"].entries()) passOn({ id, work: shared, next: shared }, `${index}`);
    expect(shared.handovers.map(({ step, text }) => step + text).join(" ")).toBe("b1 c2 d3 f5 g6 h7 i8 e9");
  });
});

it("no name of a user's can pass for one of Planbound's own steps", () => {
  expect(["tester#0", "a", "a"].map(namer())).toEqual(["tester#0#2", "a", "a#2"]);
});
