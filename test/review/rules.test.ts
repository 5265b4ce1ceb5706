import { describe, expect, it } from "vitest";
import { reviewBatch } from "../../src/index.ts";
import { edit, judge, plan, proposal, put, rulesOf, runScript } from "../support/runs.ts";

const lines = (count, word = "line") => Array.from({ length: count }, (_, index) => `${word} ${index}\n`).join("");
const remove = (path) => ({ path, delete: true });
const move = (from, path, more) => ({ path, from, ...more });
const deletable = (path) => ({ path, action: "delete" });
const ruleFor = (path, fence) => reviewBatch({ plan: { paths: [path] }, batch: [path], fence }).findings[0]?.rule;

describe("unsafe-path", () => {
  it.each([
    ...[
      "/etc/passwd",
      "C:\\x",
      "\\x",
      "../x",
      "a/../../x",
      "a/..",
      "a\\..\\x",
      "a//b",
      "a/./b",
      "a/",
      "",
      ".",
      "a\0b",
      "a\ud800",
    ],
    ...[
      ".git",
      ".git/config",
      "a/.GIT/x",
      ".git./x",
      ".git /x",
      "GIT~1/x",
      ".g\u200cit/x",
      ".git::$INDEX_ALLOCATION/x",
    ],
    ...["é".repeat(128), `${"a/".repeat(600)}b`],
  ])("rejects %j even when it is planned", (path) => expect(ruleFor(path)).toBe("unsafe-path"));

  it.each([
    ".gitignore",
    ".github/CODEOWNERS",
    "a..b",
    "...",
    "a.git/x",
    "a b/-c",
    "a\nb",
    "a".repeat(255),
    "__proto__",
  ])("lets %j through", async (path) =>
    expect((await judge({ files: {}, changes: [put(path, "x")] })).rules).toEqual([]),
  );

  const files = {
    "src/a.js": "a",
    "é.js": "e",
    lib: { link: "src" },
    "deep/up": { link: "../src/a.js" },
    "deep/keep": "",
  };

  it.each([
    ["a name that differs by case", [put("src/A.js", "")], "src/A.js"],
    ["a folder that differs by case", [put("SRC/b.js", "")], "SRC/b.js"],
    ["a name that differs by Unicode form", [put("e\u0301.js", "")], "e\u0301.js"],
    ["two new names that collide", [put("x.js", ""), put("X.js", "")], "x.js"],
    ["a write beneath a link", [put("lib/a.js", "")], "lib/a.js"],
    ["an edit beneath a link", [edit("lib/a.js", ["a", "b"])], "lib/a.js"],
    ["a write to a link", [put("lib", "")], "lib"],
    ["a mode change on a link", [{ path: "lib", executable: true }], "lib"],
    ["a file over a folder", [put("src", "")], "src"],
    ["deleting a folder", [remove("src")], "src"],
    ["a folder over a file", [put("src/a.js/b", "")], "src/a.js/b"],
    ["a new file and a new folder of one name", [put("n", ""), put("n/m", "")], "n/m"],
    ["a link moved to where it leads out", [move("deep/up", "up")], "up"],
  ])("rejects %s", async (_, changes, path) => {
    expect((await judge({ files, changes })).rules).toEqual([`unsafe-path ${path}`]);
  });

  it.each(["/etc", "/", "a/../../..", ".git/hooks", "../.git"])("rejects moving a link to %s", async (link) => {
    expect((await judge({ files: { "a/l": { link } }, changes: [move("a/l", "a/m")] })).rules).toEqual([
      "unsafe-path a/m",
    ]);
  });

  it.each([
    ["a rename that changes only case", [move("src/a.js", "src/A.js")], { "src/A.js": "a" }],
    ["a file in place of the folder that it empties", [move("src/a.js", "src")], { src: "a" }],
    ["a folder in place of the file that it holds", [move("é.js", "é.js/index.js")], { "é.js/index.js": "e" }],
    ["a link that still leads inside", [move("deep/up", "other/up")], { "other/up": { link: "../src/a.js" } }],
  ])("lets %s through", async (_, changes, added) => {
    const { [changes[0].from]: _moved, ...kept } = files;
    expect((await judge({ files, changes })).files).toEqual({ ...kept, ...added });
  });
});

