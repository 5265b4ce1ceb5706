// Vitest loads every module again for each mutant, which takes hours. Mocha loads them once. This is the part of
// Vitest's interface that the in-process tests use, with Vitest's own matchers.
import { chai, GLOBAL_EXPECT, JestAsymmetricMatchers, JestChaiExpect, JestExtend } from "@vitest/expect";

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

export const { expect } = chai;
globalThis[GLOBAL_EXPECT] = expect;

export const describe = (...given) => globalThis.describe(...given);

export const it = (name, body) => globalThis.it(name, async () => void (await body()));

it.each = (cases) => (name, body) => {
  for (const [index, given] of cases.entries())
    it(`${name} (${index})`, () => (cases.every(Array.isArray) ? body(...given) : body(given)));
};

export const onTestFinished = () => {};
