import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { lower } from "../../src/kernel/budget.ts";
import { createStep, initialState } from "../../src/kernel/step.ts";

const DONE = { type: "done", output: null, findings: [] };
const WAIT = { type: "waiting", output: "May I?", findings: [] };
const FAIL = { type: "failed", ending: { status: "failed", reason: "It broke." }, output: null, findings: [] };
const AGAIN = { ...DONE, type: "again" };
const FINDING = { rule: "rule", path: null, message: "Mend it." };
const back = (to) => ({
  ...FAIL,
  type: "back",
  to,
  ending: { status: "rejected", reason: "No." },
  findings: [FINDING],
});

/** Stages that know nothing of coding: `job` asks for one thing and ends however it is told to. */
const step = createStep({
  job: (stage, event) =>
    event.type === "started" || event.type === "children-done"
      ? { state: stage, effects: [{ type: "work", heard: event }] }
      : { state: { ...stage, outcome: event.outcome }, effects: [] },
  paying: (stage) => ({ state: stage, effects: [{ type: "work", paid: true }] }),
  pair: (stage, event) =>
    event.type === "started"
      ? { state: { ...stage, memory: 0 }, effects: [{ type: "work" }, { type: "work" }] }
      : { state: { ...stage, memory: stage.memory + 1, outcome: stage.memory === 1 ? DONE : null }, effects: [] },
});

const job = (id, dependsOn = [], more = {}) => ({ id, stage: "job", dependsOn, ...more });
const LAST = job("last", [], { always: true });

function start(steps, budget = {}) {
  const run = {
    state: initialState,
    decisions: [],
    effects: [],
    send(event) {
      const { state, effects, decisions } = step(run.state, { atMs: 0, ...event });
      run.state = state;
      run.effects.push(...effects);
      run.decisions.push(...decisions);
      return run;
    },
    keyOf: (id) => run.decisions.findLast((decision) => decision.step === id && decision.key).key,
    end: (id, outcome = DONE, more = {}) =>
      run.send({ type: "result-arrived", key: run.keyOf(id), result: { type: "told", outcome }, ...more }),
    started: () => run.decisions.filter(({ type }) => type === "step-started").map(({ step }) => step),
    heard: (id) => run.effects.findLast(({ step }) => step === id).request.heard,
    ended: () =>
      run.decisions.filter(({ type }) => type === "step-ended").map(({ step, outcome }) => `${step} ${outcome}`),
    abandoned: () => run.decisions.filter(({ outcome }) => outcome === "abandoned").map(({ step }) => step),
  };
  return run.send({ type: "run-started", id: "run", title: "Task", work: null, steps, budget });
}

describe("scheduling", () => {
  it("overlaps independent steps, and holds a step until all of its dependencies are done", () => {
    const run = start([job("join", ["left", "right", "left"]), job("left"), job("right")]);
    expect(run.state.running).toEqual(["left", "right"]);
    expect(run.end("right").state.running).toEqual(["left"]);
    expect(run.end("left").state.running).toEqual(["join"]);
    expect(run.end("join").state.status).toBe("succeeded");
  });

  it("runs writing steps one at a time and in order, beside the reading ones", () => {
    const writes = { writes: true };
    const run = start([job("w1", [], writes), job("w2", [], writes), job("r"), job("w3", [], writes)]);
    expect(run.state.running).toEqual(["w1", "r"]);
    expect(run.end("w1", WAIT).state.running).toEqual(["r"]);
    expect(run.end("w1").state.running).toEqual(["r", "w2"]);
  });

  it("runs at most sixteen steps at once", () => {
    const run = start(Array.from({ length: 40 }, (_, index) => job(`s${index}`)));
    expect(run.state.running).toHaveLength(16);
    expect(run.end("s3").started().at(-1)).toBe("s16");
  });

  it("keeps a step going until its stage has heard enough", () => {
    const run = start([{ id: "p", stage: "pair" }]);
    const answer = (key) => run.send({ type: "result-arrived", key, result: { type: "told" } }).state.status;
    expect(["p:2", "p:2", "p:1"].map(answer)).toEqual(["running", "running", "succeeded"]);
  });

  it("takes any text as a step's id", () => {
    const run = start([job("__proto__"), job("a:1", ["__proto__"]), job("constructor", ["a:1"])]);
    expect(run.end("__proto__").end("a:1").end("constructor").state.status).toBe("succeeded");
  });

  it.each([
    ["a cycle", [job("a", ["b"]), job("b", ["a"])], "Some steps depend on one another in a cycle."],
    ["a missing dependency", [job("a", ["ghost"])], "Step a depends on ghost, which does not exist."],
    ["an unknown stage", [{ id: "a", stage: "toString" }], "Step a names the unknown stage toString."],
  ])("fails on %s", (_, steps, reason) => {
    expect(start(steps).decisions.at(-1)).toEqual({ type: "status-changed", status: "failed", reason });
  });

  it("fails a step that would otherwise wait for ever", () => {
    expect(start([job("a")]).end("a", null).state.ending.reason).toBe('Step a could not use a "told" event.');
  });
});

