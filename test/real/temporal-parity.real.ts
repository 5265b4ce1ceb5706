import fs from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { ADVICE } from "../support/advice.ts";
import { ROOT } from "../support/cli.ts";
import { plan, proposal, put, review } from "../support/runs.ts";
import { item } from "../support/workflows.ts";
import { startCluster } from "./cluster.js";

const SAMPLE = join(ROOT, "fixtures/sample");
const SCRIPTS = join(ROOT, "fixtures/scripts");
const sample = fs
  .readdirSync(SAMPLE, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map(({ parentPath, name }) => join(parentPath, name))
  .map((path) => [path.slice(SAMPLE.length + 1), fs.readFileSync(path, "utf8")]);

const SEVEN = { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] };
const yaml = (...steps) => ({ version: "0.1.0", steps });

const EDITOR = `#!/bin/sh
case $PLANBOUND_STEP in
planner) echo '${JSON.stringify(plan(["a.js", "new/c.js"]))}';;
coder)
  if ! grep -q 'b.js is not planned'; then echo 9 >b.js; echo KEY=1 >.env; fi
  echo 2 >a.js; mkdir new; echo 3 >new/c.js; echo Done;;
*) echo '${JSON.stringify(review())}';;
esac`;

const FLOW = `
import { flow } from "planbound";
import { COUNT } from "./count.js";
const double = flow("double", async (f, { n }) => Number(await f.run("echo $((" + n + " * 2))")));
export default flow("main", async (f) => {
  const doubled = await Promise.all([1, 2, 3].map((n) => f.dispatch(double, { n })));
  const words = [];
  for (let index = 0; index < COUNT; index++)
    words.push(await f.llm("Say a word", { label: "word", maxIterations: 2 }).gate((text) => text !== "no", "It said no"));
  if (!(await f.human("Go on?"))) return f.done("declined");
  await f.dispatch("seven-stages", "Raise a.js");
  return { doubled: doubled.map(({ output }) => output), words, after: await f.run("cat a.js") };
});`;

const SCENARIOS = {
  ...Object.fromEntries(
    [
      ["demo", "succeeded"],
      ["amended", "succeeded"],
      ["rejected", "rejected"],
    ].map(([name, status]) => [
      `the script ${name}`,
      { args: ["--script", join(SCRIPTS, `${name}.yaml`), "--test", "node --test >/dev/null"], status },
    ]),
  ),
  "an agent that edits a checkout, and strays at first": {
    files: { "planbound.yaml": { agents: { mine: { command: "./editor.sh" } }, defaultAgent: "mine", sandbox: false } },
    changed: ["a.js", "new/c.js"],
  },
  "a tree that failed is not tested again": {
    args: ["--test", "grep -q 1 a.js || { echo $$; exit 1; }"],
    script: { ...SEVEN, coder: ["2\n", "3\n", "2\n"].map((content) => proposal(put("a.js", content))) },
    status: "failed",
    inspect: ({ steps }) => new Set(steps.flatMap(({ id, output }) => (id === "tester" ? output.log : []))).size,
  },
  "a lockfile": {
    files: { "package-lock.json": "{}\n", "planbound.yaml": { lock: "echo '[2]' >package-lock.json" } },
    script: {
      planner: [plan(["package.json"])],
      coder: [
        proposal({
          path: "package.json",
          edits: [{ search: '"type"', replace: '"dependencies": {"x": "1"}, "type"' }],
        }),
      ],
    },
    changed: ["package-lock.json", "package.json"],
  },
  "a plan that a person approves": { args: ["--approve-plan"], script: SEVEN, answers: ["yes"], changed: ["a.js"] },
  "a plan that a person turns down": { args: ["--approve-plan"], script: SEVEN, answers: ["no"], status: "declined" },
  "Markdown, with an artifact and a panel": {
    files: {
      "w.md": [
        item("Specify", "<!-- paths: b.js -->", "Write `{@artifacts_path}/spec.md`."),
        item("Agree", "<!-- role: human -->", "Build it?"),
        item("Build", "<!-- paths: a.js -->", "Build it."),
        item("Review", "<!-- panel: one, two -->"),
      ].join("\n"),
    },
    args: ["--workflow", "w.md"],
    script: {
      Specify: [proposal(put("{@artifacts_path}/spec.md", "Two\n"))],
      Build: [proposal(put("a.js", "2\n"))],
      Review: [review()],
    },
    answers: ["yes"],
    changed: ["a.js"],
    inspect: ({ artifacts }) => Object.keys(artifacts).map((path) => path.split("/").at(-1)),
  },
  "YAML, whose commands leave files for one another": {
    files: {
      "w.yaml": yaml(
        { id: "build", type: "deterministic", command: "mkdir out; echo built >out/x; echo loose >loose.txt" },
        {
          id: "ask",
          type: "llm",
          prompt: "Say it",
          verification: { type: "regex_match", pattern: "^y" },
          maxIterations: 2,
        },
        {
          id: "use",
          type: "deterministic",
          command: "cat out/x loose.txt >a.js",
          paths: ["a.js"],
          dependsOn: ["build", "ask"],
        },
      ),
    },
    args: ["--workflow", "w.yaml"],
    script: { ask: ["no", "yes"] },
    changed: ["a.js"],
  },
  "a flow, with children, a predicate and a person": {
    files: { "w.flow.ts": FLOW, "count.js": "export const COUNT = 3;\n" },
    args: ["--workflow", "w.flow.ts"],
    script: {
      word: ["no", "one"],
      "word#2": ["two"],
      "word#3": ["three"],
      "seven-stages/planner": SEVEN.planner,
      "seven-stages/coder": SEVEN.coder,
    },
    answers: ["yes"],
    changed: ["a.js"],
    inspect: ({ output }) => output,
  },
  "a pipeline": {
    args: ["--workflow", "smart-implement", "--input", '{"auto_implement": true}'],
    script: ADVICE,
    changed: ["a.js"],
  },
  "a review of uncommitted work": {
    files: { "a.js": "2\n" },
    args: ["--workflow", "comprehensive-review"],
    script: { "senior-reviewer": [review()] },
  },
  "a batch whose facts are more than Temporal takes in one payload": {
    files: {
      "w.yaml": yaml({
        id: "make",
        type: "deterministic",
        paths: ["many/**"],
        command: `mkdir many; i=0; while [ $((i+=1)) -le 9000 ]; do echo $i >many/${"long".repeat(50)}$i.txt; done`,
      }),
    },
    args: ["--workflow", "w.yaml"],
    script: {},
    inspect: ({ changed }) => changed.length,
  },
};