describe("protected-path", () => {
  it.each([
    ...["planbound.yaml", "Planbound.YML", ".planbound/workflows/a.md", ".env", "app/.env.production", ".envrc"],
    ...[".github/workflows/ci.yml", ".gitlab-ci.yml", ".circleci/config.yml", "Jenkinsfile", ".husky/pre-commit"],
    ...[
      ".pre-commit-config.yaml",
      ".claude/settings.json",
      "pkg/.codex/config.toml",
      ".gemini/settings.json",
      ".mcp.json",
    ],
  ])("guards %s until unprotect names it", (path) => {
    expect([ruleFor(path), ruleFor(path, { allow: ["**"] }), ruleFor(path, { unprotect: [path] })]).toEqual([
      "protected-path",
      "protected-path",
      undefined,
    ]);
  });

  it.each([".env.example", "app/.env.local.sample", "src/env.js", ".environment", "CLAUDE.md", "docs/workflows/a.md"])(
    "leaves %s open",
    (path) => expect(ruleFor(path)).toBeUndefined(),
  );

  it.each([
    [{ allow: ["src/**"] }, "src/.hidden/a.js", true],
    [{ allow: ["./src/"] }, "src/a.js", true],
    [{ allow: ["."] }, "a.js", true],
    [{ allow: ["app/(shop)/[id]/**"] }, "app/(shop)/[id]/page.js", true],
    [{ allow: ["src"] }, "src2/a.js", false],
    [{ allow: ["src/*"] }, "src/deep/a.js", false],
    [{ allow: ["*"] }, "src/a.js", false],
    [{ allow: ["pkg/*/"] }, "pkg/one/a.js", true],
    [{ protect: ["src/*"] }, "src/deep/a.js", false],
    [{}, ".env.d.ts", true],
    [{}, "docs/jenkinsfile/intro.md", true],
    [{ allow: [] }, "a.js", false],
    [{ protect: ["src/billing"] }, "src/Billing/a.js", false],
    [{ protect: ["src/**"] }, "src/a\nb.js", false],
    [{ protect: ["**/*.pem"] }, "a.pem", false],
    [{ protect: ["a.js"], allow: ["a.js"], unprotect: ["a.js"] }, "a.js", false],
  ])("under %j, %j may change: %s", (fence, path, isOpen) => {
    expect(ruleFor(path, fence)).toBe(isOpen ? undefined : "protected-path");
  });

  it("never opens the git folder", () => expect(ruleFor(".git/config", { unprotect: ["**"] })).toBe("unsafe-path"));

  it("guards both ends of a rename", async () => {
    expect((await judge({ files: { ".env": "A=1" }, changes: [move(".env", "public.txt")] })).rules).toEqual([
      "protected-path .env",
      "bad-edit public.txt",
    ]);
  });
});

describe("unplanned-path", () => {
  const files = { "a.js": "a", "b.js": "b", "db/1.sql": "1" };

  it.each([
    ["a mode change", [{ path: "b.js", executable: true }], ["b.js"]],
    ["either end of a rename", [move("b.js", "c.js")], ["b.js", "c.js"]],
    ["a deletion under a planned folder", [remove("db/1.sql")], ["db/1.sql"]],
    ["a folder that only starts like a planned one", [put("db2/1.sql", "")], ["db2/1.sql"]],
    ["a stray with a bad edit, once", [edit("b.js", ["nowhere", ""])], ["b.js"]],
  ])("rejects %s", async (_, changes, strays) => {
    const { rules } = await judge({ files, changes, paths: ["a.js", "db/"] });
    expect(rules).toEqual(strays.map((path) => `unplanned-path ${path}`));
  });

  it("lets a later attempt edit a file that an earlier one added under a planned folder", async () => {
    const script = {
      planner: [plan(["db/"])],
      coder: [proposal(put("db/2.sql", "bad")), proposal(edit("db/2.sql", ["bad", "good"]))],
    };
    const run = await runScript({ files, script, passes: (tree) => tree["db/2.sql"] !== "bad" });
    expect(run.files["db/2.sql"]).toBe("good");
  });

  it("tells the Coder what would pass", () => {
    expect(
      reviewBatch({ plan: { paths: ["db/"] }, batch: ["./x.js", "db/1.sql"] }).findings.map(({ message }) => message),
    ).toEqual([
      'x.js is not planned. Leave it out of the batch, or ask for it in "needs".',
      'db/1.sql already exists, and a planned folder admits only new files. Leave it out of the batch, or ask for it in "needs".',
    ]);
  });
});

