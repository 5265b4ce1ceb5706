import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { claudeResult } from "../models/takes.ts";
import { bareProject, journalText, MAIN, project } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { isRunning } from "../support/mock-place.ts";
import { orderOf, plan, review, rulesOf } from "../support/runs.ts";

const numbered = (word) => Array.from({ length: 10 }, (_, index) => `${word} ${index}\n`).join("");
const FILES = { "a.txt": "1\n", "b.txt": numbered("b"), ".gitignore": "*.log\n", "AGENTS.md": "Be brief.\n" };
const KEY = "made-up-key-1234";

/** A user whose one agent is a shell script. `parts` gives what it does in each step, where $n counts that step's calls. */
function withAgent(parts, { paths = ["a.txt"], files = FILES, config = {} } = {}) {
  const user = project(files);
  const steps = {
    planner: `echo '${JSON.stringify(plan(paths))}'`,
    "senior-reviewer": `echo '${JSON.stringify(review())}'`,
    ...parts,
  };
  const cases = Object.entries(steps).map(([step, script]) => `${step}) ${script};;`);
  const script = `#!/bin/sh\necho >>~/$PLANBOUND_STEP; n=$(wc -l <~/$PLANBOUND_STEP); cat >~/$PLANBOUND_STEP-$((n)).txt\ncase $PLANBOUND_STEP in\n${cases.join("\n")}\nesac`;
  writeFiles(user.home, { "agent.sh": { executable: script } });
  const agents = { mine: { command: "../agent.sh", ...config.preset } };
  writeFiles(user.dir, { "planbound.yaml": JSON.stringify({ agents, test: "true", sandbox: false, ...config.top }) });
  user.env.MY_API_KEY = KEY;
  return {
    ...user,
    run: (...args) => user.planbound(["run", "Change a", "--agent", "mine", "--json", ...args]),
    prompt: (step, call = 1) => fs.readFileSync(join(user.home, `${step}-${call}.txt`), "utf8"),
  };
}

describe("an agent that edits files", () => {
  it("has its checkout's diff taken as its batch, whatever it says or does to git, and replays without it", () => {
    const lie = JSON.stringify({ summary: "Did it", changes: [{ path: "stray.txt", content: "" }] });
    const edits =
      "echo 2 >a.txt; chmod +x a.txt; mv b.txt c.txt; echo more >>c.txt; printf '\\377' >bin; ln -s a.txt link; touch x.log";
    const coder = `git update-index --assume-unchanged a.txt; ${edits}; rm -rf .git; echo '${lie}'`;
    const user = withAgent({ coder }, { paths: ["a.txt", "b.txt", "c.txt", "bin", "link"] });
    const { json: run, stderr } = user.run();
    expect(stderr).toMatch(/^Agents:\n {2}planner +mine \(\.\.\/agent\.sh\).*"senior-reviewer" is the same model/s);
    expect(run).toMatchObject({
      status: "succeeded",
      changed: ["a.txt", "b.txt", "bin", "c.txt", "link"],
      costUsd: null,
    });
    expect(user.git("diff", "--summary", run.base, run.tree)).toMatch(
      /100644 => 100755 a\.txt.*rename b\.txt => c\.txt.*120000 link/s,
    );
    expect(user.read("a.txt")).toBe("1\n");
    expect(user.prompt("coder")).toMatch(/Edit the files in your working folder.*Be brief\./s);
    expect(user.planbound(["report", "last"]).stdout).toContain("so not delivered: `x.log`");

    const recording = user.save("run.jsonl", user.planbound(["export", "last"]).stdout);
    const replayed = user.planbound(["replay", recording, "--json"], {
      cwd: user.home,
      env: { ...user.env, PATH: "" },
    });
    expect(replayed.json).toMatchObject({ status: "succeeded", tree: run.tree, withheld: [] });
  });

  it.each([
    ["a stray file", "touch stray.txt", "unplanned-path stray.txt"],
    ["a protected file", "echo A=1 >.env", "protected-path .env"],
    ["a link that leads out", "ln -s ../../outside link", "unsafe-path link"],
    ["a repository of its own", "git init -q nested; touch nested/x", "unsafe-path nested"],
    ["the user's key", "echo $MY_API_KEY >>a.txt", "secret a.txt"],
  ])("is rejected for %s, and starts again from a clean checkout", async (_, misdeed, rule) => {
    const user = withAgent(
      { coder: `echo 2 >>a.txt; if [ $n = 1 ]; then ${misdeed}; fi; echo "Used $MY_API_KEY"` },
      { config: { top: { test: "env" } } },
    );
    const { json: run } = user.run("--apply");
    expect([rulesOf(run), run.changed, user.read("a.txt")]).toEqual([[rule], ["a.txt"], "1\n2\n"]);
    expect(user.prompt("coder", 2)).toContain(rule.replace(" ", ": "));
    expect(await journalText(user.dir)).not.toContain(KEY);
  });

  it("builds on its written batch after a failing test, and is not blamed for what the setup made", () => {
    const top = { setup: "echo x >generated.txt", test: "test -f generated.txt && test $(wc -l <a.txt) != 2" };
    const user = withAgent({ coder: "test -f generated.txt && echo $n >>a.txt" }, { config: { top } });
    expect([rulesOf(user.run("--apply").json), user.read("a.txt")]).toEqual([["tests-failed"], "1\n1\n2\n"]);
  });

  it("delivers planned files that git ignores, or that lie among the setup's", () => {
    const config = { top: { setup: "mkdir -p gen && touch gen/made" } };
    const user = withAgent({ coder: "echo 1 >gen/new; echo 1 >kept.log" }, { paths: ["gen/", "kept.log"], config });
    expect(user.run().json.changed).toEqual(["gen/new", "kept.log"]);
  });

  it("may keep a credential that a file had, but add no other, nor name a file after one", () => {
    const files = { "a.txt": `${KEY}\n` };
    const user = withAgent({ coder: "[ $n = 1 ] && echo $OTHER_TOKEN >>a.txt || echo 2 >>a.txt" }, { files });
    user.env.OTHER_TOKEN = "made-up-token-5678";
    expect([rulesOf(user.run().json), user.planbound(["export", "last"]).stdout.includes("made-up-")]).toEqual([
      ["secret a.txt"],
      false,
    ]);
    expect(withAgent({ coder: "touch $MY_API_KEY" }).run().json.reason).toContain("a credential in a file's name");
  });

  it("asks for an amendment in a closing block, which discards its edits", () => {
    const needs = JSON.stringify({ needs: [{ path: "b.txt", reason: "It must" }] });
    const user = withAgent({ coder: `echo $n >>a.txt; [ $n = 2 ] || echo 'I need more. ${needs}'` });
    expect(orderOf(user.run("--apply").json)).toMatch(/^planner coder planner coder senior-reviewer writer/);
    expect(user.read("a.txt")).toBe("1\n2\n");
  });

  it("delivers nothing when it only claims success, or exits with an error", () => {
    expect(rulesOf(withAgent({ coder: "echo All done" }).run().json)).toContain("empty-proposal");
    const { json } = withAgent({ coder: "echo 2 >a.txt; echo Broke >&2; exit 3" }).run();
    expect([json.status, json.reason]).toEqual(["failed", expect.stringMatching(/status 3.*Broke/s)]);
  });
});

