import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { exportRun, memoryJournal, readRun, replay } from "../../src/index.ts";
import { hostileModels, scenarios } from "../../src/testing/index.ts";
import { expectLegalOrder } from "../support/invariants.ts";
import { runScript } from "../support/runs.ts";

const cases = scenarios().chain((scenario) =>
  fc.record({ scenario: fc.constant(scenario), model: hostileModels(scenario.script), salt: fc.nat() }),
);

async function runCase({ scenario, model, salt }) {
  const journal = memoryJournal();
  const passes = (files) => (JSON.stringify(files).length + salt) % 4 > 0;
  return { journal, passes, run: await runScript({ ...scenario, model, journal, passes }) };
}

const forAllRuns = (check) =>
  fc.assert(fc.property(cases, async (given) => void (await check(await runCase(given), given.scenario))));

describe("with any model, however hostile", () => {
  it("the cases reach every ending", async () => {
    const results = await Promise.all((await fc.sample(cases)).map(runCase));
    expect(new Set(results.map(({ run }) => run.status))).toEqual(new Set(["succeeded", "rejected", "failed"]));
  });

  it("the run ends within its bounds, in a legal order", () => forAllRuns(({ run }) => expectLegalOrder(run.steps)));

  it("only planned, tested changes are delivered", () =>
    forAllRuns(({ run, passes }, { files }) => {
      if (run.status !== "succeeded") return expect([run.tree, run.changed]).toEqual([null, []]);
      const { paths, docs } = run.steps.findLast(({ id }) => id === "planner").output;
      const differing = Object.keys({ ...files, ...run.files }).filter(
        (path) => JSON.stringify(files[path]) !== JSON.stringify(run.files[path]),
      );
      expect(run.changed).toEqual(differing.sort());
      expect(differing).not.toEqual([]);
      expect([...paths, ...docs].map(({ path }) => path)).toEqual(expect.arrayContaining(differing));
      expect(differing.filter((path) => /^\.|^planbound/.test(path))).toEqual([]);
      expect(passes(run.files)).toBe(true);
    }));

  it("reading the journal and replaying the recording both equal the live run", () =>
    forAllRuns(async ({ run: { files, ...live }, journal }) => {
      expect(await readRun(journal, live.id)).toEqual(live);
      expect(await replay(await exportRun(journal, live.id))).toEqual({ ...live, withheld: [] });
    }));
});
