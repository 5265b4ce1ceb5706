import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as v from "valibot";
import { describe, expect, it } from "vitest";
import { flow } from "../../src/index.ts";
import { SAMPLES } from "../docs/pages.ts";
import { ROOT } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { orderOf, plan, proposal, put, review, rulesOf } from "../support/runs.ts";
import { check, FILES, item, play, yaml } from "../support/workflows.ts";

const playing = (body, script, options) => play(flow("test", body), script, options);

describe("calls", () => {
  it("resolve to their steps' results, and the body's value is the output", async () => {
    const run = await playing(
      async (f, { word }) => [
        await f.llm`Say ${word} ${{ n: 1 }}`,
        await f.llm("Count", {
          output: v.pipe(
            v.object({ n: v.number() }),
            v.transform(({ n }) => n + 1),
          ),
        }),
        await f.agent("edit", { task: "Edit", paths: ["a.js"], output: { type: "array" } }),
        ...(await Promise.all([f.run("cat a.js"), f.run("say no; exit 2", { onNonZero: "record" })])),
        (await f.review("check")).verdict,
      ],
      { llm: ["Hi"], "llm#2": [{ n: 1 }], edit: [{ output: [1], changes: [put("a.js", "2\n")] }], check: [review()] },
      { input: { word: "hi" } },
    );
    expect(run.output).toEqual([
      "Hi",
      2,
      { completionReason: "success", summary: "[1]", artifacts: ["a.js"], output: [1] },
      "2\n",
      { ok: false, exitCode: 2, stdout: "no", stderr: "", output: "no" },
      "merge-ready",
    ]);
    expect(run.model.shown("llm")[1].content).toBe('Say hi {"n":1}');
    expect(run.model.requests[1].schema).toMatchObject({ required: ["n"] });
  });

  it("are judged by a schema's own code and by a predicate, once", async () => {
    let verdicts = 0;
    const output = v.pipe(
      v.number(),
      v.check((n) => n > 1, "Too small"),
    );
    const body = async (f) => {
      const n = await f.llm("Pick", { output, maxIterations: 3 }).gate((n) => ++verdicts && n > 2, "above two");
      return (await f.human("Sure?")) && n;
    };
    const run = await (await playing(body, { llm: ["1", "2", "3"] })).answer(true);
    expect(run.findings.map(({ message }) => message).join()).toMatch(/Too small.*above two/);
    expect([run.output, verdicts, run.model.requests.length]).toEqual([3, 2, 3]);
  });

  it("can be gated on the flow's input, and record no credential, even as a key", async () => {
    const env = { MY_TOKEN: "open-sesame-42" };
    const body = async (f) => ({
      [env.MY_TOKEN]: await f.llm`Name it`.gate({ type: "references_input", input_key: "k" }),
    });
    const run = await playing(body, { llm: ["A fern"] }, { input: { k: "fern" }, env });
    expect([run.status, run.recording.includes(env.MY_TOKEN)]).toEqual(["succeeded", false]);
  });

  it("go on after an agent's own timeout, but never after a failure", async () => {
    const tamper = () => new Promise(() => {});
    expect(
      (await playing((f) => f.agent("a", { task: "Wait", timeout: 10 }), {}, { tamper })).output.completionReason,
    ).toBe("timeout");
    expect((await playing((f) => f.run("exit 1").catch(() => "Rescued"))).status).toBe("failed");
  });

  it.each([
    [(f) => f.done("declined", { detail: "Not today" }), "declined", "Not today"],
    [(f) => f.done("step_failed"), "failed", "ended as step_failed"],
    [(f) => f.done("canceled"), "failed", 'cannot end as "canceled"'],
    [(f) => f.done("success") ?? f.done("success"), "failed", "called twice"],
    [(f) => f.done("success") ?? f.run("say"), "failed", "after f.done"],
    [(f) => void f.run("say"), "failed", "Await every step"],
    [(f) => f.agent("a", { task: "x", modle: "y" }), "failed", 'Did you mean "model"?'],
    [(f) => f.run("say", { timeout: "16m" }), "failed", "15m at most"],
    [(f) => f.run("say").gate(() => f.run("say")), "failed", "within a gate"],
    [(f) => f.run("say").gate({ type: "steps_green", ids: [] }), "failed", "is for YAML"],
    [(f) => Promise.all([f.run("say", { label: "kid/run" }), f.dispatch("kid")]), "failed", 'belong to the step "kid"'],
    [() => Promise.reject(new Error("Oops")), "failed", "The flow threw: Oops"],
    [() => new Promise(() => {}), "failed", "did not go on within", { timeout: "200ms" }],
  ])("body %# ends the run with its cause", async (body, status, reason, options = {}) => {
    expect(await playing(body, {}, options)).toMatchObject({ status, reason: expect.stringContaining(reason) });
  });

  it.each([
    [true, "succeeded"],
    [false, "declined"],
  ])("needs_human asks a person, whose %s makes it %s", async (isYes, status) => {
    expect((await (await playing((f) => f.done("needs_human"))).answer(isYes)).status).toBe(status);
  });
});

