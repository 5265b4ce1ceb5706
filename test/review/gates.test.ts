import { expect, it } from "vitest";
import { describeMiss } from "../../src/review/gates.ts";

const SUBJECT = {
  value: "two words",
  text: "two words",
  input: { name: "Fern", count: 2, empty: "" },
  produced: [],
  green: ["a"],
};

it.each([
  [{ type: "output_contains", value: "x" }, 'The output does not contain "x".'],
  [{ type: "regex_match", pattern: "x" }, 'The output does not match "x".'],
  [{ type: "regex_match", pattern: ".", in_output_at: ["a", 0] }, "The output has nothing at a.0."],
  [{ type: "word_count_bounds", min: 3 }, "The output has 2 words, and needs at least 3."],
  [{ type: "word_count_bounds", max: 1 }, "The output has 2 words, and may have at most 1."],
  [{ type: "references_input", input_key: "name" }, 'The output does not mention the input "name": "Fern".'],
  [{ type: "references_input", input_key: "count" }, 'The input "count" is no text to look for.'],
  [{ type: "references_input", input_key: "empty" }, 'The input "empty" is no text to look for.'],
  [{ type: "artifact_exists", path: "a.md" }, "The step did not create or change a.md."],
  [{ type: "steps_green", ids: ["a", "b", "c"] }, "These steps did not exit with status 0: b, c."],
  [{ type: "verdict" }, 'The verdict is not "approved". The answer was "two words".'],
])("a missed gate tells the step what to mend: %j", (gate, message) => {
  expect(describeMiss(gate, SUBJECT)).toBe(message);
});
