// What the runs in fixtures/format-1 were given, for those that a test goes on with.
import { flow, memoryWorkspace } from "../../src/index.ts";
import { plan, proposal, put, review, spy } from "../support/runs.ts";
import { FILES, item, markdown, toyShell, yaml } from "../support/workflows.ts";

const building = (...contents) => contents.map((content) => proposal(put("a.js", content)));

const SCRIPT = {
  planner: [plan(["a.js"])],
  coder: building("bad\n", "2\n"),
  "senior-reviewer": [review(), review()],
  think: ["Raise it"],
  llm: ["Raise it"],
  build: building("2\n"),
};

const WORKFLOWS = {
  "markdown-waiting": markdown(
    item("think", "Think first."),
    item("ask", "<!-- role: human -->", "Go on?"),
    item("build", "<!-- paths: a.js -->", "Build it."),
  ),
  "yaml-waiting": yaml([
    { id: "think", type: "llm", prompt: "Think first." },
    { id: "look", type: "deterministic", command: "cat a.js", dependsOn: ["think"] },
    { id: "ask", type: "human", question: "Go on?", dependsOn: ["look"] },
    { id: "build", type: "agent", instruction: "Build it.", paths: ["a.js"], dependsOn: ["ask"] },
  ]),
  "flow-waiting": flow("build", async (f) => {
    const idea = await f.llm`Think first.`;
    if (await f.human(`${idea}?`)) await f.agent("build", { task: "Build it.", paths: ["a.js"] });
  }),
};

export const optionsFor = (name) => ({
  workflow: WORKFLOWS[name],
  model: spy(SCRIPT),
  workspace: memoryWorkspace(FILES, { shell: toyShell }),
  env: {},
});