describe("waits", () => {
  it("park the run once nothing else can go on, and end with a result", () => {
    const run = start([job("ask"), job("other"), job("then", ["ask"]), LAST]).end("ask", WAIT);
    expect(run.state.status).toBe("running");
    expect(run.end("other").state.status).toBe("waiting");
    expect(run.end("ask").state).toMatchObject({ status: "running", running: ["then"] });
  });

  it("are abandoned when another step fails", () => {
    const run = start([job("ask"), job("other"), LAST])
      .end("ask", WAIT)
      .end("other", FAIL);
    expect([run.abandoned(), run.state.running]).toEqual([["ask"], ["last"]]);
  });
});

describe("endings", () => {
  it("lets running work finish after a failure, starts nothing new, and tells the closing step why", () => {
    const run = start([job("a"), job("b"), job("c", ["b"]), LAST]).end("a", FAIL);
    expect(run.state.running).toEqual(["b"]);
    expect(run.end("b").effects.at(-1)).toMatchObject({ step: "last", request: { heard: { ending: FAIL.ending } } });
    expect([run.end("last").state.status, run.started()]).toEqual(["failed", ["a", "b", "last"]]);
  });

  it("abandons running steps on cancel, and ignores their late results", () => {
    const run = start([job("a"), LAST]).send({ type: "run-canceled", reason: "Stop." });
    const { state } = run;
    expect(run.end("a").state).toBe(state);
    expect([run.end("last").state.status, run.abandoned()]).toEqual(["canceled", ["a"]]);
  });
});

describe("resuming", () => {
  const STALL = { ...FAIL, ending: { ...FAIL.ending, resumable: true } };
  const resumed = (count, more) => ({ type: "run-resumed", count, budget: {}, ...more });
  const steps = [job("a"), job("b", ["a"]), job("c", ["b"]), LAST];

  it("starts the interrupted step again, and no finished one, however often", () => {
    const run = start(steps).end("a").end("b", STALL).end("last").send(resumed(1));
    run.send({ type: "run-canceled", reason: "Stop." }).end("last").send(resumed(2)).end("b").end("c").end("last");
    expect([run.started().join(" "), run.state.status]).toEqual(["a b last b last b c last", "succeeded"]);
  });

  it("leaves a live run's keys open, charges nothing for the time that it lay still, and counts once", () => {
    const run = start(steps).send(resumed(1, { atMs: 9000 }));
    const { state } = run;
    expect(run.send(resumed(1)).state).toBe(state);
    expect(run.end("a", DONE, { atMs: 9005 }).state).toMatchObject({ running: ["b"], spent: { wallclockMs: 5 } });
  });

  it("does not reopen a verdict", () => {
    const run = start(steps).end("a", FAIL).end("last");
    const { state } = run;
    expect(run.send(resumed(1)).state).toBe(state);
  });

  it("remembers what was spent, so only a larger budget lets the run go on", () => {
    const usage = { agent: "model", inputTokens: 9, outputTokens: 1, costUsd: 0 };
    const run = start(steps.slice(0, 2), { tokens: 5 }).end("a", DONE, { usage });
    expect(run.send(resumed(1, { budget: { tokens: 5 } })).decisions.slice(-2)).toMatchObject([
      { status: "failed" },
      { status: "failed" },
    ]);
    expect(run.send(resumed(2, { budget: { tokens: 10 } })).state.running).toEqual(["b"]);
  });
});

