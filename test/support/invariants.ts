import { expect } from "vitest";

/** For each way that an attempt can end, the steps that may come next. Written apart from the workflow on purpose. */
const MAY_FOLLOW = {
  "planner done": ["coder"],
  "coder done": ["senior-reviewer"],
  "coder back": ["planner", "reporter"],
  "senior-reviewer done": ["writer"],
  "senior-reviewer back": ["coder", "reporter"],
  "writer done": ["tester"],
  "tester done": ["documenter"],
  "tester back": ["coder", "reporter"],
};

/** Checks the attempts of a finished run, given as { id, outcome } without the baseline. */
export function expectLegalOrder(attempts) {
  const ids = attempts.map(({ id }) => id);
  const count = (id) => ids.filter((other) => other === id).length;
  expect(["planner", "reporter"]).toContain(ids[0]);
  expect(ids.indexOf("reporter")).toBe(ids.length - 1);
  for (const [index, { id, outcome }] of attempts.slice(0, -1).entries()) {
    expect(MAY_FOLLOW[`${id} ${outcome}`] ?? ["reporter"]).toContain(ids[index + 1]);
  }
  expect(count("planner")).toBeLessThanOrEqual(3);
  expect(count("senior-reviewer")).toBeLessThanOrEqual(3);
  expect(count("coder")).toBeLessThanOrEqual(5);
}
