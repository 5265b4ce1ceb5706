import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { ADVICE } from "../support/advice.ts";
import { MAIN, ROOT } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { CLI_PRESETS, realWorld } from "./world.ts";

/** A user who has typed the line that the docs give for this program. */
async function userOf(cli, turns) {
  const world = await realWorld(turns);
  onTestFinished(world.close);
  writeFiles(world.bin, { planbound: `#!/bin/sh\nexec node ${MAIN} "$@"` });
  writeFiles(world.root, {
    "a.js": "1\n",
    "planbound.yaml": JSON.stringify({ agents: { mine: CLI_PRESETS.claude }, defaultAgent: "mine" }),
  });
  async function shell(line, env = {}) {
    const { stdout, stderr } = await promisify(execFile)("sh", ["-c", `${line} </dev/null`], {
      cwd: world.root,
      env: { ...world.env, ...env },
    });
    return stdout + stderr;
  }
  await shell(new RegExp(`^${cli} mcp add .*`, "m").exec(readFileSync(join(ROOT, "docs/mcp.md"), "utf8"))[0]);
  return { ...world, shell };
}

it("Claude Code starts a pipeline whose steps are Claude Code too, and follows it to its end", async () => {
  const PHRASES = {
    review: "Now review the code",
    brainstorm: "Now propose approaches",
    decide: "Now choose the approach",
  };
  const user = await userOf("claude", ({ raw, body }) => {
    const step = Object.keys(PHRASES).find((name) => raw.includes(PHRASES[name]));
    if (step) return { say: JSON.stringify(ADVICE[step][0]) };
    const results = body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
    const said = JSON.stringify(results.at(-1) ?? "");
    if (results.length === 0)
      return {
        tool: "mcp__planbound__review_brainstorm_decide",
        input: { issue_description: "Count higher", context_files: ["a.js"] },
      };
    if (!said.includes("in_progress")) return { say: said };
    return {
      tool: "mcp__planbound__workflow_status",
      input: { workflow_id: /workflow_id\W+(\w+)/.exec(said)[1], wait_seconds: 30 },
    };
  });
  const output = await user.shell(
    `claude -p "Decide how" --model ${CLI_PRESETS.claude.model} --allowedTools mcp__planbound`,
  );
  expect(output).toMatch(/status\W+completed.*table: It grows best/s);
});

it.each([
  // Codex shows its model a server's own words, and the tools only on request.
  ["codex", "exec --skip-git-repo-check", "mcp__planbound: Planbound runs workflows"],
  ["gemini", "--approval-mode yolo -p", "mcp_planbound_smart_implement"],
])("%s connects, and tells its model", async (cli, flags, told) => {
  const user = await userOf(cli, [{ say: "Hello." }]);
  await user.shell(`${cli} ${flags} Hello -m ${CLI_PRESETS[cli].model}`, { GEMINI_CLI_TRUST_WORKSPACE: "true" });
  expect(user.mock.requests.at(-1).raw).toContain(told);
});
