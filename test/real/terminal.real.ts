import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { bareProject, MAIN } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { plan, review } from "../support/runs.ts";

const AGENT = `#!/bin/sh
case $PLANBOUND_STEP in
planner) echo '${JSON.stringify(plan(["a.js"]))}';;
coder)
  echo 2 >a.js
  [ -f ~/strayed ] || { echo >~/strayed; echo 2 >b.js; echo Strayed; exit; }
  echo Waiting for the go-ahead >&2; until [ -f ~/go ]; do sleep 0.1; done; echo Done;;
*) echo '${JSON.stringify(review())}';;
esac`;

/** The built command in a window of a tmux server of its own. */
function inWindow(columns, settings, args) {
  const config = { agents: { mine: { command: "agent" } }, defaultAgent: "mine", sandbox: false };
  const user = bareProject(
    { "a.js": "1\n", "b.js": "1\n", "planbound.yaml": JSON.stringify(config) },
    { agent: AGENT },
  );
  const tmux = (...words) =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", join(user.home, "tmux"), ...words], { encoding: "utf8" });
  const variables = Object.entries({ PATH: user.bin, HOME: user.home, TERM: "xterm", ...settings }).map((pair) =>
    pair.join("="),
  );
  const script = 'trap : INT; "$@"; echo "exit $?"; sleep 120';
  tmux(
    "new",
    "-d",
    "-x",
    String(columns),
    "-y",
    "80",
    "-c",
    user.dir,
    "env",
    "-i",
    ...variables,
    "sh",
    "-c",
    script,
    "sh",
    "node",
    MAIN,
    ...args,
  );
  onTestFinished(() => tmux("kill-server"));
  const screen = (...flags) => tmux("capture-pane", "-p", ...flags).trimEnd();
  return {
    ...user,
    screen,
    shows: expect.poll(() => screen(), { timeout: 20_000 }),
    type: (...keys) => tmux("send-keys", ...keys),
  };
}

it("a person approves the plan, sees the stray and the live list, and is left with no trace of that list", async () => {
  const user = inWindow(100, {}, ["run", "Raise a", "--approve-plan"]);
  await user.shows.toMatch(/edit a\.js\nAnswer yes or no:$/);
  user.type("yes", "Enter");
  await user.shows.toMatch(
    /✗ not planned +b\.js.*\n[⠀-⣿] coder +Waiting for the go-ahead +\[mine, [1-9] s\]\n· senior-reviewer\n· writer/s,
  );
  expect(user.screen("-e")).toContain("\x1b[31m✗ not planned");
  writeFiles(user.home, { go: "" });
  await user.shows.toMatch(/succeeded.*Next:\n {2}planbound diff \w+.*exit 0$/s);
  expect(user.screen()).not.toMatch(/[⠀-⣿]|· writer|in all/);
});

it("a narrow window without colour has no line that the terminal wraps, and Ctrl-C cancels", async () => {
  const user = inWindow(44, { NO_COLOR: "1" }, ["run", "Raise a"]);
  await user.shows.toContain("Waiting for the go-ahead");
  user.type("C-c");
  await user.shows.toMatch(/canceled.*\n {2}planbound resume \w+\n.*exit 1$/s);
  expect(user.screen("-e")).not.toContain("\x1b");
  expect(
    Math.max(
      ...user
        .screen("-J")
        .split("\n")
        .map((line) => line.trimEnd().length),
    ),
  ).toBeLessThanOrEqual(44);
  expect(user.screen()).not.toMatch(/[⠀-⣿]|in all/);
});
