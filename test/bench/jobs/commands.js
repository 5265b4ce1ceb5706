// The built command, timed from outside as a whole process.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fixture } from "../support/fixture.js";
import { temporaryFolder, writeFiles } from "../support/folders.js";
import { size } from "../support/options.js";
import { COMMAND, node } from "../support/programs.js";
import { createProject, newFiles, projectIn, unusedSeed } from "../support/project.js";
import { timed, warmMedian } from "../support/timing.js";
import { writing } from "../work/task.js";
import { sourcePaths, sourceText } from "../work/text.js";
import { counted, largeAndSmall } from "./sizes.js";

const JOURNAL_SIZES = { large: 10_000, small: 1, smoke: 5 };
const STORED_RUNS = size(JOURNAL_SIZES.large, JOURNAL_SIZES.smoke);
const TRACKED_FILES = size(100_000, 30);
const BATCH_SIZES = { large: 2000, small: 5, smoke: 3 };
const INSTALLED_SIZES = { large: 30_000, small: 300, smoke: 20 };
const EDIT_SIZES = { large: 500, small: 5, smoke: 3 };
const BYTES_PER_EDIT = 10_000;

const linesOf = (text) => text.trimEnd().split("\n");
const projectWithRuns = (runs) => projectIn(fixture("projectWithRuns", { runs }));

/** A command that should take little longer than Node does to start. */
const quickCommand = (args, check) => ({
  title: `\`${args.join(" ")}\` with ${counted(STORED_RUNS)} runs stored`,
  unit: "ms",
  contenders: { Planbound: {}, "Empty Node": { isEmpty: true } },
  targets: [{ atMost: 2.5, of: ["Empty Node"] }],
  measure({ isEmpty }) {
    const { cwd, env } = projectWithRuns(STORED_RUNS);
    const time = (argv, checkOutput) => warmMedian(7, () => timed(() => node(argv, { cwd, env }), checkOutput));
    if (!isEmpty) return time([COMMAND, ...args], check);
    const dir = temporaryFolder();
    writeFiles(dir, { "empty.cjs": "" });
    return time([join(dir, "empty.cjs")], () => {});
  },
});

/** A command that reads a run, and whose output must name the files that the run changed, up to `most` of them. */
const readingCommand = (name, most = Infinity) => ({
  ...largeAndSmall((count) => `\`${name}\` of a run that wrote ${count} files`, BATCH_SIZES),
  unit: "ms",
  async measure({ count }) {
    const [project, files] = [createProject(), newFiles(count)];
    await project.run({ changes: writing(files) });
    function check(output) {
      const named = new Set(output.match(/lib\/part\d+\/module\d+\.js/g));
      assert([...named].every((path) => path in files) && named.size >= Math.min(count, most));
    }
    return warmMedian(3, () => timed(() => project.planbound(name, "last"), check));
  },
});

async function timeWorktree(project) {
  const dir = temporaryFolder();
  const elapsedMs = await timed(
    () => project.git(["worktree", "add", "--quiet", "--detach", dir]),
    () => assert(existsSync(join(dir, sourcePaths(TRACKED_FILES).at(-1)))),
  );
  project.git(["worktree", "remove", "--force", dir]);
  return elapsedMs;
}

function timeEdits({ count }) {
  const path = "src/large.js";
  const settingOf = (index, value) => `export const setting${index} = ${value};`;
  const indexes = [...Array(count).keys()];
  const text = indexes.map((index) => `${settingOf(index, 0)}\n${sourceText(index, BYTES_PER_EDIT)}`).join("");
  const project = createProject({ [path]: text });
  return warmMedian(1, async () => {
    const value = unusedSeed();
    const edits = indexes.map((index) => ({ search: settingOf(index, 0), replace: settingOf(index, value) }));
    const elapsedMs = await project.run({ changes: [{ path, edits }] });
    const { tree } = JSON.parse(project.planbound("status", "last", "--json"));
    const expected = text.replaceAll(/^export const setting(\d+) = 0;/gm, (_, index) => settingOf(index, value));
    assert(project.git(["show", `${tree}:${path}`]) === expected, "The edits gave another text.");
    return elapsedMs;
  });
}

function timeTestOutput({ count }) {
  const [project, dir] = [createProject(), temporaryFolder()];
  return warmMedian(1, () => {
    const name = `case ${unusedSeed()}`;
    const lineOf = (index) =>
      `${`ok ${index} - ${name} keeps the order of its entries`.padEnd(91)}(${index % 10}.25ms)\n`;
    // Each line has 100 bytes.
    writeFiles(dir, { log: Array.from({ length: count * 10_000 }, (_, index) => lineOf(index)).join("") });
    return project.run({ test: `cat '${join(dir, "log")}'` });
  });
}

const installedPackages = (state, time) => ({
  ...largeAndSmall((count) => `\`run\` with ${count} files in node_modules, ${state}`, INSTALLED_SIZES),
  unit: "ms",
  measure({ count }) {
    const folder = fixture("warmProject", { files: 20, installed: count });
    return time(folder, { test: `test -f ${sourcePaths(count, "node_modules").at(-1)}` });
  },
});

