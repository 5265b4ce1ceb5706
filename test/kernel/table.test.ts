import { expect, it } from "vitest";
import { insert, lookUp } from "../../src/kernel/table.ts";

it("a table keeps each object small, since immer copies those on the way to a change", () => {
  const table = {};
  for (let index = 0; index < 5000; index++) insert(table, `step-${index}`, index);
  const middles = Object.values(table);
  const sizes = [table, ...middles, ...middles.flatMap(Object.values)].map((level) => Object.keys(level).length);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(32);
  expect([lookUp(table, "step-4999"), lookUp(table, "step-5000")]).toEqual([4999, undefined]);
});
