// How the cost of a whole run in memory grows when one thing about it is made ten times as large.
import { size } from "../support/options.js";
import { timed, warmMedian } from "../support/timing.js";
import { scriptFor, writing } from "../work/task.js";
import { sourceFiles, sourceText } from "../work/text.js";
import { growingLinearly } from "./sizes.js";

let seed = 0;

const growing = (describe, count, caseOf) => ({
  ...growingLinearly(describe, size(count, 10)),
  unit: "ms",
  rounds: 1,
  async measure({ count }) {
    const { memoryWorkspace, runWorkflow, scripted } = await import("../../../dist/bundle/index.js");
    const { assertSucceeded } = await import("../engines/planbound.js");
    return warmMedian(3, () => {
      const { files = {}, changes = writing({ "a.js": `${seed}\n` }), output = "" } = caseOf(count, seed++);
      const workspace = memoryWorkspace(files, { shell: () => ({ exitCode: 0, output }) });
      const model = scripted(scriptFor(changes));
      return timed(() => runWorkflow({ task: "Add an option", model, workspace }), assertSucceeded);
    });
  },
});

export const GROWTH_JOBS = {
  "grow-reply": growing(
    (count) => `A new file of ${count} KB`,
    10_000,
    (count, seed) => ({ changes: writing({ "a.js": sourceText(seed, 1000 * count) }) }),
  ),
  "grow-batch": growing(
    (count) => `A batch of ${count} files`,
    20_000,
    (count, seed) => ({ changes: writing(sourceFiles(seed, count, 200)) }),
  ),
  "grow-file": growing(
    (count) => `One edit in a file of ${count} KB`,
    20_000,
    (count, seed) => ({
      files: { "a.js": `const marker = 0;\n${sourceText(seed, 1000 * count)}` },
      changes: [{ path: "a.js", edits: [{ search: "marker = 0", replace: "marker = 1" }] }],
    }),
  ),
  "grow-output": growing(
    (count) => `${count} KB of test output`,
    15_000,
    (count, seed) => ({ output: sourceText(seed, 1000 * count) }),
  ),
};