describe("resuming", () => {
  const asking = (first) =>
    flow("test", async (f) => {
      const results = await Promise.all([first(f), setTimeout(5).then(() => f.run("say late"))]);
      return [results, await f.human("One?"), await f.human("Two?")];
    });

  it("runs the body again, and no step", async () => {
    const first = await play(asking((f) => f.run("say early")));
    const run = await (await first.answer(false)).answer(true, { step: "human-2" });
    expect([run.output, run.commands]).toEqual([
      [["early", "late"], false, true],
      ["test", "say early", "say late"],
    ]);
  });

  it("stops with flow-changed at a call that differs, and loses nothing", async () => {
    const run = await play(asking((f) => f.run("say early")));
    const changed = run.answer(true, {}, { workflow: asking((f) => f.run("say other")) });
    await expect(changed).rejects.toThrow(/^flow-changed: .* "run"/);
    await expect(run.answer(true, {}, { workflow: undefined })).rejects.toThrow('Give it as "workflow" again');
    expect((await run.answer(true)).waiting[0].step).toBe("human-2");
  });
});

describe("children", () => {
  const files = {
    ...FILES,
    ".planbound/workflows/team/count.flow.yaml": yaml([
      { id: "n", type: "llm", prompt: "Count", output: { type: "number" } },
    ]).text,
    ".zenflow/workflows/notes.md": item("Note", "<!-- paths: b.js -->"),
  };

  it("that end together each give their own result, and again when the run is resumed", async () => {
    const [numbers, together] = [[1, 2, 3], Promise.withResolvers()];
    const double = flow("double", async (_, n) => {
      if (n === numbers.at(-1)) together.resolve();
      return together.promise.then(() => n * 2);
    });
    const run = await playing(async (f) => {
      const doubled = await Promise.all(numbers.map((n) => f.dispatch(double, n)));
      return (await f.human("Go on?")) && doubled.map(({ output }) => output);
    });
    expect((await run.answer(true)).output).toEqual([2, 4, 6]);
  });

  it("are workflows in any format, with typed results, that build on one tree", async () => {
    const double = flow("double", async (f, n) =>
      (await f.human("Double it?")) ? (f.done("success", { detail: "Asked" }) ?? n * 2) : n,
    );
    const body = async (f) => {
      const { output } = await f.dispatch("team/count", { about: "sheep" });
      const built = await Promise.all([
        f.dispatch("seven-stages", "Raise a"),
        f.dispatch("notes", { summary: "Raise b" }),
      ]);
      return [await f.dispatch(double, output), ...built.map((child) => child.output)];
    };
    const script = {
      "team/count/n": ["21"],
      "seven-stages/planner": [plan(["a.js"])],
      "seven-stages/coder": [proposal(put("a.js", "2\n"))],
      "notes/Note": [proposal(put("b.js", "2\n"))],
    };
    const run = await (await playing(body, script, { files })).answer(true);
    expect(run.output).toEqual([
      { name: "double", completionReason: "success", completionDetail: "Asked", output: 42 },
      "Plan",
      "Change",
    ]);
    expect([run.changed, run.tests]).toEqual([["a.js", "b.js"], "passed"]);
    expect(run.model.said("team/count/n")).toContain('input:\n{"about":"sheep"}');
    expect(run.model.said("notes/Note")).toContain("## Task\n\nRaise b");
  });

  it("spend their parent's budget", async () => {
    const parent = flow("test", { budget: "$1/run" }, async (f) => {
      for (;;) await f.dispatch("team/count");
    });
    const run = await play(parent, {}, { files, tamper: () => ({ text: "1", finish: "stop", usage: { costUsd: 1 } }) });
    expect([run.reason, run.costUsd]).toEqual([expect.stringMatching(/^Budget exceeded/), 2]);
  });

  const endless = flow("endless", (f) => f.dispatch(endless));
  const idle = flow("idle", () => {});
  it.each([
    [(f) => f.dispatch(endless), "may nest 3 deep"],
    [(f) => Promise.all(Array.from({ length: 101 }, () => f.dispatch(idle))), "may dispatch 100 children"],
    [(f) => f.dispatch("../x"), 'no workflow "../x"'],
    [(f) => f.dispatch(flow("shy", (child) => child.done("declined"))), "The child shy ended as declined"],
  ])("are bounded, and must succeed (%#)", async (body, reason) => {
    expect(await playing(body)).toMatchObject({ status: "failed", reason: expect.stringContaining(reason) });
  });

  it("are held to their own plans", async () => {
    const stray = proposal(put("a.js", "2\n"));
    const run = await playing((f) => f.dispatch("notes"), { "notes/Note": [stray, stray, stray] }, { files });
    expect([run.status, rulesOf(run)[0], orderOf(run)]).toEqual([
      "rejected",
      "unplanned-path a.js",
      "notes notes/Note notes/Note notes/Note reporter",
    ]);
  });
});