const FILES = {
  ...Object.fromEntries(sample),
  "a.js": "1\n",
  "b.js": "1\n",
  ".gitignore": "out/\n",
  "editor.sh": EDITOR,
};
// So short a history makes nearly every run here continue as new, more than once.
const cluster = await startCluster(FILES, { "limit.historyCount.suggestContinueAsNew": 60 });
const workers = await Promise.all([1, 2].map(() => cluster.clone().work(["--slots", "1"])));
afterAll(() => cluster.close());

/**
 * Steps that overlap may end in either order, so decisions are compared step by step. Those that end together are handed
 * to a flow at once, so how often it is advanced is not compared.
 */
function decisionsIn(recording) {
  const byStep = {};
  for (const { decisions = [] } of recording.trimEnd().split("\n").map(JSON.parse)) {
    for (const { step = "", type, key, effect, outcome, status, findings = [] } of decisions) {
      if (effect === "advance") continue;
      byStep[step] ??= [];
      byStep[step].push([type, key, effect, outcome, status, findings.map(({ rule, path }) => [rule, path])]);
    }
  }
  return byStep;
}

async function play({ files = {}, args = [], script, answers = [], inspect }, where) {
  const user = cluster.clone();
  user.write({ ...files, "../script.json": script ?? {} });
  const given = [...(script ? ["--script", "../script.json"] : []), "--test", "cat a.js", ...args];
  let { json: run, stderr } = await user.planbound(["run", "Raise a.js", ...given, ...where, "--json"]);
  for (const answer of answers) {
    expect(run.status, stderr).toBe("waiting");
    ({ json: run, stderr } = await user.planbound(["answer", run.id, answer, ...where, "--json"]));
  }
  expect(run.error).toBeUndefined();
  const [recording, diff, replayed] = await Promise.all(
    [["export"], ["diff"], ["replay", "--json"]].map((command) => user.planbound([...command, run.id])),
  );
  expect(replayed.json).toMatchObject({ status: run.status, tree: run.tree });
  const { status, tree, changed, tests } = run;
  const seen = {
    status,
    tree,
    changed,
    tests,
    diff: diff.stdout.replace(/^index .*/gm, ""),
    particular: inspect?.(run),
  };
  return { run, stderr, seen: { ...seen, decisions: decisionsIn(recording.stdout) } };
}

it.each(Object.entries(SCENARIOS))("decides and delivers the same as a local run: %s", async (_, scenario) => {
  const [local, remote] = await Promise.all([play(scenario, []), play(scenario, ["--temporal", cluster.address])]);
  const { status = "succeeded", changed = local.run.changed } = scenario;
  expect(local.run, local.stderr).toMatchObject({ status, changed });
  expect(remote.seen, remote.stderr).toEqual(local.seen);
  expect([local.run.temporal, remote.run.temporal.address]).toEqual([undefined, cluster.address]);
  expect(workers.map(({ log }) => log)).toEqual(["", ""]);
});

it("has continued those runs as new, on both workers", () => {
  const executions = JSON.parse(cluster.temporal("workflow", "list", "-o", "json"));
  expect(executions.filter(({ status }) => status.endsWith("CONTINUED_AS_NEW")).length).toBeGreaterThan(10);
  const longest = executions.toSorted((a, b) => b.historyLength - a.historyLength).slice(0, 5);
  const histories = longest.map(({ execution: { workflowId, runId } }) =>
    cluster.temporal("workflow", "show", "-w", workflowId, "-r", runId, "-o", "json"),
  );
  for (const { child } of workers) expect(histories.join()).toContain(`"identity": "${child.pid}@`);
});