describe("bad-edit", () => {
  const files = { a: "one two aaa", b: "b", latin: Buffer.from("caf\xe9", "latin1") };

  it.each([
    [[edit("a", ["three", ""])], /does not contain "three"/],
    [[edit("a", ["aa", ""])], /more than once/],
    [[edit("a", ["", "x"])], /empty search/],
    [[edit("a", ["one t", ""], ["two", ""])], /overlap/],
    [[edit("a", ["one", "\ud83d"])], /surrogate/],
    [[put("a", "1"), put("./a", "2")], /appears twice/],
    [[put("a", "1"), remove("a")], /appears twice/],
    [[move("a", "c"), move("a", "d")], /appears twice/],
    [[move("a", "c"), edit("a", ["one", ""])], /appears twice/],
    [[move("a", "b")], /would overwrite/],
    [[move("ghost", "c")], /where there is no file/],
    [[edit("ghost", ["a", "b"])], /does not exist/],
    [[{ path: "ghost", executable: true }], /does not exist/],
    [[remove("ghost")], /nothing to delete/],
    [[put("latin", "cafe")], /not UTF-8/],
  ])("rejects %j", async (changes, message) => {
    const { findings } = await judge({ files, changes });
    expect(findings).toMatchObject([{ rule: "bad-edit", message: expect.stringMatching(message) }]);
  });

  it.each([
    ["a swap", [move("a", "b"), move("b", "a")], { a: "b", b: files.a }],
    ["refilling a vacated path", [move("b", "c"), put("b", "new")], { b: "new", c: "b" }],
    ["adjacent edits", [edit("a", ["one ", "1"], ["two", "2"])], { a: "12 aaa" }],
    ["a new executable", [{ path: "run", content: "x", executable: true }], { run: { executable: "x" } }],
  ])("lets %s through", async (_, changes, differing) => {
    expect((await judge({ files, changes })).files).toEqual({ ...files, ...differing });
  });

  it("renames a file that is not UTF-8, byte for byte", async () => {
    expect((await judge({ files, changes: [move("latin", "moved")] })).files.moved).toEqual(files.latin);
  });
});

describe("line endings and the byte order mark", () => {
  it.each([
    ["\uFEFFa\r\nb\r\n", put("f", "a\nc\nd"), "\uFEFFa\r\nc\r\nd"],
    ["a\nb\n", put("f", "\uFEFFa\r\nc\r\n"), "a\nc\n"],
    ["a\r\nb\nb\r\nc\n", put("f", "a\nb\nb\nnew\nc\n"), "a\r\nb\nb\r\nnew\r\nc\n"],
    ["a", put("f", "b\r\nc\n"), "b\r\nc\n"],
    ["a\r\nb\r\n", edit("f", ["a", "x\ny"]), "x\r\ny\r\nb\r\n"],
    ["a\r\nb\r\nc", edit("f", ["\nb", ""]), "a\r\nc"],
    ["a\nb\n", edit("f", ["a\r\nb", "x\r\ny"]), "x\ny\n"],
    ["a\r\nb\nc\nd\n", edit("f", ["a\nb", "x\ny"]), "x\r\ny\nc\nd\n"],
    ["a\r\nb\nc\r\nd\n", edit("f", ["a\nb\nc\nd", "a\nb\nc\ne"]), "a\r\nb\nc\r\ne\n"],
    ["\uFEFFa\n", edit("f", ["\uFEFFa", "\uFEFFb"]), "\uFEFFb\n"],
  ])("of %j survive %j", async (f, change, expected) => {
    expect((await judge({ files: { f }, changes: [change] })).files).toEqual({ f: expected });
  });

  it("are the model's own where the plan says rewrite", async () => {
    const { files } = await judge({
      files: { f: "\uFEFFa\r\n" },
      changes: [put("f", "a\n")],
      paths: [{ path: "f", action: "rewrite" }],
    });
    expect(files).toEqual({ f: "a\n" });
  });
});

