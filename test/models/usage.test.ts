import { expect, test } from "vitest";
import { usageOf } from "../../src/models/usage.ts";

const tokens = { input: 1_000_000, cacheRead: 800_000, cacheWrite: 0, output: 10_000 };
const listed = { provider: "google", model: "gemini-2.5-pro" };

test.each([
  ["the preset's prices first", [{ ...tokens, listed, costUsd: 9 }], { input: 1, output: 10, cachedInput: 0.5 }, 0.7],
  ["the input price for cached tokens by default", [tokens], { input: 1, output: 10 }, 1.1],
  ["then the program's figure", [{ ...tokens, listed, costUsd: 9 }], undefined, 9],
  ["then the list, at the rate for a long prompt", [{ ...tokens, listed }], undefined, 0.85],
  ["the ordinary rate for a total of many prompts", [{ ...tokens, listed, isTotal: true }], undefined, 0.45],
  [
    "the ordinary rate for a total that does not divide",
    [{ ...tokens, input: 1_000_001, listed, isTotal: true }],
    undefined,
    0.45,
  ],
  ["zero when nothing was used", [], undefined, 0],
])("a cost takes %s", async (_, spends, prices, costUsd) =>
  expect((await usageOf(spends, prices)).costUsd).toBeCloseTo(costUsd, 5),
);

test.each([
  ["a model that is not listed", [{ ...tokens, listed: { ...listed, model: "unheard-of" } }], undefined],
  ["one priced model and one that is not", [{ ...tokens, costUsd: 1 }, tokens], undefined],
  ["counts that contradict each other", [{ ...tokens, input: 1, listed }], undefined],
  ["unknown tokens", null, { input: 1, output: 1 }],
])("the cost of %s is unknown", async (_, spends, prices) =>
  expect((await usageOf(spends, prices)).costUsd).toBeNull(),
);
