// Builds what takes too long to make for each measurement. support/fixture.js starts it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { loadEngine } from "./engines/load.js";
import { writeFiles } from "./support/folders.js";
import { positionals, size } from "./support/options.js";
import { createProject } from "./support/project.js";
import { makeSteps } from "./work/steps.js";
import { freshTasks, runTasks } from "./work/task.js";
import { sourceFiles } from "./work/text.js";

const RUNS_AT_ONCE = 100;

async function storeRuns(engine, count) {
  for (let left = count; left > 0; left -= RUNS_AT_ONCE) {
    await runTasks(engine, freshTasks(Math.min(left, RUNS_AT_ONCE)), RUNS_AT_ONCE);
  }
}

const BUILDERS = {
  /** A repository in which Planbound has run once. */
  async warmProject(dir, { files, installed = 0 }) {
    const project = createProject(
      { ...sourceFiles(0, files, 1024), "package.json": "{}\n", ".gitignore": "node_modules/\n" },
      dir,
    );
    writeFiles(project.cwd, sourceFiles(1, installed, 1024, "node_modules"));
    // Git reads every file that is as new as its index, to the second. In a checkout that is in use, few are.
    await setTimeout(size(1100, 0));
    project.git(["status"]);
    await project.run();
  },

  async projectWithRuns(dir, { runs }) {
    const engine = (await loadEngine({})).sevenStages({ dir: createProject(undefined, dir).cwd });
    await storeRuns(engine, runs);
    await engine.close();
  },

  async recordings(dir, { runs }) {
    const { exportRun, memoryJournal } = await import("../../dist/bundle/index.js");
    const journal = memoryJournal();
    await storeRuns((await loadEngine({})).sevenStages({ journal }), runs);
    for (const { id } of await journal.list()) writeFileSync(join(dir, `${id}.jsonl`), await exportRun(journal, id));
  },

  /** The store of a long run whose process was killed during the last step. */
  async killedRun(dir, { count, ...contender }) {
    const steps = makeSteps(count, (index) => index === count - 1 && process.kill(process.pid, "SIGKILL"));
    const engine = await (await loadEngine(contender)).longRun({ ...contender, dir }, steps);
    await engine.start();
  },
};

const [name, dir, settings] = positionals;
await BUILDERS[name](dir, JSON.parse(settings));
