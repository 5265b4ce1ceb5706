import * as fc from "fast-check";
import { expect, it } from "vitest";
import { applyRun, gitWorkspace, runWorkflow, scripted } from "../../src/index.ts";
import { scenarios } from "../../src/testing/index.ts";
import { project } from "../support/cli.ts";
import { orderOf, runScript } from "../support/runs.ts";

it("the memory and git workspaces agree with each other, and with git", async () => {
  let delivered = 0;
  await fc.assert(
    fc.property(scenarios(), async ({ files, script }) => {
      const { dir, git } = project(files);
      const inMemory = await runScript({ files, script });
      const inGit = await runWorkflow({ task: "Task", model: scripted(script), workspace: gitWorkspace(dir) });
      const essence = (run) => [run.status, orderOf(run), run.findings, run.changed, run.base, run.tree];
      expect(essence(inGit)).toEqual(essence(inMemory));
      if (inGit.status !== "succeeded") return;
      delivered += 1;
      await applyRun(dir, inGit);
      git("add", "-A");
      expect(git("write-tree").trim()).toBe(inMemory.tree);
    }),
    { numRuns: 30 },
  );
  expect(delivered).toBeGreaterThan(5);
});
