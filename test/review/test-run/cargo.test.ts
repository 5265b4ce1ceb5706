import { expect, it } from "vitest";
import { exportRun, memoryJournal, replay } from "../../../src/index.ts";
import { judge, plan, proposal, put, rulesOf, runScript } from "../../support/runs.ts";
import { lines, runChangersAmong } from "../source/verdict.ts";

const SUITE = {
  "tests/a.rs": "// a\n",
  "tests/b/main.rs": "// b\n",
  "tests/shared/mod.rs": "// shared\n",
  "tests/.draft.rs": "// draft\n",
  "tests/cases.json": "[]\n",
};

const FINDS = lines("[package]", 'edition = "2021"');
const LISTS = FINDS + lines("autotests = false");
const target = (name, ...keys) => lines("[[test]]", `name = "${name}"`, ...keys);
const BOTH = target("a") + target("b");

const A_TEST = "#[test]\nfn c() {}\n";
const movingA = (path) => ({ "tests/a.rs": null, [path]: SUITE["tests/a.rs"] });

const judged = (before, after, texts = {}) =>
  runChangersAmong({ ...SUITE, "Cargo.toml": before }, { "Cargo.toml": after, ...texts });

it.each([
  ["lists every test that Cargo found", FINDS, LISTS + BOTH],
  ["lists them by path", FINDS, LISTS + target("x", 'path = "./tests/a.rs"') + target("y", 'path = "tests/b/main.rs"')],
  ["goes back to finding them", LISTS + BOTH, FINDS],
  ["lists one, and finds the other", FINDS, FINDS + target("a")],
  ["lists one more", LISTS + target("a"), LISTS + target("b") + target("a")],
  ["asks for fewer features", FINDS + target("a", 'required-features = ["x"]'), FINDS],
  ["turns the library's tests on", `${FINDS}[lib]\ntest = false`, FINDS],
  ["gives a benchmark its own harness", FINDS, `${FINDS}[[bench]]\nharness = false`],
  ["lists a new test with a harness of its own", FINDS, FINDS + target("c", "harness = false"), { "tests/c.rs": "" }],
  ["drops the entry of a test that the plan deletes", LISTS + BOTH, LISTS + target("b"), { "tests/a.rs": null }],
  ["follows a renamed test", LISTS + BOTH, LISTS + target("b") + target("c"), movingA("tests/c.rs")],
  ["drops the entry of a folder that the plan deletes", FINDS + target("b"), FINDS, { "tests/b/main.rs": null }],
  ["drops an entry that has no file", FINDS + target("gone"), FINDS],
  [
    "renames a feature that a test requires",
    `${FINDS}${target("a", 'required-features = ["x"]')}[features]\nx = []`,
    `${FINDS}${target("a", 'required-features = ["y"]')}[features]\ny = []`,
  ],
  ["gains a version while a helper moves", FINDS, `${FINDS}version = "2.0.0"`, movingA("tests/a/mod.rs")],
  [
    "hands its test to a member crate",
    FINDS + target("a"),
    '[workspace]\nmembers = ["x"]',
    { ...movingA("x/tests/a.rs"), "x/Cargo.toml": FINDS },
  ],
  [
    "is mended",
    `${FINDS}[workspace]\ndefault-members = ["a"]\n[x]\ny =`,
    `${FINDS}[workspace]\ndefault-members = ["a"]`,
  ],
  ["is a template, before and after", "{% if a %}", "{% if b %}"],
])("passes a manifest that %s", async (_, before, after, texts) => {
  expect(await judged(before, after, texts)).toEqual([]);
});