describe("sending work back", () => {
  const chain = [job("a", [], { maxReturns: 1 }), job("b", ["a"], { maxReturns: 1 }), job("c", ["b"])];

  it("runs again all that was built on the target, and charges only the target", () => {
    const run = start(chain).end("a").end("b").end("c", back("a"));
    expect(run.effects.at(-1)).toMatchObject({ step: "a", request: { heard: { findings: [FINDING] } } });
    run.end("a").end("b").end("c", back("b")).end("b").end("c", back("b"));
    expect([run.started().join(""), run.state.status]).toEqual(["abcabcbc", "rejected"]);
  });

  it("abandons a sibling that rests on the old result, and leaves unrelated steps alone", () => {
    const run = start([...chain, job("sibling", ["a"]), job("apart")])
      .end("a")
      .end("b", back("a"));
    expect([run.abandoned(), run.state.running]).toEqual([["sibling"], ["apart", "a"]]);
  });

  it("lets a step retry itself", () => {
    expect(start(chain).end("a", back("a")).started()).toEqual(["a", "a"]);
  });

  it("allows no return by default", () => {
    expect(start([job("a")]).end("a", back("a")).state.status).toBe("rejected");
  });

  it.each(["ghost", "c"])("fails when %s is not upstream of the sender", (to) => {
    expect(start(chain).end("a", back(to)).state.ending.reason).toBe(`Step a cannot send work back to ${to}.`);
  });
});

describe("the budget", () => {
  const usage = (costUsd) => ({ usage: { agent: "model", inputTokens: 40, outputTokens: 10, costUsd } });
  const steps = [job("a"), job("b", ["a"]), job("c", ["b"]), LAST];

  it.each([
    [{ tokens: 100 }, null],
    [{ tokens: 99 }, "Budget exceeded: 100 tokens spent, of 99 allowed. Raise the budget to go on."],
    [{ dollars: 0.3 }, null],
    [{ dollars: 0.29 }, "Budget exceeded: 0.3 dollars spent, of 0.29 allowed. Raise the budget to go on."],
    [{ wallclockMs: 29 }, "Budget exceeded: 30 ms spent, of 29 allowed. Raise the budget to go on."],
  ])("%o is checked before each start, and reaching it exactly is allowed", (budget, reason) => {
    const run = start(steps, budget)
      .end("a", DONE, { ...usage(0.1), atMs: 10 })
      .end("b", DONE, { ...usage(0.2), atMs: 30 });
    expect([run.state.ending?.reason ?? null, run.state.running]).toEqual([reason, [reason ? "last" : "c"]]);
  });

  it("cuts a running step short once its time is passed, and remembers that time across a kill", () => {
    const run = start(steps, { wallclockMs: 100 }).send({ type: "time-passed", atMs: 60 });
    const { state } = run;
    expect(run.send({ type: "time-passed", atMs: 60 }).state).toBe(state);
    run
      .send({ type: "run-resumed", count: 1, budget: { wallclockMs: 100 }, atMs: 9000 })
      .send({ type: "time-passed", atMs: 9041 });
    expect([run.state.ending.reason, run.abandoned()]).toEqual([
      "Budget exceeded: 101 ms spent, of 100 allowed. Raise the budget to go on.",
      ["a"],
    ]);
  });

  it("counts neither a wait nor an unknown price", () => {
    const run = start(steps)
      .end("a", WAIT, { atMs: 5 })
      .end("a", DONE, { ...usage(null), atMs: 9000 });
    expect(run.state.spent).toMatchObject({ tokens: 50, dollars: 0, wallclockMs: 5 });
  });
});

