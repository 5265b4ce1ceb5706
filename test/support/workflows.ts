import { expect } from "vitest";
import {
  answerRun,
  exportRun,
  forkRun,
  memoryJournal,
  memoryWorkspace,
  readArtifact,
  readRun,
  replay,
  resumeRun,
  runWorkflow,
} from "../../src/index.ts";
import { loadConfig } from "../../src/runtime/settings/config.ts";
import { checkWorkflow } from "../../src/runtime/workflows/check.ts";
import { spy } from "./runs.ts";

export const FILES = { "a.js": "1\n", "b.js": "1\n" };

export const markdown = (...steps) => ({ file: "w.md", text: steps.join("\n") });
export const item = (name, ...lines) => [`### [ ] Step: ${name}`, ...lines].join("\n");
export const yaml = (steps, more = {}) => ({
  file: "w.yaml",
  text: JSON.stringify({ version: "0.1.0", steps, ...more }, null, 1),
});

/** A tiny shell: "say TEXT", "exit N", "put PATH TEXT", "cat PATH", "env NAME" and "hang", joined by ";". Any other command is the tests. */
export function toyShell(command, files, variables) {
  const result = { exitCode: 0, output: "", files: {} };
  for (const [verb, first, ...rest] of command.split(";").map((part) => part.trim().split(" "))) {
    if (verb === "say") result.output += [first, ...rest].join(" ");
    else if (verb === "exit") result.exitCode = Number(first);
    else if (verb === "hang") result.exitCode = null;
    else if (verb === "put") result.files[first] = `${rest.join(" ")}\n`;
    else if (verb === "cat") result.output += files[first] ?? "missing";
    else if (verb === "env") result.output += variables[first];
    else result.exitCode = Object.values(files).includes("bad\n") ? 1 : 0;
  }
  return result;
}

/** Runs a workflow in memory. Whenever it stops, its journal and its replay are checked against the live result. */
export async function play(workflow, script = {}, { files = FILES, shell = toyShell, tamper, ...more } = {}) {
  const [commands, notices] = [[], []];
  const watched = (command, ...rest) => commands.push(command) && shell(command, ...rest);
  const workspace = memoryWorkspace(files, { shell: watched });
  const { task, input, approvePlan, ...settings } = more;
  const options = {
    workflow,
    workspace,
    journal: memoryJournal(),
    model: spy(script, tamper),
    env: {},
    onProgress: ({ message }) => message && notices.push(message),
    ...settings,
  };
  const { journal, model } = options;
  async function checked(run) {
    const recording = await exportRun(journal, run.id);
    expect(await readRun(journal, run.id)).toEqual(run);
    expect(await replay(recording)).toEqual({ ...run, withheld: [] });
    return {
      ...run,
      ...{ commands, notices, model, recording, journal },
      files: run.tree && (await workspace.files(run.tree)),
      outputOf: (id) => run.steps.findLast((step) => step.id === id).output,
      artifact: async (name) => String(await readArtifact(journal, run, name)),
      answer: async (isYes, rest, changes) =>
        checked(await answerRun(run.id, { isYes, ...rest }, { ...options, ...changes })),
      fork: async (changes) => checked(await forkRun(run.id, { ...options, ...changes })),
      resume: async (changes) => checked(await resumeRun(run.id, { ...options, ...changes })),
    };
  }
  return checked(await runWorkflow({ task, input, approvePlan, ...options }));
}

export async function check(workflow, settings = {}, casting = {}) {
  const config = await loadConfig(
    new Map(Object.keys(settings).length ? [["planbound.yaml", Buffer.from(JSON.stringify(settings))]] : []),
    {},
  );
  return checkWorkflow(workflow, casting, config, {
    root: "/nowhere",
    readFile: () => null,
    presets: Object.keys(config.agents ?? {}),
  });
}
