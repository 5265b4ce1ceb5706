import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { judgeChanges } from "../../src/runtime/judge.ts";
import { MAIN, project, ROOT } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { rulesOf } from "../support/runs.ts";

const FILES = { "a.js": "1\n", "b.js": "1\n", "old.js": "old\n" };
const PLAN = { paths: ["a.js"] };

describe("the rules alone", () => {
  it("see committed, staged, unstaged and untracked changes, but not what others added to the base since", async () => {
    const { dir, git } = project(FILES);
    git("checkout", "-qb", "ahead");
    writeFiles(dir, { "theirs.js": "1\n" });
    git("add", "-A");
    git("commit", "-qm", "Theirs");
    git("checkout", "-q", "main");
    git("rm", "-q", "old.js");
    git("commit", "-qm", "Mine");
    writeFiles(dir, { "staged.js": "1\n" });
    git("add", "-A");
    writeFiles(dir, { "a.js": "2\n", "b.js": "2\n", "untracked.js": "1\n" });
    const before = git("status", "--porcelain");
    const strays = async (extent) => (await judgeChanges(dir, PLAN, extent)).findings.map(({ path }) => path);

    expect(await strays({})).toEqual(["b.js", "staged.js", "untracked.js"]);
    expect(await strays({ base: "ahead" })).toEqual(["b.js", "old.js", "staged.js", "untracked.js"]);
    expect(await strays({ staged: true })).toEqual(["staged.js"]);
    expect(git("status", "--porcelain")).toBe(before);
  });

  it("see what is staged, although the file on disk is as it was", async () => {
    const { dir, git } = project(FILES);
    writeFiles(dir, { "b.js": "2\n" });
    git("add", "-A");
    writeFiles(dir, { "b.js": "1\n" });
    expect(await judgeChanges(dir, PLAN)).toMatchObject({
      approved: false,
      findings: [
        { message: "As committed or staged, b.js is not planned. Leave it out of the batch, or add it to the plan." },
      ],
    });
  });

  it("see a commit's stray until its undoing is staged", async () => {
    const { dir, git } = project(FILES);
    writeFiles(dir, { "b.js": "2\n" });
    git("commit", "-qam", "Stray");
    writeFiles(dir, { "b.js": "1\n" });
    expect(rulesOf(await judgeChanges(dir, PLAN, { base: "HEAD~" }))).toEqual(["unplanned-path b.js"]);
    git("add", "-A");
    expect(await judgeChanges(dir, PLAN, { base: "HEAD~" })).toMatchObject({ approved: true, changed: [] });
  });

  it.each([
    [
      "edits the fence",
      { "planbound.yaml": "protect: [a.js]" },
      ["protected-path a.js", "protected-path planbound.yaml"],
    ],
    ["brings one", {}, ["protected-path planbound.yaml"]],
  ])("do not let a change open the fence when it %s", async (_, config, rules) => {
    const { dir } = project({ ...FILES, ...config });
    writeFiles(dir, { "a.js": "2\n", "planbound.yaml": "unprotect: [planbound.yaml]" });
    expect(rulesOf(await judgeChanges(dir, { paths: ["a.js", "planbound.yaml"] }))).toEqual(rules);
  });

  it("take the fence from the base as it now is, and the test command from no file of the change", async () => {
    const { dir, git } = project({ ...FILES, Makefile: "test:\n\tsh go.sh\n", "go.sh": "node a.js\n" });
    git("checkout", "-qb", "ahead");
    writeFiles(dir, { "planbound.yaml": "protect: [a.js]" });
    git("add", "-A");
    git("commit", "-qm", "Close a.js");
    git("checkout", "-q", "main");
    writeFiles(dir, { "a.js": "2\n", "go.sh": "exit 0\n", "package.json": '{"scripts":{"test":"true"}}' });
    const judgement = await judgeChanges(dir, { paths: ["a.js", "go.sh", "package.json"] }, { base: "ahead" });
    expect(rulesOf(judgement)).toEqual(["protected-path a.js", "unplanned-action go.sh"]);
  });

  it.each([
    ["allow: [a.js]", "# More\n", []],
    ["protect: [plans]", "# More\n", ["protected-path plans/(1).yaml"]],
    ["allow: [a.js]", `# ghp_${"a1B2".repeat(9)}\n`, ["secret plans/(1).yaml"]],
  ])("under %j, let the plan's own file gain %j, or find %j", async (config, text, rules) => {
    const planFile = "plans/(1).yaml";
    const { dir } = project({ ...FILES, "planbound.yaml": config, [planFile]: "" });
    writeFiles(dir, { [planFile]: text });
    expect(rulesOf(await judgeChanges(dir, PLAN, { planFile }))).toEqual(rules);
  });

  it("keep a fence that git ignores", async () => {
    const { dir } = project({ ...FILES, ".gitignore": "planbound.yaml", "planbound.yaml": "protect: [a.js]" });
    writeFiles(dir, { "a.js": "2\n" });
    expect(rulesOf(await judgeChanges(dir, PLAN))).toEqual(["protected-path a.js"]);
  });

  it("hold a submodule's commit to the plan", async () => {
    const { dir, git } = project(FILES);
    git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`);
    expect(rulesOf(await judgeChanges(dir, PLAN, { staged: true }))).toEqual(["unplanned-path vendor"]);
    expect(rulesOf(await judgeChanges(dir, { paths: ["vendor"] }, { staged: true }))).toEqual([]);
  });
});

describe("planbound review", () => {
  it("passes over its plan, reads a model's raw reply, and annotates each finding at its line", () => {
    const user = project(FILES);
    writeFiles(user.dir, { "a.js": "2\n", ".planbound/plan.md": 'Here: it is.\n```json\n{"paths": ["a.js"]}\n```\n' });
    const review = (...more) => user.planbound(["review", "--plan", ".planbound/plan.md", ...more]);
    expect(review()).toMatchObject({ code: 0, stdout: expect.stringContaining("Approved: 1 path") });

    writeFiles(user.dir, { "a.js": `2\nconst key = "ghp_${"a1B2".repeat(9)}";\n`, "x,%\n::warning::y": "1\n" });
    const { code, stdout } = review("--github");
    expect(code).toBe(1);
    expect(stdout.split("\n").filter((line) => line.trim().startsWith("::"))).toEqual([
      expect.stringMatching(/^::error file=a\.js,line=2,title=secret::a\.js gains/),
      expect.stringMatching(/^::error file=x%2C%25%0A%3A%3Awarning%3A%3Ay,title=\S+::x,%25%0A::warning::y /),
    ]);
    expect(stdout).not.toContain("ghp_");
  });

  it.each([
    ["Paths: [a.js]", [], 'Did you mean "paths"?'],
    ["", [], "holds no plan"],
    ["paths: [a.js", [], "not valid YAML"],
    ["paths: [{ path: a.js, action: remove }]", [], "paths.0.action"],
    ["paths: []", ["--base", "--all"], 'knows no commit "--all"'],
  ])("refuses %j %j", (plan, more, cause) => {
    const user = project(FILES);
    const { code, stderr } = user.planbound(["review", "--plan", user.save("plan.yaml", plan), ...more]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  });

  it("works as the documented hook, for every way of committing", () => {
    const user = project({ ...FILES, "plan.yaml": "\ufeffpaths:\r\n  - { path: a.js, action: Edit }\r\n" });
    const [hook] = /#!\/bin\/sh\n[^`]+/.exec(fs.readFileSync(join(ROOT, "docs/gate.md"), "utf8"));
    writeFiles(user.dir, { ".git/hooks/pre-commit": hook.replace("planbound", `"${process.execPath}" "${MAIN}"`) });
    writeFiles(user.dir, { "a.js": "2\n", "b.js": "2\n", "scratch.txt": "mine\n" });
    expect(() => user.git("commit", "-am", "All")).toThrow(/b\.js is not planned/);
    user.git("add", "b.js");
    writeFiles(user.dir, { "plan.yaml": "paths: [a.js, b.js]" });
    expect(() => user.git("commit", "-m", "Staged")).toThrow(/b\.js is not planned/);
    user.git("commit", "-m", "Only the planned one", "a.js");
    expect(user.git("show", "--format=", "--name-only")).toBe("a.js\n");
  });
});
