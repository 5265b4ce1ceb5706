import * as fc from "fast-check";
import { expect, it } from "vitest";
import { EMPTY_TABLE, lookUp, valuesOf, withEntries } from "../../src/kernel/table.ts";

const nodesOf = (table) => [table, ...(table.branches ?? []).flatMap(nodesOf)];

it("a table agrees with a map, whatever its keys", async () => {
  const batch = fc.uniqueArray(fc.tuple(fc.string({ maxLength: 2 }), fc.nat()), {
    selector: ([key]) => key,
    maxLength: 60,
    size: "max",
  });
  await fc.assert(
    fc.property(fc.array(batch), (batches) => {
      const [table, map] = [
        batches.reduce((held, entries) => withEntries(held, entries), EMPTY_TABLE),
        new Map(batches.flat()),
      ];
      expect([...map.keys(), "__proto__"].map((key) => lookUp(table, key))).toEqual([...map.values(), undefined]);
      expect(valuesOf(table).sort()).toEqual([...map.values()].sort());
    }),
  );
});

it("a change to a large table copies a few short lists, and shares the rest", () => {
  const table = withEntries(
    EMPTY_TABLE,
    Array.from({ length: 5000 }, (_, index) => [`step-${index}`, index]),
  );
  const old = new Set(nodesOf(table));
  const copied = nodesOf(withEntries(table, [["step-7", -1]])).filter((node) => !old.has(node));
  expect(copied.length).toBeLessThanOrEqual(4);
  expect(Math.max(...[...old].map(({ pairs, branches }) => (pairs ?? branches).length))).toBe(16);
  expect(lookUp(table, "step-7")).toBe(7);
});
