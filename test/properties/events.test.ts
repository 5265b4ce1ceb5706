import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  coder,
  documenter,
  initialState,
  planner,
  reporter,
  seniorReviewer,
  step,
  tester,
  writer,
} from "../../src/index.ts";
import { eventSequences } from "../../src/testing/index.ts";
import { expectLegalOrder } from "../support/invariants.ts";

const viaJson = (value) => JSON.parse(JSON.stringify(value));
const isOver = ({ status }) => status !== "running";

function play(events) {
  let state = initialState;
  return events.map((event) => {
    const turn = { before: state, event, ...step(state, event) };
    state = turn.state;
    return turn;
  });
}

const forAllRuns = (check) => fc.assert(fc.property(eventSequences(), (events) => void check(play(events))));

describe("over any sequence of events", () => {
  it("the sequences reach every ending and every effect", async () => {
    const turns = (await fc.sample(eventSequences())).flatMap(play);
    expect(new Set(turns.map(({ state }) => state.status))).toEqual(
      new Set(["running", "succeeded", "rejected", "failed", "canceled"]),
    );
    expect(new Set(turns.flatMap(({ effects }) => effects.map(({ request }) => request.type)))).toEqual(
      new Set(["plan", "code", "inspect", "lock", "score", "write", "test", "document"]),
    );
  });

  it("the stages run in a legal order, and the Reporter is last", () =>
    forAllRuns((turns) => {
      fc.pre(isOver(turns.at(-1).state));
      const ended = turns.flatMap(({ decisions }) => decisions).filter(({ type }) => type === "step-ended");
      expect(ended[0].step).toBe("baseline");
      expectLegalOrder(ended.slice(1).map(({ step, outcome }) => ({ id: step, outcome })));
    }));

  it("a live run waits for exactly one thing, and asks for a bounded number", () =>
    forAllRuns((turns) => {
      for (const { before, state, effects } of turns) {
        if (state !== before) expect(effects).toHaveLength(isOver(state) ? 0 : 1);
      }
      // Questions: 3 plans, 5 proposals, 3 reviews and the docs. Others: the baseline, 3 rounds and the docs.
      const counts = (isPaid) =>
        turns.flatMap(({ effects }) => effects).filter(({ request }) => !!request.paid === isPaid);
      expect(
        counts(true).filter(({ request }) => !request.retry && request.followUps.length === 0).length,
      ).toBeLessThanOrEqual(12);
      for (const { request } of counts(true))
        expect([request.followUps.length <= 5, (request.retry?.count ?? 0) <= 4]).toEqual([true, true]);
      expect(counts(false).length).toBeLessThanOrEqual(1 + 3 * 6 + 4);
    }));

  it("nothing is written before its approval", () =>
    forAllRuns((turns) => {
      let inspected = null;
      for (const { before, state, event, effects } of turns) {
        if (state !== before && event.result?.type === "inspected") inspected = event.result;
        for (const { step, request } of effects.filter((effect) => effect.request.type === "write")) {
          const { paths, docs } = state.work.plan;
          const permitted = (step === "writer" ? [...paths, ...docs] : docs).map(({ path }) => path);
          expect(request.change).toBe(inspected.change);
          for (const facts of inspected.paths) expect(permitted).toContain(facts.path);
          expect(inspected.paths.filter((facts) => facts.placeholderLine)).toEqual([]);
          if (step === "writer") expect(Math.min(...Object.values(event.result.scores))).toBeGreaterThanOrEqual(2);
        }
      }
    }));

  it("success delivers a tree that the tests passed on", () =>
    forAllRuns((turns) => {
      const { status, work } = turns.at(-1).state;
      fc.pre(status === "succeeded" && work.commands.test !== null);
      const { output } = turns.flatMap(({ decisions }) => decisions).findLast(({ step }) => step === "reporter");
      const requests = new Map(turns.flatMap(({ effects }) => effects.map(({ key, request }) => [key, request])));
      const passed = turns
        .filter(({ before, state, event }) => state !== before && event.result?.type === "tested")
        .filter(({ event }) => event.result.exitCode === 0 && !requests.get(event.key).revert);
      expect(passed.map(({ event }) => requests.get(event.key).tree)).toContain(output.tree);
    }));

  it("step leaves its input alone, and decides the same from a state that went through JSON", () =>
    forAllRuns((turns) => {
      for (const { before, event, state, effects, decisions } of turns) {
        const input = viaJson([before, event]);
        const again = step(...input);
        expect(JSON.stringify(input)).toBe(JSON.stringify([before, event]));
        expect(JSON.stringify(again)).toBe(JSON.stringify({ state, effects, decisions }));
      }
      expect(viaJson(turns.at(-1).state)).toEqual(turns.at(-1).state);
    }));

  it("an event that was already heard changes nothing", () =>
    forAllRuns((turns) => {
      for (const [index, { state }] of turns.entries()) {
        for (const { event } of turns.slice(0, index + 1)) {
          const again = step(state, event);
          if (again.state !== state || again.effects.length + again.decisions.length > 0) expect.fail(event.type);
        }
      }
    }));

  it.each(Object.entries({ planner, coder, seniorReviewer, writer, tester, documenter, reporter }))(
    "%s is total on its own, and leaves its input alone",
    (name, reducer) =>
      fc.assert(
        fc.property(eventSequences(), fc.nat(20), (events, index) => {
          const { work } = play(events)[index].state;
          let stage = viaJson({ step: { id: name, stage: name }, work, memory: null, outcome: null });
          const results = events.flatMap(({ result }) => result ?? []);
          for (const event of [results[0], { type: "started", findings: [], ending: null }, ...results]) {
            const before = JSON.stringify([stage, event]);
            const { state, effects } = reducer(stage, event);
            expect(JSON.stringify([stage, event])).toBe(before);
            if (stage.outcome) expect({ state, effects }).toEqual({ state: stage, effects: [] });
            stage = viaJson(state);
          }
        }),
        { numRuns: 40 },
      ),
  );
});
