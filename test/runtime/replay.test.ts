import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { exportRun, memoryJournal, Refusal, replay } from "../../src/index.ts";
import { ROOT } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { edit, orderOf, plan, proposal, put, rulesOf, runScript } from "../support/runs.ts";

const RECORDINGS = join(ROOT, "fixtures/recordings");
const recording = (name, folder = RECORDINGS) => fs.readFileSync(join(folder, `${name}.jsonl`), "utf8");
const ROUND = "coder senior-reviewer writer tester";
const EXPECTED = {
  amended: ["succeeded", `planner coder planner ${ROUND} documenter reporter`],
  approved: ["succeeded", `planner ${ROUND} documenter reporter`],
  demo: ["succeeded", `planner coder senior-reviewer ${ROUND} ${ROUND} documenter reporter`],
  "failing-then-passing": ["succeeded", `planner ${ROUND} ${ROUND} documenter reporter`],
  rejected: ["rejected", `planner ${"coder senior-reviewer ".repeat(3)}reporter`],
  "rejected-then-approved": ["succeeded", `planner coder senior-reviewer ${ROUND} documenter reporter`],
};

describe("the recorded runs", () => {
  it.each(Object.entries(EXPECTED))("%s replays", async (name, expected) => {
    const run = await replay(recording(name));
    expect([run.status, orderOf(run)]).toEqual(expected);
  });

  it("come out the same when they are recorded again", async () => {
    const fresh = tempFolder();
    execFileSync(process.execPath, [join(ROOT, "fixtures/record.js"), fresh]);
    expect(fs.readdirSync(fresh).sort()).toEqual(
      Object.keys(EXPECTED)
        .map((name) => `${name}.jsonl`)
        .sort(),
    );
    const essence = (run) => [run.status, orderOf(run), rulesOf(run), run.base, run.tree];
    for (const name of Object.keys(EXPECTED)) {
      expect(essence(await replay(recording(name, fresh)))).toEqual(essence(await replay(recording(name))));
    }
  });
});

it.each([
  ["approved", "succeeded", []],
  ["stray-path", "succeeded", ["unplanned-path"]],
  ["failing-tests", "failed", ["tests-failed"]],
  ["bad-edits", "rejected", ["bad-edit", "bad-edit", "bad-edit"]],
])("a real model's run, %s, replays", async (name, status, rules) => {
  const model = "SmolLM2-1.7B-Instruct";
  const run = await replay(recording(name, join(ROOT, "fixtures", model)));
  expect([run.status, run.findings.map(({ rule }) => rule), run.steps[0].agent]).toEqual([status, rules, model]);
});

describe("an altered recording", () => {
  const original = recording("demo");
  const [, tree] = /"type":"written","tree":"(\w+)"/.exec(original);

  it.each([
    [
      "a decision",
      '"status":"succeeded"',
      '"status":"failed"',
      /decisions\.\d+\.status: recorded "failed", but replay gives "succeeded"/,
    ],
    ["an exit status", '"exitCode":1', '"exitCode":0', /differs at decisions/],
    [
      "a parsed reply",
      '"type":"proposed"',
      '"type":"proposed","extra":1',
      /result\.extra: recorded 1, but replay gives nothing/,
    ],
    ["a fact", '"change":"modified"', '"change":"added"', /result\.paths\.0\.change/],
    ["a tree id", tree, "0".repeat(40), /result\.tree/],
  ])("diverges on %s, and says where", async (_, from, to, reason) => {
    expect(await replay(original.replace(from, to))).toMatchObject({
      status: "diverged",
      tree: null,
      reason: expect.stringMatching(reason),
    });
  });

  it.each([
    ["other wording", original.replaceAll("is not planned", "is a stray")],
    ["CRLF and blank lines", `\uFEFF${original.replaceAll("\n", "\r\n\r\n")}`],
  ])("still replays with %s", async (_, text) => expect((await replay(text)).status).toBe("succeeded"));

  const lines = original.trimEnd().split("\n");
  it.each([
    ["", /it is empty/],
    ["hello", /line 1 is not JSON/],
    ['{"name":"x"}', /line 1 is not what a recording holds/],
    [original.slice(0, -20), /is not JSON/],
    [lines.slice(0, 4).join("\n"), /stops after 3 of \d+ entries/],
    [lines.slice(0, -1).join("\n"), /object \w+ is missing/],
    [lines.toSpliced(3, 1).join("\n"), /is not what a recording holds/],
    [original.replace("export async function", "export function"), /does not match its id/],
    [original.replace('"work":{', '"wrk":{'), /cannot be followed/],
    [original.replace(/"format":\d+/, '"format":99'), /has format 99.*Upgrade Planbound/],
  ])("is refused when damaged (%#)", async (text, message) => {
    const error = await replay(text).catch((refusal) => refusal);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toMatch(message);
  });
});

describe("secrets", () => {
  const TOKEN = `ghp_${"a1B2c3".repeat(6)}`;

  it.each([
    ["a reply", { "a.js": "1" }, [proposal(put("a.js", `x\n${TOKEN}`)), proposal(put("a.js", "2"))]],
    ["an unusable reply", { "a.js": "1" }, [`It is ${TOKEN}`, proposal(put("a.js", "2"))]],
    ["a touched file", { "a.js": `1 ${TOKEN}` }, [proposal(edit("a.js", ["1 ", "2 "]))]],
  ])("in %s are withheld from the recording, which says so and still replays", async (_, files, coder) => {
    const journal = memoryJournal();
    const run = await runScript({ files, script: { planner: [plan(["a.js"])], coder }, journal, task: `Use ${TOKEN}` });
    const text = await exportRun(journal, run.id);
    expect(text).not.toContain(TOKEN);
    const replayed = await replay(text);
    expect([replayed.status, replayed.tree]).toEqual(["succeeded", run.tree]);
    expect(replayed.withheld).not.toEqual([]);
  });

  it("in a protected file are never read, even when a batch reaches for it", async () => {
    const journal = memoryJournal();
    const script = { planner: [plan([".env"])], coder: [proposal(edit(".env", ["A", "B"]))] };
    const run = await runScript({ files: { ".env": "A=plainword" }, script, journal });
    expect(await exportRun(journal, run.id)).not.toContain("plainword");
  });
});