function timeApply({ count }) {
  const project = createProject();
  return warmMedian(1, async () => {
    const files = newFiles(count);
    await project.run({ changes: writing(files) });
    return timed(
      () => project.planbound("apply", "last"),
      () => {
        for (const [path, text] of Object.entries(files))
          assert.equal(readFileSync(join(project.cwd, path), "utf8"), text);
      },
    );
  });
}

function timeCheck({ count }) {
  const stepOf = (index) =>
    `  - id: step-${index}\n    type: llm\n    prompt: Describe part ${index}.\n    dependsOn: [${index ? `step-${index - 1}` : ""}]\n`;
  const steps = Array.from({ length: count }, (_, index) => stepOf(index));
  const project = createProject({ "chain.yaml": `version: 0.1.0\nsteps:\n${steps.join("")}` });
  return warmMedian(3, () =>
    timed(
      () => project.planbound("check", "chain.yaml", "--json"),
      (output) => assert.equal(JSON.parse(output).steps.length, count),
    ),
  );
}

async function timeMcpStatus({ count }) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const { cwd, env, planbound } = projectWithRuns(count);
  const { id } = JSON.parse(planbound("status", "last", "--json"));
  const client = new Client({ name: "bench", version: "1" });
  const args = [...process.execArgv, COMMAND, "mcp"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
  try {
    return await warmMedian(100, () =>
      timed(
        () => client.callTool({ name: "workflow_status", arguments: { workflow_id: id } }),
        ({ structuredContent }) => assert.equal(structuredContent.run_status, "succeeded"),
      ),
    );
  } finally {
    await client.close();
  }
}

/** Times requests to a project's viewer. */
async function timeViewer({ cwd, env }, path, check) {
  const viewer = spawn(process.execPath, [...process.execArgv, COMMAND, "ui", "--json"], { cwd, env });
  try {
    const { origin, searchParams } = new URL(JSON.parse((await once(createInterface(viewer.stdout), "line"))[0]).url);
    const headers = { authorization: `Bearer ${searchParams.get("token")}` };
    return await warmMedian(9, () =>
      timed(async () => (await fetch(`${origin}/api/${path}`, { headers })).json(), check),
    );
  } finally {
    viewer.kill();
  }
}

export const COMMAND_JOBS = {
  help: quickCommand(["--help"], (output) => assert.match(output, /Usage: planbound/)),
  status: quickCommand(["status", "last"], (output) => assert.match(output, /succeeded/i)),
  list: quickCommand(["list"], (output) => assert.equal(linesOf(output).length, STORED_RUNS)),
  "large-repository": {
    title: `A warm \`run\` among ${counted(TRACKED_FILES)} files`,
    unit: "ms",
    contenders: { Planbound: {}, "git worktree add": { isWorktree: true } },
    targets: [{ atMost: 1 / 2, of: ["git worktree add"] }],
    measure({ isWorktree }) {
      const project = projectIn(fixture("warmProject", { files: TRACKED_FILES }));
      return isWorktree ? timeWorktree(project) : warmMedian(3, project.run);
    },
  },
  edits: {
    ...largeAndSmall((count) => `\`run\` with ${count} edits in one file, 10 KB apart`, EDIT_SIZES),
    unit: "ms",
    measure: timeEdits,
  },
  batch: {
    ...largeAndSmall((count) => `\`run\` with a batch of ${count} files`, BATCH_SIZES),
    unit: "ms",
    measure({ count }) {
      const project = createProject();
      return warmMedian(1, () => project.run({ changes: writing(newFiles(count)) }));
    },
  },
  "test-output": {
    ...largeAndSmall((count) => `\`run\` with ${count} MB of test output`, { large: 50, small: 0.5, smoke: 0.1 }),
    unit: "ms",
    measure: timeTestOutput,
  },
  // A new home has no scratch checkout.
  "packages-cold": installedPackages("cold", (folder, task) => projectIn(folder, temporaryFolder()).run(task)),
  "packages-warm": installedPackages("warm", (folder, task) => warmMedian(3, () => projectIn(folder).run(task))),
  diff: readingCommand("diff"),
  report: readingCommand("report", 100),
  export: readingCommand("export"),
  apply: { ...largeAndSmall((count) => `\`apply\` of ${count} files`, BATCH_SIZES), unit: "ms", measure: timeApply },
  check: {
    ...largeAndSmall((count) => `\`check\` of ${count} steps in YAML`, { large: 5000, small: 10, smoke: 3 }),
    unit: "ms",
    measure: timeCheck,
  },
  mcp: {
    ...largeAndSmall((count) => `MCP \`workflow_status\` with ${count} runs stored`, JOURNAL_SIZES),
    unit: "ms",
    measure: timeMcpStatus,
  },
  "viewer-list": {
    ...largeAndSmall((count) => `The viewer's list, searched, with ${count} runs stored`, JOURNAL_SIZES),
    unit: "ms",
    measure: ({ count }) =>
      timeViewer(projectWithRuns(count), "runs?search=option&limit=50", (runs) =>
        assert.equal(runs.length, Math.min(count, 50)),
      ),
  },
  "viewer-diff": {
    ...largeAndSmall((count) => `The viewer's first page of a diff of ${count} files`, BATCH_SIZES),
    unit: "ms",
    async measure({ count }) {
      const project = createProject();
      await project.run({ changes: writing(newFiles(count)) });
      return timeViewer(project, "runs/last/changes/written", ({ total }) => assert.equal(total, count));
    },
  },
};
