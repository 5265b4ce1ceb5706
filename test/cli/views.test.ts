import { Writable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import * as fc from "fast-check";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { viewLive } from "../../src/cli/live.ts";
import { nextAfter, viewNext } from "../../src/cli/next.ts";
import { viewPairings } from "../../src/cli/pairings.ts";
import { Screen } from "../../src/cli/screen.ts";
import { scripted } from "../../src/index.ts";
import { pairUp } from "../../src/runtime/record/comparison.ts";
import { project } from "../support/cli.ts";
import { plan, proposal, put, runScript } from "../support/runs.ts";

function screenOf(columns, NO_COLOR = "") {
  vi.stubEnv("NO_COLOR", NO_COLOR);
  onTestFinished(() => vi.unstubAllEnvs());
  const written = [];
  const stream = new Writable({ write: (chunk, _, done) => written.push(String(chunk)) && done() });
  return (text) => {
    new Screen(Object.assign(stream, { columns })).print(text);
    return written.splice(0).join("");
  };
}

describe("a screen", () => {
  it("colours marks unless told not to, and never lets text bring colours of its own", () => {
    expect(screenOf(80)("✓ \x1b[41mdone\x1b]0;title\x07")).toBe("\x1b[32m✓\x1b[39m done\n");
    expect(screenOf(80, "1")("✓ \x1b[41mdone")).toBe("✓ done\n");
  });

  it("fits any text to its width, and loses none of it", async () => {
    await fc.assert(
      fc.property(
        fc.array(fc.stringMatching(/^[a-z✓/]{1,70}$/), { maxLength: 12 }),
        fc.integer({ min: 20, max: 90 }),
        (words, columns) => {
          const shown = stripVTControlCharacters(screenOf(columns)(`    ✗ ${words.join(" ")}`));
          expect(Math.max(...shown.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(columns);
          expect(shown.replace(/\s/g, "")).toBe(`✗${words.join("")}`);
        },
      ),
    );
  });
});

describe("the plan beside a batch", () => {
  const entries = (...paths) => paths.map((path) => ({ path, action: "edit" }));
  const given = {
    paths: [...entries("a.js", "new/"), { path: "old.js", action: "delete" }],
    docs: entries("README.md"),
  };
  const stray = (path) => ({ rule: "unplanned-path", path });

  it("marks each stray, and says what was planned for the rest", () => {
    const batch = [
      { path: "a.js" },
      { path: "b.js" },
      { path: "new/c.js", change: "added" },
      { path: "new/d.js" },
      { path: "old.js", change: "deleted" },
      { path: "z.js", earlier: true },
    ];
    expect(viewPairings(pairUp(given, batch, [stray("b.js"), stray("new/d.js")]), Infinity)).toEqual([
      "      Plan              Batch",
      "    · README.md (docs)  untouched",
      "    ✓ a.js              a.js",
      "    ✓ new in new/       new/c.js (added)",
      "    ✓ old.js (delete)   old.js (deleted)",
      "    ✗ not planned       b.js",
      "    ✗ not planned       new/d.js",
    ]);
  });

  it("keeps the stray in sight among many long paths in a narrow window", () => {
    const paths = Array.from({ length: 500 }, (_, index) => `a/very/long/way/down/to/file-${index}.js`);
    const batch = [...paths, "a/b/c/d/e/f/g/h/i/j/k/l/stray.js"].map((path) => ({ path }));
    const lines = viewPairings(pairUp({ paths: entries(...paths), docs: [] }, batch, [stray(batch.at(-1).path)]), 40);
    expect(lines.slice(-2)).toEqual([expect.stringMatching(/✗ not planned +….*stray\.js$/), "      and 481 more"]);
    expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(40);
  });
});

it("the live view shows who works, at what, for how long, at what cost, and what is to come", async () => {
  const inner = scripted({ planner: [plan(["a.js"])], coder: [proposal(put("a.js", "2\n"))] });
  let [look, seen] = [];
  const model = {
    name: "mine",
    async complete(request, options) {
      options.onActivity(`Edit a.js\nwith ghp_${"a1B2".repeat(9)}`);
      if (request.step === "coder") seen = look();
      return { ...(await inner.complete(request, options)), usage: { inputTokens: 1200, costUsd: 0.5 } };
    },
  };
  await runScript({ files: { "a.js": "1\n" }, model, script: {}, onProgress: (progress) => (look ??= progress.look) });
  const { startedAtMs } = seen.running[0];
  const lines = viewLive(seen, {
    nowMs: startedAtMs + 65_000,
    startedAtMs: startedAtMs - 5000,
    columns: 100,
    rows: 24,
  });
  expect(lines.map((line) => line.replace(/ +/g, " ").replace(/^[⠀-⣿]/, "*"))).toEqual([
    expect.stringMatching(/^\* coder Edit a\.js with (?!ghp_).* \[mine, 1 min 5 s\]$/),
    ...["senior-reviewer", "writer", "tester", "documenter", "reporter"].map((id) => `· ${id}`),
    "",
    " [1,200 tokens, $0.5000, 1 min 10 s in all]",
  ]);
  expect(viewLive(seen, { nowMs: 0, startedAtMs: 0, columns: 100, rows: 6 }).length).toBeLessThan(6);
});

it.each([
  [{ status: "succeeded", changed: ["a"] }, "diff apply"],
  [{ status: "succeeded" }, "report"],
  [{ status: "succeeded", changed: ["a"], rehearsal: true }, "doctor report"],
  [{ status: "rejected" }, "report"],
  [{ status: "declined" }, "report"],
  [{ status: "failed", writtenTree: "t" }, "report diff"],
  [{ status: "canceled", resumable: true }, "resume report"],
  [{ status: "waiting" }, "answer"],
  [{ status: "running" }, "status ui cancel"],
  [{ status: "running", isOrphaned: true }, "resume report"],
])("the ending %j is followed by %s", (ending, commands) => {
  const text = viewNext(nextAfter({ id: "1", changed: [], waiting: [], artifacts: {}, ...ending }), 80);
  expect(text.match(/(?<=^ {2}planbound )\w+/gm).join(" ")).toBe(commands);
});

it("a task comes from a file or from standard input, however it was saved", () => {
  const user = project({ "a.js": "1\n" });
  const saved = "\ufeff# Fix it\r\n\r\n- now\r\n";
  const run = (args, input) => user.planbound(["run", ...args, "--json"], { input });
  for (const { json } of [run(["--task-file", user.save("t.md", saved)]), run(["-"], saved), run([], saved)])
    expect(json.task).toBe("# Fix it\n\n- now");
  expect(
    [
      run([], " \n"),
      run(["x", "--task-file", "t"]),
      run(["--task-file", "missing"]),
      run(["--task-file", "/dev/zero"]),
      run(["-"], Buffer.from([255])),
    ].map(({ code, json }) => `${code} ${json.error}`),
  ).toEqual(
    ["no task", "not both", "Cannot read missing", "limit", "UTF-8"].map((cause) =>
      expect.stringMatching(`^2 .*${cause}`),
    ),
  );
});
