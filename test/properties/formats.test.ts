import * as fc from "fast-check";
import { expect, it } from "vitest";
import { flow } from "../../src/index.ts";
import { plan, proposal, put } from "../support/runs.ts";
import { FILES, item, markdown, play, yaml } from "../support/workflows.ts";

const path = fc.constantFrom("a.js", "b.js", "c.js", ".env");
const paths = fc.uniqueArray(path, { minLength: 1, maxLength: 3 });
const content = fc.constantFrom("1\n", "2\n", "3\n", "4\n", "bad\n");
const reply = fc.oneof(
  fc.constantFrom("ok", "no", { needs: [{ path: "b.js" }] }),
  fc.tuple(path, content).map((change) => ({ ...proposal(put(...change)), summary: "ok" })),
  fc.tuple(paths, content).map(([all, text]) => proposal(...all.map((one) => put(one, text)))),
);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const agentStep = fc.record({
  paths: maybe(paths),
  gate: maybe(fc.constantFrom({ type: "output_contains", value: "ok" }, { type: "artifact_exists", path: "a.js" })),
  maxIterations: fc.integer({ min: 1, max: 3 }),
  replies: fc.array(reply, { minLength: 4, maxLength: 6 }),
});
const steps = fc
  .array(fc.oneof({ arbitrary: agentStep, weight: 3 }, fc.record({ isYes: fc.boolean() })), {
    minLength: 1,
    maxLength: 4,
  })
  .map((list) => list.map((step, index) => ({ ...step, id: `step${index}` })));

const FORMATS = {
  markdown: (list) =>
    markdown(
      ...list.map(({ id, replies, paths, gate, maxIterations }) => {
        const comments = replies
          ? { paths: paths?.join(), gate: JSON.stringify(gate), attempts: maxIterations }
          : { role: "human" };
        return item(
          id,
          ...Object.entries(comments).flatMap(([key, value]) => (value ? `<!-- ${key}: ${value} -->` : [])),
        );
      }),
    ),
  yaml: (list) =>
    yaml(
      list.map(({ id, replies, paths, gate, maxIterations }, index) => ({
        id,
        dependsOn: list.slice(0, index).map((earlier) => earlier.id),
        ...(replies
          ? { type: "agent", instruction: id, paths, verification: gate, maxIterations }
          : { type: "human", question: id }),
      })),
    ),
  flow: (list) =>
    flow("w", async (f) => {
      for (const { id, replies, paths, gate, maxIterations } of list) {
        if (!replies && !(await f.human(id))) return f.done("declined");
        const step = replies && f.agent(id, { task: id, paths, maxIterations });
        await (gate ? step.gate(gate) : step);
      }
    }),
};

async function decisionsOf(format, list, plans) {
  const script = {
    planner: plans.map((planned) => plan(planned)),
    ...Object.fromEntries(list.map(({ id, replies = [] }) => [id, replies])),
  };
  let run = await play(FORMATS[format](list), script);
  for (const { isYes } of list.filter(({ replies }) => !replies))
    if (run.status === "waiting") run = await run.answer(isYes);
  // A flow is told of a "no", and names its questions itself.
  const attempts = run.steps.map(({ id, stage, outcome, output, findings }) =>
    stage === "human" ? output : { id, outcome, output, findings },
  );
  return { status: run.status, changed: run.changed, tree: run.tree, tests: run.tests, files: run.files, attempts };
}

it("one workflow makes the same decisions in all three formats, and delivers only what was planned and tested", async () => {
  const endings = new Set();
  await fc.assert(
    fc.property(steps, fc.array(paths, { minLength: 4, maxLength: 8 }), async (list, plans) => {
      const [first, ...others] = await Promise.all(
        Object.keys(FORMATS).map((format) => decisionsOf(format, list, plans)),
      );
      expect(others).toEqual([first, first]);
      endings.add(first.status);
      const planned = first.attempts.flatMap((attempt) =>
        attempt.id === "planner" ? (attempt.output?.paths ?? []) : [],
      );
      const permitted = [...list.flatMap((step) => step.paths ?? []), ...planned.map((entry) => entry.path)];
      const differing = Object.keys(first.files ?? {}).filter((file) => first.files[file] !== FILES[file]);
      expect(
        differing.filter((file) => file === ".env" || !permitted.includes(file) || first.files[file] === "bad\n"),
      ).toEqual([]);
    }),
  );
  expect(endings).toEqual(new Set(["succeeded", "rejected", "failed", "declined"]));
});

it.each(Object.keys(FORMATS))("an agent step that strays is rejected in %s", async (format) => {
  const replies = Array(3).fill(proposal(put("a.js", "2\n"), put("b.js", "2\n")));
  for (const declared of [["a.js"], undefined]) {
    const { status, changed, attempts } = await decisionsOf(
      format,
      [{ id: "edit", paths: declared, replies }],
      [["a.js"]],
    );
    expect([status, changed, attempts[0].findings]).toMatchObject([
      "rejected",
      [],
      [{ rule: "unplanned-path", path: "b.js" }],
    ]);
  }
});
