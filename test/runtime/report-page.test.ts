import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { flow, memoryJournal } from "../../src/index.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { renderPage } from "../../src/runtime/report/page.ts";
import { project } from "../support/cli.ts";
import { tempFolder } from "../support/files.ts";
import { plan, proposal, put, review, runScript } from "../support/runs.ts";
import { play } from "../support/workflows.ts";

const OWN_TAGS =
  "!doctype html meta title style main h1 h2 h3 p ul li strong code pre table thead tbody tr th td details summary span".split(
    " ",
  );
const PIECES = [
  "<script>",
  "<img src=x onerror=y>",
  "</details>",
  "</title>",
  "[a](javascript:x)",
  "![](//x)",
  "<http://x>",
  "`",
  "```",
  "\n",
  "\n\n",
  "|",
  "\\",
  " ",
  "&lt;",
  "<!--",
  "\r",
  "    ",
];

it("no text of a task, a model, a file or a command becomes markup in the page", async () => {
  const root = tempFolder();
  const hostile = fc
    .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 })
    .map((pieces) => `x${pieces.join("")}x`);
  await fc.assert(
    fc.property(hostile, async (text) => {
      const path = text.replace(/[/\\\n\r]/g, "_");
      const journal = memoryJournal();
      const script = {
        planner: [{ summary: text, paths: [path] }],
        coder: [proposal(put(`stray${path}`, text)), { summary: text, changes: [put(path, text)] }],
        "senior-reviewer": [review({}, [{ path, message: text }])],
      };
      const run = await runScript({
        files: {},
        task: text,
        script,
        journal,
        shell: () => ({ exitCode: 0, output: text }),
      });
      const page = await renderPage(journal, root, run);
      const count = (pattern) => page.match(pattern).length;
      expect(run.status).toBe("succeeded");
      expect(page.match(/(?<=<\/?)[^\s>/]+/g).filter((tag) => !OWN_TAGS.includes(tag))).toEqual([]);
      expect([count(/<\/details>/g), count(/<\/title>/g)]).toEqual([count(/<details/g), 1]);
    }),
    { numRuns: 60 },
  );
});

it("the report sets planned against touched paths, shows each run of the tests, and fits a pull request", async () => {
  const paths = Array.from({ length: 3000 }, (_, index) => `src/some/folder/file-${index}.js`);
  const batch = paths.map((path) => put(path, "1\n"));
  const journal = memoryJournal();
  const run = await runScript({
    files: {},
    journal,
    script: {
      planner: [plan(["idle.js", ...paths])],
      coder: [proposal(...paths.map((path) => put(`${path}x`, "1\n"))), proposal(...batch)],
    },
    shell: () => ({
      exitCode: 0,
      output: "at /home/someone/.cache/planbound/0123456789abcdef/1/checkout/app/src/a.js:1",
    }),
  });
  const report = await renderReport(journal, run);
  for (const part of [
    "| `src/some/folder/file-0.js` | edit | added |",
    "| `src/some/folder/file-0.jsx` | **not planned** | added: **unplanned-path** |",
    "And 2901 more.",
    `| baseline | Before any change | \`${run.base.slice(0, 12)}\` | passed |`,
    `| tester | The delivered tree | \`${run.tree.slice(0, 12)}\` | passed |`,
    "\nat src/a.js:1\n",
  ])
    expect(report).toContain(part);
  expect(report.length).toBeLessThan(65_536);
});

it("--html prints the page or writes it, and replaces no other kind of file", () => {
  const user = project({ "a.js": "1\n" });
  user.planbound(["run", "Go"]);
  const { stdout } = user.planbound(["report", "last", "--html"]);
  expect(stdout).toMatch(/^<!doctype html>.*class="added".*Planbound wrote this note/s);
  expect(stdout).not.toMatch(/<script|<link|url\(|@import/);
  user.planbound(["report", "last", "--html", "../r.html"]);
  expect(fs.readFileSync(join(user.home, "r.html"), "utf8")).toBe(stdout);
  expect([user.planbound(["report", "last", "--html", "a.js"]).code, user.read("a.js")]).toEqual([2, "1\n"]);
});

it("the report credits each path to the plan that let it change, and calls no new plan an amendment", async () => {
  const twice = flow("twice", async (f) => {
    await f.dispatch("seven-stages", "One");
    await f.dispatch("seven-stages", "Two");
  });
  const run = await play(twice, {
    "seven-stages/planner": [{ summary: "Fixes #12", paths: [{ path: "b.js", action: "delete" }] }],
    "seven-stages/coder": [proposal({ path: "b.js", delete: true })],
    "seven-stages#2/planner": [plan(["a.js", "b.js"])],
    "seven-stages#2/coder": [proposal(put("a.js", "2\n"))],
  });
  const report = await renderReport(run.journal, run);
  expect(report).toMatch(/## Plans\n.*\| `b\.js` \| delete \| deleted \|\n\| `a\.js` \| edit \| modified \|/s);
  expect(report).not.toMatch(/Amendment|#12/);
});

it("a fork's report says which steps it did not pay for", async () => {
  const run = await play(
    undefined,
    { planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] },
    { task: "Go" },
  );
  expect(await renderReport(run.journal, await run.fork({ from: "tester" }))).toMatch(/\| coder \|.*\| reused \|/);
});
