import { expect, it } from "vitest";
import { parseAnswer, parseReport } from "../../src/review/answers.ts";

const fenced = (json) => `Here it is.\n\`\`\`json\n${JSON.stringify(json)}\n\`\`\``;
const ANY = {};

it.each([
  ['Set "paths" to {"a": 1}.', undefined, 'Set "paths" to {"a": 1}.'],
  ['{"summary": "Done"}', undefined, "Done"],
  ['{"summary": "Done"}', ANY, { summary: "Done" }],
  ['{"summary": "Done", "changes": []}', undefined, "Done"],
  ['{"summary": "[1]", "changes": []}', ANY, [1]],
  ['{"changes": ["x"]}', { properties: { changes: {} } }, { changes: ["x"] }],
  ['{"changes": [], "output": {"changes": 2}}', { properties: { changes: {} } }, { changes: 2 }],
  [`<think>{"n": 0}</think>${fenced({ n: 1 })}`, ANY, { n: 1 }],
  ['A set is written {"a", "b"}', undefined, 'A set is written {"a", "b"}'],
  ['It begins {"a": ', undefined, 'It begins {"a": '],
])("the answer %j with the schema %j is %j", (text, schema, value) => {
  expect(parseAnswer(text, schema).value).toEqual({ value, changes: [], needs: [], read: [] });
});

it.each([
  ['{"changes": [{"path": "a", "content": "x', /cut off/],
  ['{"changes": [{"path": "a" "content": "x"}]}', /not valid/],
  ['{"changes": [{"path": "a"}]}', /does not fit/],
  ["x".repeat(200_001), /200000 characters/],
])("a broken proposal or an endless answer is never taken for text (%#)", (text, error) => {
  expect(parseAnswer(text, undefined).error).toMatch(error);
});

it("an agent that edits files is heard only for what it needs", () => {
  expect(parseReport(fenced({ needs: [{ path: "b" }] })).value.needs).toHaveLength(1);
  expect(parseReport(fenced({ changes: [{ path: "a", content: "" }] })).value.changes).toEqual([]);
});