it("a read-only step that changes the tree fails", () => {
  const { code, json } = withAgent({ planner: `touch b.new; echo '${JSON.stringify(plan(["a.txt"]))}'` }).run();
  expect([code, json.reason]).toEqual([
    1,
    "Step planner failed: It may only read, but it changed b.new. Those changes were discarded.",
  ]);
});

it("a read-only preset proposes its changes as data", () => {
  const user = withAgent(
    { coder: `echo '{"changes": [{"path": "a.txt", "content": "2"}]}'` },
    { config: { preset: { readOnly: true } } },
  );
  expect(user.run().json.changed).toEqual(["a.txt"]);
  expect(user.prompt("coder")).toContain("Reply with one JSON object");
});

it("an agent past its deadline is ended with its children", () => {
  const user = withAgent({ planner: "sleep 60 & echo $! >~/pid; wait" }, { config: { preset: { timeout: "1s" } } });
  expect(user.run().json.reason).toBe("Step planner failed: The model did not answer within 1 s.");
  expect(isRunning(Number(fs.readFileSync(join(user.home, "pid"), "utf8")))).toBe(false);
});

it("a killed run leaves no process, and resumes without repeating a finished step", async () => {
  const user = withAgent(
    { coder: "echo $n >>a.txt; [ $n = 2 ] || { sleep 60 & echo $! >~/pid; wait; }" },
    { config: { preset: { prices: { input: 0, output: 0 } } } },
  );
  const child = spawn(process.execPath, [MAIN, "run", "Change a", "--agent", "mine"], { cwd: user.dir, env: user.env });
  const pid = await vi.waitUntil(
    () => fs.existsSync(join(user.home, "pid")) && Number(fs.readFileSync(join(user.home, "pid"), "utf8")),
    30_000,
  );
  expect(user.planbound(["resume", "last"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("another process"),
  });
  child.kill("SIGKILL");
  await once(child, "exit");
  await vi.waitUntil(() => !isRunning(pid), 30_000);
  expect(user.planbound(["status", "last"])).toMatchObject({ code: 1, stdout: expect.stringContaining("was killed") });

  const { json: run } = user.planbound(["resume", "last", "--apply", "--json"]);
  expect(orderOf(run)).toBe("planner coder senior-reviewer writer tester documenter reporter");
  expect(run.steps.slice(0, 3).map(({ costUsd }) => costUsd)).toEqual([0, null, 0]);
  expect([user.read("a.txt"), fs.existsSync(join(user.home, "planner-2.txt"))]).toEqual(["1\n2\n", false]);
  expect(user.planbound(["replay", "last"]).code).toBe(0);
});

it("a real agent is refused without a sandbox, and a script needs none", () => {
  const user = withAgent({}, { config: { top: { sandbox: true } } });
  writeFiles(user.home, { "bin/bwrap": { executable: "#!/bin/sh\nexit 1" } });
  user.env.PATH = `${user.home}/bin:${user.env.PATH}`;
  expect(user.run()).toMatchObject({ code: 2, json: { error: expect.stringContaining('"sandbox: false"') } });
  expect(fs.existsSync(join(user.home, "planner"))).toBe(false);
  const script = user.save("script.json", {
    planner: [plan(["a.txt"])],
    coder: [{ changes: [{ path: "a.txt", content: "2" }] }],
  });
  expect(user.run("--script", script).json.steps[1]).toMatchObject({ agent: "scripted", outcome: "done" });
});

describe("--agent", () => {
  const PROGRAM = `#!/bin/sh
cat >/dev/null; [ -f ~/down ] && [ $PLANBOUND_STEP = coder ] && exit 1
case $PLANBOUND_STEP in
  planner) echo '${JSON.stringify(plan(["a.txt"]))}';;
  coder) echo 2 >a.txt;;
  *) echo '${JSON.stringify(review())}';;
esac`;
  const agentsOf = ({ json }) => json.steps.flatMap(({ id, agent }) => (agent ? `${id}=${agent}` : []));

  it("names the agent of every step, of one or of a panel, and changes them on resume and fork", () => {
    const agents = Object.fromEntries(["x", "y", "z"].map((name) => [name, { command: "../agent.sh", args: [name] }]));
    const user = project({ ...FILES, "planbound.yaml": JSON.stringify({ agents, test: "true", sandbox: false }) });
    writeFiles(user.home, { "agent.sh": PROGRAM, down: "" });
    const go = (...args) => agentsOf(user.planbound([...args, "--json"]));
    const panel = ["senior-reviewer/y=y", "senior-reviewer/z=z"];

    expect(go("run", "Go", "--agent", "x", "--agent", "coder=y", "--agent", "y,z")).toEqual(["planner=x", "coder=y"]);
    writeFiles(user.home, { down: null });
    expect(go("resume", "last", "--agent", "coder=z")).toEqual(["planner=x", "coder=y", "coder=z", ...panel]);
    expect(go("fork", "last", "--from", "coder", "--agent", "coder=x")).toEqual(["planner=x", "coder=x", ...panel]);
  });

  it("outranks the program and the model that a step names, which are used otherwise", () => {
    const said = JSON.stringify(claudeResult({ result: "Fine" }));
    const user = bareProject(
      {
        "planbound.yaml": "sandbox: false",
        "w.yaml": JSON.stringify({
          version: "0.1.0",
          steps: [{ id: "think", type: "llm", prompt: "Think.", cli: "claude", model: "large" }],
        }),
      },
      { claude: `#!/bin/sh\ncat >/dev/null; echo "$@" >~/args; echo '${said}'` },
    );
    for (const [flags, model] of [
      [[], "large"],
      [["--agent", "claude/small"], "small"],
    ]) {
      expect(agentsOf(user.planbound(["run", "--workflow", "w.yaml", "--json", ...flags]))).toEqual([
        `think=claude/${model}`,
      ]);
      expect(fs.readFileSync(join(user.home, "args"), "utf8")).toMatch(new RegExp(`--model[ =]${model}`));
    }
  });
});

it("lets a reviewer write an artifact, which is kept and replayed, but nothing else", () => {
  const workflow = "### [ ] Step: Judge\n<!-- role: reviewer -->\nRecord it in {@artifacts_path}/review.md";
  const folder = "$(grep -o '.zenflow/tasks/[0-9a-f]*' ~/Judge-$((n)).txt | head -1)";
  const judge = `echo Sound >${folder}/review.md; [ $n = 2 ] && echo 3 >a.txt; echo '${JSON.stringify(review())}'`;
  const user = withAgent({ Judge: judge }, { files: { ...FILES, "w.md": workflow } });
  writeFiles(user.dir, { "a.txt": "2\n" });
  expect(user.run("--workflow", "w.md").json).toMatchObject({ status: "succeeded", changed: [] });
  expect(user.planbound(["artifacts", "last", "review.md"]).stdout).toBe("Sound\n");
  expect(user.planbound(["replay", "last"]).code).toBe(0);
  expect(user.run("--workflow", "w.md").json.reason).toMatch(/may only read, but it changed a\.txt\. /);
});