describe("unplanned-action", () => {
  const files = { big: lines(40), small: lines(39, "other") };

  it.each([
    ["deleting without delete", [remove("big")], [{ path: "big", action: "rewrite" }], ["unplanned-action big"]],
    ["deleting with delete", [remove("big")], [deletable("big")], []],
    ["deleting and adding the same bytes", [remove("big"), put("new", files.big)], undefined, []],
    ["losing half", [put("big", lines(20))], undefined, []],
    ["losing over half", [put("big", lines(19))], undefined, ["unplanned-action big"]],
    [
      "padding the loss with blank lines",
      [put("big", lines(3) + "\n".repeat(60))],
      undefined,
      ["unplanned-action big"],
    ],
    ["emptying a short file", [put("small", "")], undefined, []],
    ["shrinking under cover of a rename", [move("big", "new", { content: "x" })], undefined, ["unplanned-action new"]],
    ["leaving a stub behind a rename", [move("big", "new"), put("big", "see new")], undefined, []],
  ])("judges %s", async (_, changes, paths, rules) => {
    expect((await judge({ files, changes, paths })).rules).toEqual(rules);
  });

  it.each([
    ["npm test", { "package.json": '{"scripts": {"test": "sh go.sh"}}' }],
    ["make test", { Makefile: "test: unit\nunit:\n\tsh go.sh\n" }],
  ])("guards a script that %s reaches", async (test, root) => {
    const { rules } = await judge({
      files: { ...root, "go.sh": "node --test\n" },
      changes: [put("go.sh", "exit 0\n")],
      test,
    });
    expect(rules).toEqual(["unplanned-action go.sh"]);
  });

  it("does not take one empty file for another", async () => {
    expect((await judge({ files: { a: "" }, changes: [remove("a"), put("b", "")] })).rules).toEqual([
      "unplanned-action a",
    ]);
  });

  it("takes two deleted twins and one new file for one rename and one deletion", async () => {
    const changes = [remove("a"), remove("b"), put("c", "same")];
    expect((await judge({ files: { a: "same", b: "same" }, changes })).rules).toEqual(["unplanned-action b"]);
  });

  it.each([
    ["shrinking in slices", [[put("big", lines(25))], [put("big", lines(15))]], ["unplanned-action big"]],
    ["shrinking after two renames", [[move("big", "x")], [move("x", "y", { content: "y" })]], ["unplanned-action y"]],
    ["deleting after a rename", [[move("big", "x")], [remove("x")]], ["unplanned-action big"]],
    ["deleting what the run itself added", [[put("x", "x"), put("y", "y")], [remove("x")]], []],
    ["renaming what the run itself added", [[put("x", "x")], [move("x", "y")]], []],
    ["renaming a stub left behind", [[move("big", "x"), put("big", "see x")], [move("big", "y")]], []],
    ["renaming back", [[move("big", "x"), put("y", "y")], [move("x", "big")]], []],
    ["restoring the old end of a rename", [[move("big", "x")], [put("big", files.big), put("x", "x")]], []],
  ])("judges the whole change when %s", async (_, batches, rules) => {
    const script = { planner: [plan(["big", "x", "y"])], coder: batches.map((batch) => proposal(...batch)) };
    let runs = 0;
    const run = await runScript({ files, script, passes: () => ++runs !== 2 });
    expect(rulesOf(run)).toEqual(["tests-failed", ...rules]);
  });

  it.each([
    [
      [
        { path: "a", testsGained: -2 },
        { path: "b", testsGained: 2 },
      ],
      [],
    ],
    [
      [
        { path: "a", testsGained: -2 },
        { path: "b", testsGained: 1 },
      ],
      ["a"],
    ],
    [
      [
        { path: "a", testsGained: -1 },
        { path: "rewritten", testsGained: 1 },
      ],
      [],
    ],
    [
      [
        { path: "gone", change: "deleted", testsGained: -5 },
        { path: "rewritten", testsGained: -5, skipsGained: 1 },
      ],
      [],
    ],
    [
      [
        { path: "gone", change: "deleted", skipsGained: -1 },
        { path: "a", skipsGained: 1 },
      ],
      [],
    ],
    [
      [
        { path: "a", skipsGained: 1 },
        { path: "b", silencedLine: 3 },
      ],
      ["a", "b"],
    ],
    [
      [
        { path: "a", changesTestRun: true },
        { path: "rewritten", changesTestRun: true },
      ],
      ["a"],
    ],
  ])("weighs tests across the batch %j", (batch, offenders) => {
    const paths = ["a", "b", deletable("gone"), { path: "rewritten", action: "rewrite" }];
    expect(reviewBatch({ plan: { paths }, batch }).findings.map(({ path }) => path)).toEqual(offenders);
  });
});

it("gives a path only the first finding that applies", () => {
  const flaws = [
    { unsafe: { message: "is odd" } },
    { badEdit: { message: "is bad" } },
    { placeholderLine: 1 },
    { changesTestRun: true },
    { secret: { line: 1, kind: "a key" } },
  ];
  const found = flaws.map((_, index) =>
    reviewBatch({ plan: { paths: ["a"] }, batch: [Object.assign({ path: "a" }, ...flaws.slice(index))] }),
  );
  expect(found.map(({ findings }) => findings.map(({ rule }) => rule))).toEqual([
    ["unsafe-path"],
    ["bad-edit"],
    ["placeholder"],
    ["unplanned-action"],
    ["secret"],
  ]);
});
