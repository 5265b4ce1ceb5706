import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { MAIN, project } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { plan, proposal, put, review } from "../support/runs.ts";

const files = { "src/a.js": "1\n", "README.md": "Old\n" };
const script = { planner: [plan(["src/a.js"])], coder: Array(2).fill(proposal(put("src/a.js", "2\n"))) };
const runArguments = ({ save }, replies = script, test = "true") => [
  "run",
  "Set a to 2",
  "--script",
  save("script.json", replies),
  "--test",
  test,
];

it("demo shows a stray rejected, a failing test repaired, docs written and the report, and leaves nothing", () => {
  const { planbound, home, env } = project({});
  const { code, stdout } = planbound(["demo"], { cwd: home, env: { ...env, TMPDIR: home } });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^No model was called.*unplanned-path: src\/log\.js.*tests failed.*tests passed.*docs written.*## Review/s,
  );
  const madeByNpm = [".npm", "node-compile-cache"];
  expect(fs.readdirSync(home).filter((name) => !madeByNpm.includes(name))).toEqual(["project"]);
});

it("a run can be read, exported, replayed and applied, from any folder of the repository", () => {
  const user = project(files);
  const planbound = (...args) => user.planbound(args, { cwd: join(user.dir, "src") });
  const { code, json: run, stderr } = planbound(...runArguments(user), "--json");
  expect([code, run.status, user.git("status", "--porcelain")]).toEqual([0, "succeeded", ""]);
  expect(stderr).toContain("✓ tester");

  expect(planbound("status", run.id.slice(0, 4), "--json").json).toEqual(run);
  expect(planbound("list").stdout).toMatch(new RegExp(`^${run.id}  succeeded  [\\d-]+ [\\d:]+  Set a to 2\n$`));
  expect(planbound("report", "last").stdout).toMatch(
    /^# Set a to 2\n\n\*\*succeeded\*\*.*\| `src\/a\.js` \| edit \| modified \|/s,
  );
  user.git("apply", "--check", user.save("run.patch", planbound("diff", "last").stdout));

  const recordings = [[], ["--json"]].map((flags, index) =>
    user.save(`${index}.jsonl`, planbound("export", "last", ...flags).stdout),
  );
  const replayed = user.planbound(["replay", ...recordings, "--json"], {
    cwd: user.home,
    env: { ...user.env, PATH: "" },
  });
  expect(replayed.json).toMatchObject([run, run]);
  expect(planbound("replay", "last").stdout).toContain(`succeeded, tree ${run.tree}`);
  const altered = user.save("altered.jsonl", fs.readFileSync(recordings[0], "utf8").replace('"succeeded"', '"failed"'));
  expect(planbound("replay", altered)).toMatchObject({ code: 1, stdout: expect.stringContaining("diverged") });

  expect(planbound("apply", "last").stdout).toMatch(/^Wrote 1 path:\n {2}src\/a.js\n\nNext:\n {2}planbound report/);
  expect(user.git("status", "--porcelain")).toBe(" M src/a.js\n");
});

it("run --apply writes a success at once, and --allow fences the run", () => {
  const user = project(files);
  expect(user.planbound([...runArguments(user), "--apply", "--allow", "docs", "--allow", "*.md"]).code).toBe(1);
  expect(user.read("src/a.js")).toBe("1\n");
  expect(user.planbound([...runArguments(user), "--apply", "--json"]).json.applied).toMatchObject({
    written: ["src/a.js"],
    tested: true,
  });
  expect(user.read("src/a.js")).toBe("2\n");
});

it("a failed run is applied only when asked for as unverified", () => {
  const user = project(files);
  expect(user.planbound(runArguments(user, script, "grep -q 1 src/a.js")).code).toBe(1);
  expect(user.planbound(["status", "last"]).code).toBe(1);
  expect(user.planbound(["apply", "last"])).toMatchObject({ code: 2, stderr: expect.stringContaining("--unverified") });
  expect(user.planbound(["apply", "last", "--unverified"]).stdout).toContain("No tests have passed");
  expect(user.read("src/a.js")).toBe("2\n");
});

it("with no script, the run says first that no model was called, and that nothing was tested", () => {
  const { code, stdout } = project(files).planbound(["run", "Try it"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^No model was called.*Tests: +nothing was tested/s)]);
});

