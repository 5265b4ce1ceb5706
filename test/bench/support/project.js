import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scriptFor, writing } from "../work/task.js";
import { sourceFiles } from "../work/text.js";
import { temporaryFolder } from "./folders.js";
import { bareEnvironment, COMMAND, execute, node } from "./programs.js";
import { timed } from "./timing.js";

/** A project outlives a process, so a counter would give it content that it has already stored. */
export const unusedSeed = () => randomInt(2 ** 32);

export const newFiles = (count) => sourceFiles(unusedSeed(), count, 2048, "lib");

/** The git repository in `folder`, with the home that holds its scratch checkouts. */
export function projectIn(folder, home = join(folder, "home")) {
  const place = { cwd: join(folder, "project"), env: bareEnvironment(home) };
  const planbound = (...args) => node([COMMAND, ...args], place);
  return {
    ...place,
    git: (args, input) => execute("git", args, { ...place, input }),
    planbound,
    /** Times a whole `planbound run` that makes these changes. */
    run({ changes = writing(newFiles(5)), test = "true" } = {}) {
      const script = join(temporaryFolder(), "script.json");
      writeFileSync(script, JSON.stringify(scriptFor(changes)));
      return timed(
        () => planbound("run", "Add an option", "--script", script, "--test", test, "--json"),
        (output) => {
          const { status, tests, changed } = JSON.parse(output);
          const paths = changes.map(({ path }) => path);
          assert.deepEqual([status, tests, changed.sort()], ["succeeded", "passed", paths.sort()]);
        },
      );
    },
  };
}

/** A repository with these files in one commit. Its objects are packed, as those of a clone are. */
export function createProject(files = sourceFiles(0, 20, 1024), folder = temporaryFolder()) {
  const project = projectIn(folder);
  for (const dir of [project.cwd, project.env.HOME]) mkdirSync(dir);
  const commit = "commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 5\nStart\n";
  const entries = Object.entries(files).map(
    ([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
  );
  project.git(["init", "--quiet", "--initial-branch=main"]);
  project.git(["fast-import", "--quiet"], commit + entries.join(""));
  project.git(["reset", "--quiet", "--hard"]);
  return project;
}
