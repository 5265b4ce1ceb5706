import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, expect, it, onTestFinished } from "vitest";
import { durableJournal, memoryJournal, runWorkflow } from "../../src/index.ts";
import { searchPath } from "../../src/process/environment.ts";
import { findProgram } from "../../src/process/paths.ts";
import { bareProject, startViewer } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { plan, proposal, put, review } from "../support/runs.ts";

const executablePath = findProgram("chromium", searchPath(process.env));
if (!executablePath) throw new Error("These tests need chromium on PATH.");
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
afterAll(() => browser.close());

const FILES = { "a.js": "const a = 1;\n", "b.js": "1\n" };
const STRAY_THEN_GOOD = {
  planner: [plan(["a.js"])],
  coder: [proposal(put("a.js", "const a = 2;\n"), put("b.js", "2\n")), proposal(put("a.js", "const a = 2;\n"))],
  "senior-reviewer": [review({ maintainability: 2 })],
};

/** A page at an address. The test fails if it throws, opens a dialog, breaks its policy or asks anyone else for anything. */
async function open(url, options = {}) {
  const page = await browser.newPage(options);
  const mishaps = [];
  page.on("pageerror", (error) => mishaps.push(error.message));
  page.on("dialog", (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && mishaps.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin === new URL(url).origin || mishaps.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(mishaps).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const soon = (look) => expect.poll(look, { timeout: 20_000 });
const shows = (locator) => soon(() => locator.allInnerTexts().then((texts) => texts.join("\n")));

it("every view of a run can be reached and read by keyboard alone", async () => {
  const user = bareProject(FILES);
  user.planbound(["run", "Raise a", "--test", "echo all well", "--script", user.save("s.json", STRAY_THEN_GOOD)]);
  const page = await open(await startViewer(user));
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const main = page.locator("main");
  await shows(main).toMatch(/succeeded\s+Raise a/);
  expect(page.url()).not.toContain("token");

  await press("j", "Enter");
  await shows(page.locator(".timeline")).toMatch(/unplanned-path: b\.js.*coder \(2\).*tests passed/s);
  expect(await page.locator(".node.done").count()).toBe(8);
  await page.getByText("The delivered tree").press("Enter");
  await shows(main).toContain("all well\n");

  await press("2");
  await shows(page.locator("tr.broken")).toMatch(/not planned\s+b\.js modified\s+✗ unplanned-path/);
  await press("j", "j", "Enter");
  await shows(page.locator(".patch summary")).toBe("a.js modified +1 −1");

  await press("3");
  await shows(page.locator("tr.added .hljs-keyword")).toBe("const");
  await press("4");
  await shows(main).toMatch(/Reply\s+\{"summary":"Plan".*You are the Planner.*Now plan this task: Raise a/s);
  await press("5");
  await shows(page.locator("tr", { hasText: "maintainability" })).toMatch(/2$/);

  await press("6");
  await shows(page.getByRole("region", { name: "State" })).toContain('"status": "succeeded"');
  await page.getByRole("slider").focus();
  await press("Home", "ArrowRight");
  await shows(page.getByRole("status")).toMatch(/^Entry 2 of \d+: tested/);
  await shows(page.getByRole("region", { name: "State" })).toMatch(/"running": \[\s+"planner"/);
  expect(await page.locator(".node.running").getAttribute("aria-label")).toBe("planner: running");

  await press("Escape");
  await shows(page.locator("h1")).toBe("Runs");
});

it("a reply full of HTML stays text in every view, and in the HTML report", async () => {
  const html = `</pre></title><img src=x onerror=alert(1)><script>alert(2)</script><a id=forged href="javascript:alert(3)">x</a>`;
  const path = "<img src=x onerror=alert(4)>.html";
  const user = bareProject(FILES);
  const script = {
    planner: [`${html}\n${JSON.stringify({ summary: html, paths: [path] })}`],
    coder: [proposal(put(`<b>${path}`, html)), { summary: html, changes: [put(path, html)] }],
    "senior-reviewer": [review({}, [{ path, message: html }])],
  };
  const test = `cat '${user.save("log", html)}'`;
  const { id } = user.planbound(["run", html, "--test", test, "--script", user.save("s.json", script), "--json"]).json;
  const page = await open(await startViewer(user));
  async function expectText(where) {
    for (const folded of await page.locator("details:not([open]) > summary").elementHandles()) await folded.click();
    await shows(page.locator(where)).toContain("<img src=x onerror=alert(");
    expect(await page.locator("main :is(img, script, #forged, b b)").count()).toBe(0);
  }

  await expectText(".runs");
  for (const [view, where] of Object.entries({
    "overview/4": ".details",
    overview: "pre",
    batches: ".pairings",
    change: ".patch table",
    calls: ".split pre",
    charts: ".remark",
    "journal/0": ".columns",
  })) {
    await page.goto(`${page.url().split("#")[0]}#/${id}/${view}`);
    await page.locator(`.tabs [aria-current=true][href$=${view.split("/")[0]}]`).waitFor();
    await expectText(where);
  }

  const file = join(user.home, "report.html");
  user.planbound(["report", id, "--html", file]);
  const report = await open(`file://${file}`);
  await shows(report.locator("tr.added")).toContain(html);
  expect([await report.title(), await report.locator("img, script, a").count()]).toEqual([html, 0]);
});

it("a run is followed live, and answered, canceled, resumed and forked with the buttons", async () => {
  const agent = `#!/bin/sh
case $PLANBOUND_STEP in
planner) echo '${JSON.stringify(plan(["a.js"]))}';;
coder) until [ -f ~/go ]; do sleep 0.1; done; echo 2 >a.js; echo Done;;
*) echo '${JSON.stringify(review())}';;
esac`;
  const config = { agents: { mine: { command: "agent" } }, defaultAgent: "mine", sandbox: false };
  const user = bareProject({ ...FILES, "planbound.yaml": JSON.stringify(config) }, { agent });
  const page = await open(await startViewer(user));
  await shows(page.locator("main")).toContain("There are no runs yet");
  const { id } = user.planbound(["run", "Raise a", "--approve-plan", "--json"]).json;
  await page.getByRole("link", { name: "Raise a" }).click();
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  const status = shows(page.locator(".heading .pill"));

  await shows(page.locator(".question")).toContain("edit a.js");
  await click("Yes");
  await page.locator('.node[aria-label="coder: running"]').waitFor();
  await click("Cancel");
  await status.toBe("canceled");
  writeFiles(user.home, { go: "" });
  await click("Resume");
  await status.toBe("succeeded");

  await click("Fork…");
  await page.getByLabel("From").selectOption({ label: "senior-reviewer" });
  await page.getByLabel("Agent").fill("nobody");
  await click("Start the fork");
  await shows(page.getByRole("alert")).toContain('There is no agent "nobody"');
  await page.getByLabel("Agent").fill("");
  await click("Start the fork");
  await shows(page.locator(".facts")).toMatch(
    new RegExp(`Fork of\\s+${id}.*passed|Fork of\\s+${id}.*planbound apply`, "s"),
  );
  expect(user.git("status", "--porcelain")).toBe("");
});

it("10,000 runs are paged and searched, in either theme, and only with the token", async () => {
  const user = bareProject(FILES);
  const [source, journal] = [memoryJournal(), durableJournal(user.dir)];
  const [first, ...rest] = await source.read((await runWorkflow({ task: "x", journal: source })).id);
  const copies = Array.from({ length: 10_000 }, (_, number) => {
    const event = { ...first.event, id: String(number).padStart(12, "0"), title: `Task number ${number}` };
    return journal.append({ run: event.id, position: 0, entries: [{ ...first, event }, ...rest], objects: new Map() });
  });
  await Promise.all(copies).finally(journal.close);
  const url = await startViewer(user);

  const page = await open(url, { colorScheme: "dark" });
  await shows(page.locator(".pager")).toContain("1 to 50 of 10000");
  expect(await page.locator(".item").count()).toBe(50);
  await page.getByRole("button", { name: "Next" }).click();
  await shows(page.locator(".title").first()).toBe("Task number 9949");
  await page.keyboard.press("/");
  await page.keyboard.type("number 4321");
  await shows(page.locator(".title")).toBe("Task number 4321");

  const background = soon(() => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor));
  await background.toBe("rgb(15, 18, 24)");
  await page.getByLabel("Theme").selectOption("light");
  await background.toBe("rgb(247, 248, 250)");
  await shows((await open(url.split("?")[0])).locator("main")).toMatch(/token is missing/);
});