it("the report shows amendments, and text from models and commands stays text", () => {
  const user = project(files);
  const hostile = "\u001b]0;title\u0007\u001b[2J<img src=x> [a](http://b) @all | \n# Heading";
  const replies = {
    planner: [plan(["README.md"]), { ...plan(["src/a.js"]), summary: hostile }],
    coder: [
      { needs: [{ path: "src/a.js", reason: hostile }] },
      { ...script.coder[0], summary: hostile },
      proposal(put("src/a.js", "3\n")),
    ],
    "senior-reviewer": [review(), review({}, [hostile])],
  };
  const ran = user.planbound(runArguments(user, replies, "printf '\\033[31m```\\n'; ! grep -q 2 src/a.js"));
  const report = user.planbound(["report", "last"]).stdout;
  expect(ran.stdout + report).not.toContain("\u001b");
  expect(report).toMatch(/\*\*Amendment 1:\*\*.*\n\n- adds `src\/a\.js`\n- drops `README\.md`/);
  expect(report).toContain("````\n```\n````");
  expect(report).not.toMatch(/(?<!\\)<img|(?<!\\)\[a|@all|^# Heading/m);
});

it("Ctrl-C ends the run as canceled, with the Reporter last", async () => {
  const user = project(files);
  const marker = join(user.home, "testing");
  const child = spawn(process.execPath, [MAIN, ...runArguments(user, script, `touch ${marker}; sleep 60`)], {
    cwd: user.dir,
    env: user.env,
  });
  await vi.waitFor(() => fs.statSync(marker), { timeout: 30_000 });
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([1, null]);
  expect(user.planbound(["status", "last", "--json"]).json).toMatchObject({
    status: "canceled",
    steps: [{ id: "reporter" }],
  });
});

describe("bad input gets one message, with the cause and the next step, and changes nothing", () => {
  const merging = (user) => {
    user.git("checkout", "-qb", "other");
    user.git("commit", "-qm", "Other", "--allow-empty");
    user.git("checkout", "-q", "main");
    user.git("merge", "--no-ff", "--no-commit", "other");
  };
  const config = (text) => (user) => writeFiles(user.dir, { "planbound.yaml": text });

  it.each([
    [
      "no repository",
      (user) => fs.rmSync(join(user.dir, ".git"), { recursive: true }),
      ["run", "Task"],
      /not in a git repository.*git init/,
    ],
    ["a merge in progress", merging, ["run", "Task"], /merge is in progress.*git merge --abort/],
    ["a misspelt config key", config("tset: make"), ["run", "Task"], /unknown key "tset"\. Did you mean "test"/],
    [
      "a failing setup",
      config("setup: echo No network; exit 7"),
      ["run", "Task"],
      /setup command exited with status 7.*\nNo network\nMend it/,
    ],
    [
      "a broken script",
      (user) => user.save("s.yaml", "planner: [a"),
      ["run", "Task", "--script", "../s.yaml"],
      /s\.yaml:1: This is not valid YAML/,
    ],
    [
      "an empty script",
      (user) => user.save("s.yaml", ""),
      ["run", "Task", "--script", "../s.yaml"],
      /s\.yaml: A script maps step ids/,
    ],
    [
      "a missing script",
      () => {},
      ["run", "Task", "--script", "ghost.yaml"],
      /Cannot read ghost\.yaml.*Check the path/,
    ],
    ["an empty test command", () => {}, ["run", "Task", "--test", ""], /the command is empty/],
    ["no task", () => {}, ["run"], /no task/],
    [
      "a damaged recording",
      (user) => user.save("r.jsonl", "{"),
      ["replay", "../r.jsonl"],
      /r\.jsonl is damaged: line 1.*Export the run again/,
    ],
    ["an unknown run", () => {}, ["status", "f00"], /no run "f00".*planbound list/],
    ["no runs", () => {}, ["apply", "last"], /no runs here yet/],
    ["a misspelt command", () => {}, ["aply"], /unknown command 'aply'.*Did you mean apply/s],
  ])("%s", (_, prepare, args, message) => {
    const user = project(files);
    prepare(user);
    const listing = () =>
      fs.readdirSync(user.dir, { recursive: true }).filter((path) => !/^\.git\/(objects|planbound)/.test(path));
    const before = listing();
    const { code, stderr, json } = user.planbound([...args, "--json"]);
    expect([code, json.error]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr.slice(stderr.indexOf("planbound: "))).toBe(`planbound: ${json.error}\n`);
    expect(listing()).toEqual(before);
  });
});

it("refuses a Node that is too old, before it does anything", () => {
  const { planbound, save, env } = project({});
  const older = save("older.mjs", 'Object.defineProperty(process.versions, "node", { value: "24.9.0" });');
  expect(planbound(["demo"], { env: { ...env, NODE_OPTIONS: `--import ${older}` } })).toMatchObject({
    code: 2,
    stdout: "",
    stderr: "planbound: This is Node 24.9.0. Run Planbound with Node 26 or later.\n",
  });
});
