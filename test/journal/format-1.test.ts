// fixtures/format-1 is never made again: every later build has to open it as it is.
import fs from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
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

  it("gives each run exactly the entries and objects of its recording", async () => {
    const journal = openCopy();
    const linesOf = (text) =>
      text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    for (const [name, { id }] of Object.entries(RESULTS))
      expect(linesOf(await exportRun(journal, id))).toEqual(linesOf(fs.readFileSync(stored(`${name}.jsonl`), "utf8")));
  });

  it("stays as it was if it cannot be migrated whole", async () => {
    const file = join(tempFolder(), "journal.db");
    fs.copyFileSync(stored("journal.db"), file);
    const db = new DatabaseSync(file);
    onTestFinished(() => db.close());
    db.exec("DELETE FROM objects WHERE rowid = (SELECT max(rowid) FROM objects)");
    const look = () => db.prepare("SELECT count(*) AS entries, user_version FROM entries, pragma_user_version").get();
    const before = look();
    await expect(durableJournal(join(file, "..")).list()).rejects.toThrow("lacks object");
    expect([look(), before.user_version]).toEqual([before, 1]);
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
