import * as fc from "fast-check";
import { expect, it } from "vitest";
import { asJson, pageOf, shrunk } from "../../src/mcp/size.ts";

const CLIENT_LIMIT = 31_000;

it("gives any text whole, in pages that fit a client even when escaped", async () => {
  const texts = fc.string({ unit: fc.constantFrom("a", '"', "\n", "\u0001", "😀"), minLength: 1 });
  const property = fc.property(texts, (piece) => {
    const text = piece.repeat(70_000 / piece.length);
    const pages = [pageOf(text, 0)];
    while (pages.at(-1).next_offset !== null) pages.push(pageOf(text, pages.at(-1).next_offset));
    expect(pages.map(({ page }) => page).join("") === text).toBe(true);
    expect(pages.every(({ page }) => page.isWellFormed() && asJson(page).length < CLIENT_LIMIT)).toBe(true);
  });
  await fc.assert(property, { numRuns: 20 });
});

it("shrinks a result only if it is too long, and keeps its latest steps", () => {
  const steps = (count, length) => Array.from({ length: count }, (_, step) => ({ step, result: "x".repeat(length) }));
  const small = steps(3, 5000);
  expect(shrunk(small)).toBe(small);
  for (const large of [steps(4, 65_000), steps(5000, 1000)]) {
    expect(asJson(shrunk(large)).length).toBeLessThan(CLIENT_LIMIT);
    expect(shrunk(large).at(-1).step).toBe(large.length - 1);
  }
});
