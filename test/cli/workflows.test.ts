import fs from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { project } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { orderOf, plan, review, rulesOf } from "../support/runs.ts";
import { item, yaml } from "../support/workflows.ts";

/** A project whose presets are one shell script, which saves each prompt and then does what `parts` says for its step. */
function withAgents(files, parts) {
  const agents = { one: { command: "../agent.sh", args: ["one"] }, two: { command: "../agent.sh", args: ["two"] } };
  const user = project({ "a.txt": "1\n", "planbound.yaml": JSON.stringify({ agents, sandbox: false }), ...files });
  const cases = Object.entries(parts).map(([step, script]) => `${step}) ${script};;`);
  const script = `#!/bin/sh\ncat >~/prompt-$1\ncase $PLANBOUND_STEP in\n${cases.join("\n")}\nesac`;
  writeFiles(user.home, { "agent.sh": script });
  return { ...user, prompt: (preset) => fs.readFileSync(join(user.home, `prompt-${preset}`), "utf8") };
}

it("a task in Markdown goes on with its presets, settings and artifacts, and waits for a person", () => {
  const task = ".zenflow/tasks/t1";
  const steps = [
    "### [x] Old",
    item("Spec", "<!-- agent: one -->"),
    item("Agree", "<!-- role: human -->"),
    item("Build", "<!-- agent: two -->"),
  ];
  const user = withAgents(
    {
      ".gitignore": ".zenflow/tasks\nlocal.ini\n",
      "local.ini": "on\napi-token = zq81kLmN0pQ7rStU\n",
      ".zenflow/settings.json": JSON.stringify({ verification_script: "grep on local.ini", copy_files: ["*.ini"] }),
      [`${task}/plan.md`]: steps.join("\r\n"),
      [`${task}/notes.md`]: "2\n",
    },
    {
      Spec: `cp ${task}/notes.md ${task}/spec.md; echo Specified; cat local.ini`,
      Build: `cp ${task}/spec.md a.txt; [ -f ~/strayed ] || touch stray ~/strayed; echo Built`,
      planner: `echo '${JSON.stringify(plan(["a.txt"]))}'`,
    },
  );
  const started = user.planbound(["run", "--workflow", `${task}/plan.md`]);
  expect([started.code, started.stdout]).toEqual([3, expect.stringMatching(/Agree asks:.*planbound answer \w+ yes/s)]);
  expect(user.planbound(["artifacts", "last", "spec.md"]).stdout).toBe("2\n");
  expect(user.planbound(["answer", "last", "maybe"]).code).toBe(2);

  const { json: run } = user.planbound(["answer", "last", "Agree", "YES", "--note", "Be quick", "--apply", "--json"]);
  expect(run.steps.map(({ id, agent }) => `${id}:${agent}`).join(" ")).toBe(
    "Spec:one Agree:null Build:two planner:two Build:two reporter:null",
  );
  expect([rulesOf(run), run.tests, user.git("status", "--short")]).toEqual([
    ["unplanned-path stray"],
    "passed",
    " M a.txt\n",
  ]);
  expect(user.prompt("two")).toMatch(/Specified.*Be quick/s);
  expect(user.planbound(["artifacts", "last"]).stdout).toBe(
    ["notes", "plan", "spec"].map((name) => `${task}/${name}.md\n`).join(""),
  );
  expect(user.planbound(["replay", "last"]).code).toBe(0);
  expect(user.prompt("two") + user.planbound(["export", "last"]).stdout).not.toContain("zq81kLmN");
});

it("commands share what they leave, deliver only their paths, and have their streams kept apart", () => {
  const command = (id, text, more) => ({ id, type: "deterministic", command: text, ...more });
  const steps = [
    command("prepare", "mkdir -p out empty/deep; test -f tried || { touch tried; exit 1; }", { maxIterations: 2 }),
    command("build", "echo 2 >out/x && echo 2 >out/y && echo 3 >loose && rmdir empty/deep", { dependsOn: ["prepare"] }),
    command("claim", "rmdir empty && cat out/x loose >a.txt; seq 30000; echo Oh >&2", {
      dependsOn: ["build"],
      paths: ["a.txt", "out/*", "out/y"],
    }),
  ];
  const user = project({ "a.txt": "1\n", ".gitignore": "out\n", "w.yaml": yaml(steps).text });
  const { json: run } = user.planbound([
    "run",
    "--workflow",
    "w.yaml",
    "--test",
    "test ! -f loose",
    "--json",
    "--apply",
  ]);
  expect([run.changed, run.tests, user.read("a.txt")]).toEqual([["a.txt", "out/y"], "passed", "2\n3\n"]);
  expect(run.output).toMatchObject({
    stdout_tail: expect.stringMatching(/^\[\d+ characters left out\].*30000\n$/s),
    stderr_tail: "Oh\n",
  });
  expect(user.planbound(["report", "last"]).stdout).toMatch(/so not delivered: .*`loose`/);
});

it("an agent works in its cwd, and is held to its permissions", () => {
  const user = withAgents({ "app/b.txt": "1\n", link: { link: "app" } }, { edit: "echo 2 >b.txt" });
  const run = (more) => {
    const file = user.save(
      "w.yaml",
      yaml([{ id: "edit", type: "agent", agent: "one", instruction: "Edit", paths: ["app/*"], ...more }]).text,
    );
    return user.planbound(["run", "--workflow", file, "--json"]).json;
  };
  expect(run({ cwd: "app" }).changed).toEqual(["app/b.txt"]);
  expect(run({ cwd: "link" }).reason).toContain("no folder of the repository");
  expect(rulesOf(run({ permissions: { accessPreset: "readonly" } }))).toEqual(["read-only"]);
  expect(run({ permissions: { networkAllowlist: [] } }).error).toContain("cannot be held to");
});