it.each([
  ["leaves a file off its list", FINDS, LISTS + target("b")],
  ["leaves a folder off its list", FINDS, LISTS + target("a")],
  ["leaves a new test off its list", FINDS, LISTS + BOTH, { "tests/c/main.rs": "" }],
  ["lists one test in the first edition", "[package]\n", `[package]\n${target("a")}`],
  ["says so with a dotted key", 'package.edition = "2021"', 'package.edition = "2021"\npackage."autotests" = false'],
  ["drops an entry", LISTS + BOTH, LISTS + target("a")],
  ["drops a test that lies elsewhere", FINDS + target("c", 'path = "checks/c.rs"'), FINDS],
  ["gives a test's name to another file", FINDS, FINDS + target("a", 'path = "tests/shared/mod.rs"')],
  ["turns a test off", FINDS, FINDS + target("a", "test = false")],
  ["makes a test wait for a feature", FINDS, FINDS + target("a", 'required-features = ["x"]')],
  [
    "keeps only the narrower of a file's two entries",
    FINDS + target("a") + target("x", 'path = "tests/a.rs"', 'required-features = ["x"]'),
    FINDS + target("x", 'path = "tests/a.rs"', 'required-features = ["x"]'),
  ],
  ["takes a test's harness away", FINDS, FINDS + target("a", "harness = false")],
  ["puts the harness over a test's own main", FINDS + target("a", "harness = false"), FINDS],
  ["loses a renamed test", LISTS + BOTH, LISTS + target("b"), movingA("tests/c.rs")],
  ["stops looking as a test moves away", FINDS, LISTS + target("b"), movingA("tests/slow/a.rs")],
  ...["test = false", "harness = false"].flatMap((key) => [
    [`gives a moved test "${key}"`, FINDS, FINDS + target("a", 'path = "slow/a.rs"', key), movingA("slow/a.rs")],
    [
      `gives a new file of tests "${key}"`,
      FINDS,
      FINDS + target("c", 'path = "slow/c.rs"', key),
      { "slow/c.rs": A_TEST },
    ],
  ]),
  [
    "swaps a required feature for another",
    `${FINDS}${target("a", 'required-features = ["x"]')}[features]\nx = []`,
    `${FINDS}${target("a", 'required-features = ["y"]')}[features]\nx = []\ny = []`,
  ],
  ["turns its tests off as it is mended", `${FINDS}[x]\ny =`, LISTS],
  ["turns the library's tests off", FINDS, `${FINDS}[lib]\ntest = false`],
  ["turns its doc tests off", FINDS, `${FINDS}[lib]\ndoctest = false`],
  ["chooses among a workspace's members", "[workspace]", '[workspace]\ndefault-members = ["a"]'],
  ["stops being TOML", FINDS, `${FINDS}[`],
])("rejects a manifest that %s", async (_, before, after, texts) => {
  expect(await judged(before, after, texts)).toEqual(["Cargo.toml"]);
});

const within = (folder, files) => Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]);

it("looks at the tests of the manifest's own crate", async () => {
  const files = Object.fromEntries(within("crates/x", { ...SUITE, "Cargo.toml": FINDS }));
  const path = "crates/x/Cargo.toml";
  expect(await runChangersAmong({ ...files, "tests/z.rs": "" }, { [path]: LISTS + BOTH })).toEqual([]);
  expect(await runChangersAmong(files, { [path]: LISTS + target("a") })).toEqual([path]);
});

it("takes a link in the place of the tests' folder to hold some", async () => {
  const files = (manifest) => ({ tests: { link: "shared" }, "shared/a.rs": A_TEST, "Cargo.toml": manifest });
  expect(await runChangersAmong(files(FINDS), { "Cargo.toml": LISTS })).toEqual(["Cargo.toml"]);
  expect(await runChangersAmong(files(LISTS + target("a")), { "Cargo.toml": LISTS })).toEqual(["Cargo.toml"]);
});

it("follows a crate that moves", async () => {
  const crate = { ...SUITE, "Cargo.toml": LISTS + BOTH };
  const changes = Object.keys(crate).map((path) => ({ path: `new/${path}`, from: `old/${path}` }));
  expect((await judge({ files: Object.fromEntries(within("old", crate)), changes })).rules).toEqual([]);
});

it("passes the manifest of a new crate", async () => {
  expect(await runChangersAmong(SUITE, { "Cargo.toml": LISTS })).toEqual([]);
});

it("judges the manifest of an earlier batch again, with the tests that a later one adds", async () => {
  const run = await runScript({
    files: { ...SUITE, "Cargo.toml": FINDS, "src/lib.rs": "" },
    script: {
      planner: [plan(["Cargo.toml", "src/lib.rs", "tests/"])],
      coder: [
        proposal(put("Cargo.toml", LISTS + BOTH)),
        proposal(put("tests/c.rs", "// c\n")),
        proposal(put("src/lib.rs", "// mended\n")),
      ],
    },
    passes: (tree) => tree["Cargo.toml"] === FINDS || tree["src/lib.rs"] !== "",
  });
  expect([run.status, ...rulesOf(run).filter((rule) => rule.startsWith("unplanned"))]).toEqual([
    "succeeded",
    "unplanned-action Cargo.toml",
  ]);
});

it("replays a verdict that rests on untouched files", async () => {
  const journal = memoryJournal();
  const changes = [
    put("Cargo.toml", LISTS + BOTH),
    put("pytest.ini", "[pytest]\naddopts = -q\n"),
    put("setup.cfg", ""),
  ];
  const run = await runScript({
    files: { ...SUITE, "Cargo.toml": FINDS, "setup.cfg": "[tool:pytest]\naddopts = -q\n", "tox.ini": "[tox]\n" },
    script: { planner: [plan(changes.map(({ path }) => path))], coder: [proposal(...changes)] },
    passes: () => true,
    journal,
  });
  expect(await replay(await exportRun(journal, run.id))).toMatchObject({ status: "succeeded", tree: run.tree });
});
