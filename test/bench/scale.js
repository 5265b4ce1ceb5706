// node test/bench/scale.js
// How the cost of a whole run in memory grows when one thing about it is made ten times as large.
import { flow, memoryWorkspace, runWorkflow, scripted } from "../../dist/bundle/index.js";

const lines = (count, word) =>
  Array.from({ length: count }, (_, index) => `export const ${word}${index} = ${index};\n`).join("");

function seven(files, changes, output = "") {
  const script = { planner: [{ paths: changes.map(({ path }) => path) }], coder: [JSON.stringify({ changes })] };
  return {
    task: "Task",
    model: scripted(script),
    workspace: memoryWorkspace(files, { shell: () => ({ exitCode: 0, output }) }),
  };
}

const CASES = {
  "Reply: a new file of 1 and 10 MB": (scale) => seven({}, [{ path: "a.js", content: lines(33_000 * scale, "a") }]),
  "Batch: 2,000 and 20,000 files": (scale) =>
    seven(
      {},
      Array.from({ length: 2000 * scale }, (_, index) => ({
        path: `src/${index % 100}/${index}.js`,
        content: lines(5, `f${index}_`),
      })),
    ),
  "File: one edit in 2 and 20 MB": (scale) =>
    seven({ "a.js": lines(66_000 * scale, "a") }, [{ path: "a.js", edits: [{ search: "a7 =", replace: "b7 =" }] }]),
  "Command output: 1.5 and 15 MB": (scale) => seven({}, [{ path: "a.js", content: "1" }], lines(50_000 * scale, "ok")),
  "Steps: 1,000 and 10,000": (scale) => ({
    model: { ...scripted({}), complete: async () => ({ text: "x".repeat(1000), finish: "stop" }) },
    workflow: flow("long", async (f) => {
      for (let count = 0; count < 1000 * scale; count++) await f.llm`Go on`;
    }),
  }),
};

async function leastCpuMs(optionsFor, scale) {
  const times = [];
  for (let round = 0; round < 3; round++) {
    const options = optionsFor(scale);
    const start = process.cpuUsage();
    const { status, reason } = await runWorkflow(options);
    if (status !== "succeeded") throw new Error(reason);
    const { user, system } = process.cpuUsage(start);
    times.push((user + system) / 1000);
  }
  return Math.round(Math.min(...times));
}

for (const [name, optionsFor] of Object.entries(CASES)) {
  const [small, large] = [await leastCpuMs(optionsFor, 1), await leastCpuMs(optionsFor, 10)];
  console.log(`| ${name} | ${small} ms | ${large} ms | ${(large / small).toFixed(1)} |`);
}