it("a flow's file runs unbuilt, dispatches what it uses, and is answered from another process", () => {
  const parent = `import { flow } from "planbound";
    export default flow("parent", { use: ["./lib/child.flow.ts"] }, async (f, { n }: { n: number }) => {
      console.log("Chatter");
      return (await f.dispatch("twice", await f.run(\`echo \${n}\`))).output;
    });`;
  const user = project({
    "flows/parent.flow.ts": parent,
    "flows/lib/child.flow.ts": `import { flow } from "@relayflows/surface";
      export default flow("twice", async (f, n: string) => ((await f.human("Sure?")) ? 2 * Number(n) : 0));`,
  });
  const cwd = join(user.dir, "flows");
  expect(user.planbound(["check", "parent.flow.ts"], { cwd }).stdout).toMatch(/run +command\n.*twice +child/);
  expect(user.planbound(["run", "--workflow", "parent.flow.ts", "--input", "{"], { cwd }).stderr).toContain(
    "neither JSON",
  );
  expect(
    user.planbound(["run", "--workflow", "parent.flow.ts", "--input", '{"n": 4}', "--json"], { cwd }),
  ).toMatchObject({
    code: 3,
    json: { status: "waiting", waiting: [{ step: "twice/human-1" }] },
  });
  writeFiles(cwd, { "parent.flow.ts": parent.replace("echo", "printf") });
  expect(user.planbound(["answer", "last", "yes"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("flow-changed"),
  });
  writeFiles(cwd, { "parent.flow.ts": parent });
  expect(user.planbound(["answer", "last", "yes", "--json"]).json.output).toBe(8);
  expect(user.git("status", "--short")).toBe("");
});

it("comprehensive-review has every preset review the uncommitted changes", () => {
  const poor = review({ maintainability: 1 }, [
    { path: "new.txt", message: "It is unused", criterion: "maintainability" },
  ]);
  const user = withAgents({}, { "senior-reviewer/*": `echo '${JSON.stringify(poor)}'` });
  writeFiles(user.dir, { "a.txt": "2\n", "new.txt": "new\n" });
  const { code, stdout } = user.planbound(["run", "--workflow", "comprehensive-review"]);
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining("Engineering: new.txt: It is unused (found by one, two)"),
  ]);
  expect(user.prompt("two")).toMatch(/a\.txt: modified.*-1\n\+2.*new\.txt: added/s);
  expect(orderOf(user.planbound(["replay", "last", "--json"]).json)).toBe(
    "senior-reviewer senior-reviewer/one senior-reviewer/two reporter",
  );
});

it("a real agent that a flow's text does not show is refused without a sandbox, before it is called", () => {
  const user = withAgents(
    {
      "planbound.yaml": "agents: { one: { command: ../agent.sh, args: [one] } }",
      "w.flow.ts": `import { flow } from "planbound";
        const hidden = (f) => f.agent("late", { task: "Work", cli: "one" });
        export default flow("w", async (f) => [await f.run("true"), await hidden(f)]);`,
    },
    {},
  );
  writeFiles(user.home, { "bin/bwrap": "#!/bin/sh\nexit 1" });
  user.env.PATH = `${user.home}/bin:${user.env.PATH}`;
  const { json } = user.planbound(["run", "--workflow", "w.flow.ts", "--json"]);
  expect([orderOf(json), json.reason]).toEqual(["run late reporter", expect.stringContaining('"sandbox: false"')]);
  expect(() => user.prompt("one")).toThrow("ENOENT");
});

it.each([
  ['f.run("true").then(() => { throw new Error("Boom"); }); await f.run("sleep 30");', 1, { status: "canceled" }],
  ["process.exit(0);", 1, { error: expect.stringContaining("planbound resume") }],
  ["setInterval(() => {}, 100);", 0, { status: "succeeded" }],
])("a flow that does %j still ends with a result", (body, code, json) => {
  const user = project({
    "w.flow.ts": `import { flow } from "planbound"; export default flow("w", async (f) => { ${body} });`,
  });
  expect(user.planbound(["run", "--workflow", "w.flow.ts", "--json"])).toMatchObject({ code, json });
});

it("shows whom a flow asks, and exits 0 when they decline", () => {
  const body = '(await f.human("Ship?", { to: "the owner" })) || f.done("declined")';
  const source = `import { flow } from "planbound"; export default flow("ask", async (f) => ${body});`;
  const { planbound } = project({ "ask.flow.ts": source });
  expect(planbound(["run", "--workflow", "ask.flow.ts"])).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("asks the owner:"),
  });
  expect(planbound(["answer", "last", "no", "--json"])).toMatchObject({ code: 0, json: { status: "declined" } });
});

it("prints the warnings of check", () => {
  const { planbound } = project({ "w.md": "### [ ] Step: Build\n<!-- agent: nobody -->\n" });
  expect(planbound(["check", "w.md"]).stdout).toMatch(/^! w\.md:1: The step "Build" cannot run yet/m);
});