describe("children", () => {
  const handing = (until, ...steps) => ({ ...DONE, type: "delegated", until, steps });

  it("wake their parent when all are done, or when any is", () => {
    const following = (until) =>
      start([job("p")])
        .end("p", handing(until, job("a"), job("b")))
        .end("a");
    expect([following("all").state.running, following("any").state.running]).toEqual([["b"], ["b", "p"]]);
    expect(
      following("all")
        .end("b")
        .heard("p")
        .outputs.map(({ step }) => step),
    ).toEqual(["a", "b"]);
  });

  it("that end while their parent is busy are reported together, and each once", () => {
    const run = start([job("p")])
      .end("p", handing("any", job("a"), job("b"), job("c")))
      .end("a");
    const reported = () => run.heard("p").outputs.map(({ step }) => step);
    run.end("c").end("b");
    expect(reported()).toEqual(["a"]);
    run.end("p", handing("any"));
    expect(reported()).toEqual(["c", "b"]);
  });

  it("that arrive at different times all follow the step that they depend on", () => {
    const run = start([job("p")])
      .end("p", handing("any", job("slow"), job("quick"), job("early", ["slow"])))
      .end("quick")
      .end("p", handing("all", job("late", ["slow"])));
    expect(run.end("slow").state.running).toEqual(["early", "late"]);
  });

  it("do not wake it once the run has failed", () => {
    const run = start([job("p"), job("x")])
      .end("p", handing("all", job("a")))
      .end("x", FAIL)
      .end("a");
    expect([run.state.status, run.ended()]).toEqual(["failed", ["x failed", "a done"]]);
  });
});

describe("the record", () => {
  it("has an attempt end only when it is over, and a status only when it changes", () => {
    const run = start([job("a")])
      .end("a", WAIT)
      .end("a", AGAIN)
      .end("a", AGAIN)
      .end("a");
    expect(run.ended()).toEqual(["a back", "a back", "a done"]);
    expect(run.decisions.flatMap(({ status }) => status ?? [])).toEqual(["running", "waiting", "running", "succeeded"]);
  });

  it("is untouched by a second start, an unknown key, time in which nothing ran, and a resumption after success", () => {
    const [live, closing, over] = [start([job("a")]), start([job("a"), LAST]).end("a"), start([job("a")]).end("a")];
    for (const [{ state }, event] of [
      [live, { type: "run-started", steps: [job("b")], budget: {} }],
      [live, { type: "result-arrived", key: "ghost:1" }],
      [live, { type: "time-passed" }],
      [closing, { type: "time-passed", atMs: 5 }],
      [over, { type: "run-resumed", count: 1 }],
    ])
      expect(step(state, { atMs: 0, ...event }).state).toBe(state);
  });

  it("ends for good when a run is refused after it was recorded", () => {
    const run = start([job("a")]).send({ type: "run-refused", reason: "No setup." });
    expect(run.state.ending).toEqual({ status: "failed", reason: "No setup." });
    expect(run.decisions.at(-2)).toEqual({
      type: "step-ended",
      step: "a",
      outcome: "abandoned",
      output: null,
      findings: [],
    });
  });

  it("has each closing step run once, whatever it is said to depend on, and none can send work back", () => {
    const run = start([job("a"), job("first", ["ghost"], { always: true }), LAST])
      .end("a")
      .end("first")
      .end("last", back("a"));
    expect([run.started(), run.state.ending]).toEqual([
      ["a", "first", "last"],
      { status: "failed", reason: "Step last cannot send work back to a." },
    ]);
  });
});

