// fixtures/format-1 is never made again: every later build has to open it as it is.
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { answerRun, durableJournal, exportRun, forkRun, readRun, replay, resumeRun } from "../../src/index.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { ROOT } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { optionsFor } from "./format-1-inputs.ts";

const stored = (name) => join(ROOT, "fixtures/format-1", name);
const RESULTS = JSON.parse(fs.readFileSync(stored("results.json"), "utf8"));

function openCopy() {
  const folder = tempFolder();
  fs.copyFileSync(stored("journal.db"), join(folder, "journal.db"));
  const journal = durableJournal(folder);
  onTestFinished(() => journal.close());
  return journal;
}

describe("format 1", () => {
  it("lists every run", async () => {
    const ids = Object.values(RESULTS).map(({ id }) => id);
    expect((await openCopy().list()).map(({ id }) => id)).toEqual(ids.toReversed());
  });

  it.each(Object.entries(RESULTS))("reads, reports and replays the run: %s", async (name, result) => {
    const journal = openCopy();
    const run = await readRun(journal, result.id);
    expect(run).toMatchObject(result);
    expect(await renderReport(journal, run)).toContain(result.id);
    expect(await replay(await exportRun(journal, result.id))).toMatchObject(result);
    expect(await replay(fs.readFileSync(stored(`${name}.jsonl`), "utf8"))).toMatchObject(result);
  });

  it.each([
    ["plan-waiting", (id, options) => answerRun(id, { isYes: true }, options)],
    ["markdown-waiting", (id, options) => answerRun(id, { isYes: true }, options)],
    ["yaml-waiting", (id, options) => answerRun(id, { isYes: true }, options)],
    ["flow-waiting", (id, options) => answerRun(id, { isYes: true }, options)],
    ["failed", resumeRun],
    ["succeeded", (id, options) => forkRun(id, { ...options, from: "coder" })],
  ])("goes on from the run: %s", async (name, goOn) => {
    const options = { ...optionsFor(name), journal: openCopy() };
    const run = await goOn(RESULTS[name].id, options);
    expect([run.status, (await options.workspace.files(run.tree))["a.js"]]).toEqual(["succeeded", "2\n"]);
    expect(options.model.requests.filter(({ step }) => ["planner", "think", "llm"].includes(step))).toEqual([]);
  });
});
