import assert from "node:assert/strict";
import { sourceText } from "./text.js";

/** The long job: each step gives 1 KB of its own, and the run ends holding them all in order. */
export function makeSteps(count, onStep = () => {}) {
  // An engine may trim a model's answer.
  const outputs = Array.from({ length: count }, (_, index) => sourceText(index, 1025).trimEnd());
  let performed = 0;
  return {
    count,
    async perform(index) {
      onStep(index);
      performed++;
      return outputs[index];
    },
    check(held, mostPerformed) {
      assert.deepEqual(held, outputs);
      assert(performed <= mostPerformed, `${performed} steps were performed, where ${mostPerformed} should do.`);
    },
  };
}