describe("a step that starts", () => {
  it("is told that it is resumed only where it was cut short", () => {
    const run = start([job("a")]);
    expect(run.heard("a").isResumed).toBe(false);
    run.send({ type: "run-canceled", reason: "Stop" }).send({ type: "run-resumed", count: 1, budget: {} });
    expect(run.heard("a").isResumed).toBe(true);
    expect(run.end("a", AGAIN).heard("a").isResumed).toBe(false);
  });

  it("is not told of findings that it has dealt with", () => {
    const run = start([job("a", [], { maxReturns: 1 }), job("b", ["a"]), job("c", ["b"])]).end("a");
    expect(
      run
        .end("b", { ...AGAIN, findings: [FINDING] })
        .end("b")
        .end("c", back("a"))
        .end("a")
        .heard("b").findings,
    ).toEqual([]);
  });

  it("does not do so from a queue that it joined before its dependency was sent back", () => {
    const writes = { writes: true };
    const run = start([
      job("w", [], writes),
      job("a", [], { maxReturns: 1 }),
      job("queued", ["a"], writes),
      job("b", ["a"]),
    ]);
    expect(run.end("a").end("b", back("a")).end("w").state.running).toEqual(["a"]);
  });
});

describe("spending", () => {
  it("meters the time of all steps but the unmetered, up to a cancellation, and none of a wait", () => {
    const run = start([job("a"), job("free", [], { unmetered: true }), job("w")]).end("w", WAIT, { atMs: 1 });
    expect(run.send({ type: "run-canceled", reason: "Stop", atMs: 10 }).state.spent).toMatchObject({
      wallclockMs: 21,
      meteredMs: 11,
    });
  });

  it("counts passing time while any one step is running", () => {
    const run = start([job("a"), job("b")]).end("b", AGAIN, { atMs: 10 });
    expect(run.send({ type: "time-passed", atMs: 10 }).state.spent.wallclockMs).toBe(20);
  });

  it("stops a step before its next paid call", () => {
    const run = start([{ id: "a", stage: "paying" }], { tokens: 1 }).end("a", DONE, {
      usage: { inputTokens: 2, outputTokens: 0 },
    });
    expect([run.effects.length, run.state.ending.resumable]).toEqual([1, true]);
    expect(run.decisions.at(-2)).toEqual({
      type: "step-ended",
      step: "a",
      outcome: "failed",
      output: null,
      findings: [],
    });
  });

  it("is held to the lower of two limits", () =>
    expect([lower(1, 2), lower(2, 1), lower(undefined, 3)]).toEqual([1, 1, 3]));
});

it("any graph, answered in any order, respects dependencies and comes to an end", async () => {
  const graphs = fc.array(fc.record({ after: fc.array(fc.nat(), { maxLength: 2 }), writes: fc.boolean() }), {
    maxLength: 8,
  });
  const moves = fc.iterator(fc.record({ pick: fc.nat(), kind: fc.nat(9) }), { minLength: Infinity });
  await fc.assert(
    fc.property(graphs, moves, (graph, choices) => {
      const specs = graph.map(({ after, writes }, index) =>
        job(`s${index}`, index > 0 ? after.map((n) => `s${n % index}`) : [], { writes, maxReturns: 2 }),
      );
      const specOf = (id) => specs.find((spec) => spec.id === id) ?? LAST;
      const run = start([...specs, LAST]);
      for (let turns = 0; run.state.status === "running"; turns++) {
        expect(turns).toBeLessThan(200);
        const { running } = run.state;
        expect(running.filter((id) => specOf(id).writes).length).toBeLessThanOrEqual(1);
        for (const dependency of running.flatMap((id) => specOf(id).dependsOn)) {
          expect(run.decisions.findLast(({ step }) => step === dependency).outcome).toBe("done");
        }
        const { pick, kind } = choices.next().value;
        const id = running[pick % running.length];
        const [upstream] = specOf(id).dependsOn;
        run.end(id, kind < 2 && upstream ? back(upstream) : DONE);
      }
      expect(run.started().at(-1)).toBe("last");
      expect(["succeeded", "rejected"]).toContain(run.state.status);
      if (run.state.status === "succeeded") expect(new Set(run.started()).size).toBe(specs.length + 1);
    }),
  );
});