describe("a file", () => {
  const file = (text) => ({ file: "w.flow.ts", text: `import { flow } from "@relayflows/surface";\n${text}` });

  it("shows its steps to check, which runs none", async () => {
    const { steps, warnings, worstCaseCalls } = await check(
      file(`const big = { cli: "claude", model: "opus" } as const;
        export default flow("w", async (f) => {
          throw new Error("Never run");
          await f.agent("build", { ...big, task: \`Do \${1}\` });
          for (;;) await f.agent("review", { ...big, task: "Judge" }).gate({ type: "regex_match", pattern: "APPROVED" });
        });`),
    );
    expect(steps.map(({ name, resolved, line }) => [name, ...resolved, line])).toEqual([
      ["build", "claude/opus", 5],
      ["review", "claude/opus", 6],
    ]);
    expect([worstCaseCalls, warnings.join()]).toEqual([null, expect.stringMatching(/NOT APPROVED.*same model/)]);
  });

  it.each([
    ["export default 1", "exports no flow"],
    ['export default flow("w", (f) => f.agent("a", { tsak: "x" }))', /^w.flow.ts:2: .* Did you mean "task"/],
    ['export default flow("w", (f) => f.agent("a", { task: String(1), modle: "x" }))', 'Did you mean "model"?'],
    ['export default flow("w", (f) => f.run("x").gate({ type: "regex_match", pattern: "(?=a)" }))', "RE2"],
    ['export default flow("w", (f) => f.done("canceled"))', "cannot end as"],
    ["export default flow(", "cannot be loaded"],
    ['export default flow("w", { budgt: "$1/run" }, () => {})', 'Did you mean "budget"?'],
  ])("is refused for %j", (text, message) => expect(check(file(text))).rejects.toThrow(message));

  it("is warned of a child that is nowhere, and not refused for what only a run can tell", async () => {
    const body = `await f.run("x", { timeout: \`\${1}s\` }); await f.dispatch("nope"); await f.dispatch(f.x);`;
    expect((await check(file(`export default flow("w", async (f) => { ${body} })`))).warnings).toEqual([
      expect.stringContaining('no workflow "nope"'),
    ]);
  });

  it("has its results typed by inference", () => {
    const cwd = tempFolder();
    fs.mkdirSync(join(cwd, "node_modules"));
    fs.symlinkSync(ROOT, join(cwd, "node_modules/planbound"));
    for (const name of ["valibot", "fast-check", "@types"])
      fs.symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
    writeFiles(cwd, {
      "docs.mts": SAMPLES["flows ts 1"],
      "properties.mts": SAMPLES["library js 3"],
      "types.mts": `import { flow } from "planbound";
        import * as v from "valibot";
        const child = flow("child", async (f, n: number) => f.llm("x", { output: v.object({ n: v.number() }) }).gate((got) => got.n > n));
        export default flow("w", async (f) => {
          const [{ output }, { ok }] = await Promise.all([f.dispatch(child, 1), f.run("x", { onNonZero: "record" })]);
          const tags = await f.agent("a", { task: "x", output: { type: "array", items: { enum: ["a", "b"] } } });
          const typed: [number, boolean, ("a" | "b")[]] = [output.n, ok, tags.output];
          // @ts-expect-error
          const untyped: string = output.n;
          // @ts-expect-error
          f.dispatch(child, "1");
          // @ts-expect-error
          f.done("canceled");
        });`,
    });
    const flags = [
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
      "docs.mts",
      "properties.mts",
      "types.mts",
    ];
    expect(spawnSync(join(ROOT, "node_modules/.bin/tsc"), flags, { cwd, encoding: "utf8" })).toMatchObject({
      stdout: "",
      status: 0,
    });
  });
});
