import { request } from "node:http";
import { json } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { durableJournal, flow, gitWorkspace, memoryJournal, runWorkflow, scripted } from "../../src/index.ts";
import { Trace } from "../../src/runtime/record/trace.ts";
import { graphOf } from "../../src/web/graph.ts";
import { serveViewer } from "../../src/web/server.ts";
import { project, startViewer } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { plan, proposal, put, review, runScript, spy } from "../support/runs.ts";
import { item, markdown, play, yaml } from "../support/workflows.ts";

const STRAY_THEN_GOOD = {
  planner: [plan(["a.js", "idle.js"])],
  coder: [proposal(put("a.js", "2\n"), put("b.js", "2\n")), proposal(put("a.js", "2\n"))],
};
const FILES = { "a.js": "1\n", "b.js": "1\n" };

/** Unlike fetch, it lets a test set any header. */
function clientFor(url) {
  const { port, searchParams } = new URL(url);
  const token = searchParams.get("token");
  const send = (path, { method = "GET", headers = { authorization: `Bearer ${token}` }, body } = {}) =>
    new Promise((resolve, reject) => {
      const onResponse = async (response) =>
        resolve({
          status: response.statusCode,
          headers: response.headers,
          body: await json(response).catch(() => null),
        });
      request({ host: "127.0.0.1", port, path, method, headers }, onResponse)
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  return { port, token, send, get: async (path) => (await send(`/api/${path}`)).body };
}

async function viewerOf(journal, root = tempFolder()) {
  const { url, close } = await serveViewer({ journal, root }, 0);
  onTestFinished(close);
  return clientFor(url);
}

describe("the guards", () => {
  it("want this launch's token on every route of the API", async () => {
    const journal = memoryJournal();
    const [{ send, token }, other] = [await viewerOf(journal), await viewerOf(journal)];
    const routes = ["runs", "runs/last", "runs/last/entries/0", "runs/last/calls", "unknown", "%72uns"];
    for (const path of [...routes.map((route) => `/api/${route}`), "/%61pi/runs", "/x/../api/runs"]) {
      for (const headers of [{}, { authorization: `Bearer ${other.token}` }, { authorization: "Bearer é" }])
        expect([path, (await send(path, { headers })).status]).toEqual([path, 401]);
    }
    expect((await send("/api/runs/last/cancel", { method: "POST", headers: {} })).status).toBe(401);
    expect(await send(`/api/runs?token=${token}`, { headers: {} })).toMatchObject({ status: 200, body: [] });
  });

  it("refuse any other host or origin, even with the token", async () => {
    const { send, token, port } = await viewerOf(memoryJournal());
    const statusWith = async (headers, path = "/api/runs") =>
      (await send(path, { headers: { authorization: `Bearer ${token}`, ...headers } })).status;
    for (const host of ["rebound.example", `rebound.example:${port}`, `127.0.0.1.example:${port}`, "127.0.0.1:1"])
      expect([await statusWith({ host }), await statusWith({ host }, "/")]).toEqual([403, 403]);
    for (const origin of ["null", "http://rebound.example", "http://127.0.0.1:1", `https://127.0.0.1:${port}`])
      expect(await statusWith({ origin })).toBe(403);
    expect(await statusWith({ host: `localhost:${port}`, origin: `http://localhost:${port}` })).toBe(200);
    expect((await send("/")).headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self'/);
  });

  it("give no object that the run does not hold, and name what is wrong with a request", async () => {
    const journal = memoryJournal();
    const other = await runScript({ files: FILES, script: STRAY_THEN_GOOD, journal });
    await runWorkflow({ task: "Rehearse", journal });
    const { send } = await viewerOf(journal);
    const foreign = (await journal.read(other.id)).flatMap(({ objects }) => objects)[0];
    for (const [path, error] of [
      [`runs/last/texts/${foreign}`, "no such text"],
      ["runs/last/entries/999", "no such entry"],
      ["runs/last/batches/0", "no such batch"],
      ["runs/last/calls?key=nobody:1", "no such call"],
      ["runs/ffffffffffffff", "There is no run"],
      ["runs?limit=-1", "whole number"],
    ])
      expect(await send(`/api/${path}`)).toMatchObject({
        status: 400,
        body: { error: expect.stringContaining(error) },
      });
  });
});

it("lists, searches and pages the runs", async () => {
  const journal = memoryJournal();
  for (const task of ["# Fix ONE\n\nat length", "fix two", "other"]) await runWorkflow({ task, journal });
  await runWorkflow({ task: "fix three", journal, approvePlan: true });
  const { get, send } = await viewerOf(journal);
  const titles = async (query) => (await get(`runs?${query}`)).map(({ title }) => title);
  expect(await titles("")).toEqual(["fix three", "other", "fix two", "Fix ONE"]);
  expect(await titles("search=FIX&status=succeeded&offset=1&limit=1")).toEqual(["Fix ONE"]);
  expect((await send("/api/runs?search=fix&limit=1")).headers["x-total-count"]).toBe("3");
});

it("shows the plan beside a rejected batch, that batch's diff, and the state at each entry", async () => {
  const journal = memoryJournal();
  await runScript({ files: FILES, script: STRAY_THEN_GOOD, passes: () => true, journal });
  const { get } = await viewerOf(journal);
  const run = await get("runs/last");
  const index = run.attempts.findIndex(({ batch }) => batch === "rejected");
  expect((await get(`runs/last/batches/${index}`)).shown).toEqual([
    { path: "a.js", planned: "edit", touched: "modified", rule: null },
    { path: "idle.js", planned: "edit", touched: null, rule: null },
    { path: "b.js", planned: null, touched: "modified", rule: "unplanned-path" },
  ]);
  expect((await get(`runs/last/changes/${index}?offset=1`)).patches).toMatchObject([
    {
      path: "b.js",
      hunks: [
        [
          { kind: "removed", old: 1, text: "1" },
          { kind: "added", now: 1, text: "2" },
        ],
      ],
    },
  ]);
  expect((await get("runs/last/changes/written")).total).toBe(1);
  const states = await Promise.all(
    [0, run.attempts[index].last, run.length - 1].map((at) => get(`runs/last/entries/${at}`)),
  );
  expect(states.map(({ state }) => [state.status, state.running, state.work.turnedDown.length])).toEqual([
    ["running", ["baseline"], 0],
    ["running", ["coder"], 1],
    ["succeeded", [], 1],
  ]);
});

it.each([
  ["that is shown files", {}, undefined],
  ["that has a checkout", { usesCheckout: true }, undefined],
  ["in a workflow with artifacts", {}, markdown(item("Spec"), item("Build"))],
])("renders again the very prompts that were sent to an agent %s", async (_, manner, workflow) => {
  const { dir, home } = project({ ...FILES, "AGENTS.md": "Mind the quokka.\n", "docs/unrelated.md": "x\n" });
  const replies = {
    ...STRAY_THEN_GOOD,
    planner: [{ read: ["docs/unrelated.md"] }, "No JSON.", ...STRAY_THEN_GOOD.planner],
    Spec: [proposal(put("{@artifacts_path}/spec.md", "The spec\n"))],
    Build: ["Nothing to do."],
  };
  const model = { ...spy(replies), ...manner };
  const journal = durableJournal(dir);
  onTestFinished(journal.close);
  await runWorkflow({
    task: "Go",
    model,
    workflow,
    journal,
    sandbox: false,
    workspace: gitWorkspace(dir, { cacheDir: `${home}/cache` }),
  });
  writeFiles(dir, { "AGENTS.md": "Changed since.\n" });

  const { get } = await viewerOf(journal, dir);
  const exchanges = await Promise.all(
    (await get("runs/last")).calls.map(({ key }) => get(`runs/last/calls?key=${encodeURIComponent(key)}`)),
  );
  expect(exchanges.length).toBeGreaterThan(1);
  expect(exchanges.map(({ messages }) => messages)).toEqual(model.requests.map(({ messages }) => messages));
});

it("masks credentials and defuses control characters in all that it shows", async () => {
  const [known, shaped] = ["plain-looking-value-81", `ghp_${"a1B2".repeat(9)}`];
  const root = tempFolder();
  writeFiles(root, { ".env": `DB_PASSWORD=${known}\n` });
  const journal = memoryJournal();
  const content = `${known}\n${shaped}\n\u202eevil\x1b[2J\n`;
  await runScript({
    files: FILES,
    script: { planner: [plan(["a.js"])], coder: [proposal(put("a.js", content))] },
    journal,
  });
  const { get } = await viewerOf(journal, root);
  const index = (await get("runs/last")).attempts.findIndex(({ batch }) => batch);
  const shown = JSON.stringify([await get(`runs/last/changes/${index}`), await get("runs/last/calls?key=coder:1")]);
  expect(shown).toContain("\ufffdevil␛[2J");
  for (const hidden of [known, shaped, "\u202e"]) expect(shown).not.toContain(hidden);
});

it("the built command serves it, and answers, forks, cancels and resumes a run", async () => {
  const user = project(FILES);
  user.planbound(["run", "Go", "--approve-plan", "--script", user.save("s.json", STRAY_THEN_GOOD)]);
  const { get, send, token } = clientFor(await startViewer(user));
  const order = (name, body) => send(`/api/runs/last/${name}`, { method: "POST", body });
  const settlesAs = (status) =>
    expect.poll(async () => (await get("runs/last")).status, { timeout: 20_000 }).toBe(status);

  const first = await send("/api/runs/last");
  const again = await send("/api/runs/last", {
    headers: { authorization: `Bearer ${token}`, "if-none-match": first.headers.etag },
  });
  expect(again.status).toBe(304);
  await order("cancel");
  await settlesAs("canceled");
  await order("resume");
  await settlesAs("waiting");
  const answer = { isYes: true, step: "planner" };
  expect((await order("answer", { ...answer, length: first.body.length })).body.error).toContain("moved on");
  await order("answer", { ...answer, length: (await get("runs/last")).length });
  await settlesAs("succeeded");
  const fork = await order("fork", { from: "coder", attempt: 2 });
  await settlesAs("succeeded");
  expect(await get("runs/last")).toMatchObject({ id: fork.body.id, forkedFrom: first.body.id, changed: ["a.js"] });
  expect(user.git("status", "--porcelain")).toBe("");
  expect(user.planbound(["ui", "--port", "http"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--port"),
  });
});

describe("the graph", () => {
  async function edgesOf(workflow, script, options) {
    const journal = memoryJournal();
    const { id } = await play(workflow, script, { ...options, journal });
    return Object.fromEntries(
      graphOf(new Trace(await journal.read(id))).map(({ id, after }) => [id, after.toSorted().join(" ")]),
    );
  }
  const llm = (id, ...dependsOn) => ({ id, type: "llm", prompt: id, dependsOn });

  it("follows the dependencies of a YAML workflow", async () => {
    expect(await edgesOf(yaml([llm("a"), llm("b"), llm("c", "a", "b")]), { a: ["1"], b: ["1"], c: ["1"] })).toEqual({
      a: "",
      b: "",
      c: "a b",
      reporter: "c",
    });
  });

  it("chains a checklist's steps, and keeps the Planner of one aside", async () => {
    const script = { One: [proposal(put("a.js", "2\n"))], planner: [plan(["a.js"])], Two: ["Done"] };
    expect(await edgesOf(markdown(item("One"), item("Two")), script)).toEqual({
      baseline: "",
      One: "baseline#0",
      planner: "One",
      Two: "One",
      tester: "Two",
      reporter: "tester#0",
    });
  });

  it("fans out to a panel, and in again", async () => {
    const members = ["x", "y"].map((name) => ({ ...scripted({ "senior-reviewer": [review()] }), name }));
    const edges = await edgesOf(undefined, STRAY_THEN_GOOD, { task: "Go", steps: { "senior-reviewer": members } });
    expect(edges).toMatchObject({
      "senior-reviewer/x": "senior-reviewer",
      writer: "senior-reviewer/x senior-reviewer/y",
    });
  });

  it("shows a flow's calls in the order that they were awaited", async () => {
    const body = flow("f", async (f) => {
      await f.run("say 1");
      await Promise.all([f.run("say 2"), f.run("say 3")]);
      f.done("success");
    });
    const [, first, second, third] = Object.entries(await edgesOf(body, {}));
    expect([second[1], third[1]]).toEqual([first[0], first[0]]);
  });
});
