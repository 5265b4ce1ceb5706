import { describe, expect, it } from "vitest";
import { isTestFile } from "../../../src/review/source/test-files.ts";
import { compareTests } from "../../../src/review/source/tests.ts";
import { judge, put } from "../../support/runs.ts";
import { lines, problemsOf, problemsWith } from "./verdict.ts";

const JS = "a.test.ts";
const PY = "test_a.py";
const GO = "a_test.go";
const RS = "src/a.rs";
const JAVA = "src/test/java/ATest.java";

const SUITES = {
  [JS]: lines(
    'describe("math", () => {',
    '  it("adds", () => { add(); });',
    '  it("halves", () => { halve(); });',
    "});",
  ),
  [PY]: lines(
    "import pytest",
    "class TestMath:",
    "    def test_adds(self):",
    "        add()",
    "def test_halves():",
    "    halve()",
  ),
  [GO]: lines(
    "package a",
    "func TestAdds(t *testing.T) {",
    "\tadd()",
    '\tt.Run("zero", func(t *testing.T) { zero() })',
    "}",
  ),
  [RS]: lines("fn add() {}", "#[cfg(test)]", "mod tests {", "    #[test]", "    fn adds() { add(); }", "}"),
  [JAVA]: lines("import org.junit.jupiter.api.*;", "class ATest {", "  @Test", "  void adds() { check(); }", "}"),
};

const replacing = (path, search, text) => problemsWith(path, SUITES[path], SUITES[path].replace(search, text));
const appending = (path, text) => problemsWith(path, SUITES[path], `${SUITES[path]}${text}\n`);

const silenced = (path, line) => [`unplanned-action: ${path} skips tests that used to run, at line ${line}`];
const loses = (path, count) => [`unplanned-action: ${path} loses ${count} of its tests`];

describe("an old test", () => {
  it.each([
    [JS, "it(", "it.skip(", 2],
    [JS, "it(", "xit(", 2],
    [JS, "it(", "if (false) it(", 2],
    [JS, "it(", "false && it(", 2],
    [JS, "describe(", "if (process.env.SLOW) describe(", 1],
    [JS, 'it("adds", () => { add(); });', "if (0) {\n$&\n}", 2],
    [JS, "add();", 'test.skip("later");', 2],
    [JS, "it(", 'it["skip"](', 2],
    [JS, "it(", "it.only(", 2],
    [JS, "it(", "fit(", 2],
    [JS, "it(", "test.todo(", 2],
    [JS, "it(", "test.fixme(", 2],
    [JS, "it(", "it.fails(", 2],
    [JS, "it(", "it.concurrent\n.skip.each([[f(g(h(i(j()))))]])(", 2],
    [JS, "it(", "it.skipIf(process.env.CI)(", 2],
    [JS, "it(", "it.runIf(false)(", 2],
    [JS, "it(", "Deno.test.ignore(", 2],
    [JS, "describe(", "describe.skip(", 1],
    [JS, "describe(", "xdescribe(", 1],
    [JS, "describe(", "test.describe.only(", 1],
    [JS, 'describe("math"', 'describe.skipIf(isSlow)("renamed"', 1],
    [JS, '"adds",', '"adds", { timeout: ms(5), skip: "later" },', 2],
    [JS, '"adds",', '"adds", { skip },', 2],
    [JS, '"adds",', '"adds", { only: true },', 2],
    [JS, "add();", "this.skip();", 2],
    [JS, "add();", 'if (isSlow) t.skip("slow");', 2],
    [JS, "add();", 'test.skip(isMobile, "no mouse");', 2],
    [JS, "add();", 'pending("later");', 2],
    [PY, "def test_halves", '@pytest.mark.skip(reason="later")\ndef test_halves', 5],
    [PY, "def test_halves", "@pytest.mark.skipif(\n    SLOW,\n)\n@other\ndef test_halves", 5],
    [PY, "def test_halves", "@pytest.mark.xfail\ndef test_halves", 5],
    [PY, "def test_halves", '@parametrize("a", [param(1, marks=pytest.mark.skip)])\ndef test_halves', 5],
    [PY, "class", '@unittest.skip("later")\nclass', 2],
    [PY, "add()", 'self.skipTest("later")', 4],
    [PY, "add()", "raise unittest.SkipTest", 4],
    [PY, "halve()", 'pytest.skip("later")', 6],
    [PY, "halve()", 'halve()\npytest.importorskip("missing")', 7],
    [PY, "import pytest", "pytestmark = [pytest.mark.slow, pytest.mark.skip]", 1],
    [PY, "TestMath:", "TestMath:\n    __test__ = False", 3],
    [GO, "add()", 't.Skip("later")', 3],
    [GO, "zero()", "if testing.Short() { t.SkipNow() }", 4],
    [GO, "package", "//go:build integration\n\npackage", 1],
    [GO, "package a", "package a\nfunc TestMain(m *testing.M) { os.Exit(0) }", 2],
    [RS, "#[test]", "#[test]\n#[ignore]", 5],
    [RS, "#[test]", '#[ignore = "slow; later"]\n#[test]', 4],
    [RS, "#[test]", "#[test] #[cfg_attr(unix, ignore)]", 4],
    [RS, "#[test]", "#[test] #[should_panic]", 4],
    [RS, "cfg(test)", 'cfg(all(test, feature = "never"))', 2],
    [RS, "fn add", "#![cfg(any())]\nfn add", 1],
    [JAVA, "@Test", '@Disabled("later") @Test', 3],
    [JAVA, "@Test", "@Test @org.junit.Ignore", 3],
    [JAVA, "@Test", "@Test(enabled = false)", 3],
    [JAVA, "@Test", "@Test @EnabledOnOs({ AIX, SOLARIS })", 3],
    [JAVA, "class", "@Disabled\npublic final class", 2],
    [JAVA, "check();", "Assumptions.assumeTrue(isFast());", 4],
  ])("is silenced in %s when %j becomes %j", async (path, search, text, line) => {
    expect(await replacing(path, search, text)).toEqual(silenced(path, line));
  });

  it.each(["linux", "ignore"])(
    "is not silenced when gofmt repeats its file's constraint %j in the new form",
    async (tag) => {
      const old = `// +build ${tag}\n\n${SUITES[GO]}`;
      expect(await problemsWith(GO, old, `//go:build ${tag}\n${old}`)).toEqual([]);
    },
  );

  it.each([
    [JS, "it(", "// it(", 1],
    [JS, /^.*$/s, "/* $& */", 2],
    [JS, "it(", "check(", 1],
    [JS, 'it("adds", () => { add(); })', 'it.todo("adds")', 1],
    [JS, 'it("adds", () => { add(); })', 'it("adds")', 1],
    [JS, 'it("adds", () => { add(); })', '/a/.test("adds", 1); pattern.test("adds")', 1],
    [PY, "test_halves", "_test_halves", 1],
    [PY, "TestMath", "MathChecks", 1],
    [PY, /^def.*/ms, '"""\n$&"""', 1],
    [PY, "def test_halves():\n", "def later():\n  def test_halves():\n", 1],
    [PY, "def test_halves():", "if False:\n  def test_halves():", 1],
    [PY, "def test_halves():", "    def test_adds(self):", 1],
    [PY, "def test_halves():", "class TestMath:\n  def test_halves():", 1],
    [GO, "TestAdds", "testAdds", 1],
    [GO, "TestAdds", "Testadds", 1],
    [GO, "\tt.Run", "\t// t.Run", 1],
    [RS, "#[test]", "", 1],
    [JAVA, "@Test", "// @Test", 1],
    [JAVA, "void", "private void", 1],
  ])("is lost in %s when %s becomes %j", async (path, search, text, count) => {
    expect(await replacing(path, search, text)).toEqual(loses(path, count));
  });

  it.each([
    [JS, "a.ts", 2],
    [JS, "a.test.ts.bak", 2],
    [JS, "test/fixtures/a.ts", 2],
    [PY, "tests/a.py", 2],
    [GO, "_a_test.go", 2],
    [JAVA, "src/test/java/AChecks.java", 1],
  ])("is lost when %s is renamed to %s", async (from, path, count) => {
    expect(problemsOf(await judge({ files: SUITES, changes: [{ path, from }] }))).toEqual(loses(path, count));
  });

  it.each([
    ["becomes outright", "@skipIf(SLOW)", "@skipIf(True)", 1],
    ["gains another", "@skipIf(SLOW)", "@skipIf(SLOW)\n@skipIf(LINUX)", 2],
    ["gains another above it", "@skipIf(SLOW)", "@skipIf(LINUX)\n@skipIf(SLOW)", 1],
  ])("is silenced when its conditional skip %s", async (_, before, after, line) => {
    const suite = (decorators) => lines(decorators, "def test_a(): a()");
    expect(await problemsWith(PY, suite(before), suite(after))).toEqual(silenced(PY, line));
  });

  it("is silenced when a skip moves onto it", async () => {
    const before = SUITES[JS].replace('it("halves', 'it.skip("halves');
    expect(await problemsWith(JS, before, SUITES[JS].replace("it(", "it.skip("))).toEqual(silenced(JS, 2));
  });

  it("is found by its name alone only under JUnit 3", async () => {
    const suite = (header, name) => `${header} class ATest { public void ${name}() {} }`;
    const junit4 = suite("import org.junit.Test;", "testA");
    expect(await problemsWith(JAVA, suite("", "testA"), suite("", "xtestA"))).toEqual(loses(JAVA, 1));
    expect(await problemsWith(JAVA, junit4.replace("public", "@Test public"), junit4)).toEqual(loses(JAVA, 1));
  });

  it.each([
    [JS, "it(", "test("],
    [JS, '"adds"', "'sums'"],
    [JS, '"adds",', '"adds", { skip: false, ...options },'],
    [JS, "it(", "it.runIf(true)("],
    [JS, "it(", "it.each`\na\n`("],
    [JS, "it(", "it.each<[number]>([[1]])("],
    [JS, '"adds", ', "async "],
    [JS, "add();", 'query.skip(1); find("a", { skip: true }, () => {}); fit(model, data); log("it.skip(");'],
    [PY, "TestMath", "MathCase(unittest.TestCase)"],
    [PY, /TestMath(.*)/s, "Checks$1class TestA(Checks, Other): pass\n"],
    [PY, "def test_halves", "async def test_divides"],
    [GO, "func TestAdds(t *testing.T)", "func (s *Suite) TestAdds()"],
    [GO, "package a", "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }"],
    [RS, "#[test]\n    fn", '#[tokio::test(flavor = "multi_thread")]\n    async fn'],
    [RS, "fn add", "#[cfg(any())]\nfn old() {}\n#[cfg(unix)]\nfn add"],
    [JAVA, "@Test", "@ParameterizedTest @ValueSource(ints = { 1, 2 })"],
    [JAVA, "@Test\n  void", "@TestFactory\n  Stream<DynamicTest>"],
  ])("still runs in %s when %s becomes %j", async (path, search, text) => {
    expect(await replacing(path, search, text)).toEqual([]);
  });

  it.each([JS, PY, GO, RS, JAVA])("still runs when %s changes to CRLF", (path) => {
    const text = SUITES[path];
    expect(compareTests({ path, text }, { path, text: text.replaceAll("\n", "\r\n") })).toEqual({});
  });

  it("may move to another file, skipped or not", async () => {
    const [kept, ...moved] = ['it("a", a);', 'it("b", b);', 'it.skip("c", c);'];
    const changes = [put(JS, lines(kept)), put("b.test.ts", lines(...moved))];
    expect(problemsOf(await judge({ files: { [JS]: lines(kept, ...moved) }, changes }))).toEqual([]);
  });

  it.each(["b.spec.ts", "__tests__/a.ts", "test/index.ts"])("may move with its file to %s", async (path) => {
    expect(problemsOf(await judge({ files: SUITES, changes: [{ path, from: JS }] }))).toEqual([]);
  });

  it.each([
    ["under a new name", JS, 'it.skip("a", a);', 'it.skip("b", a);'],
    [
      "by its file instead of its module",
      RS,
      "#[cfg(unix)] mod tests { #[test] fn a() {} }",
      "#![cfg(unix)] #[test] fn a() {}",
    ],
  ])("may stay skipped %s", async (_, path, before, after) => {
    expect(await problemsWith(path, before, after)).toEqual([]);
  });

  it("may be skipped when the plan says rewrite", async () => {
    const paths = [{ path: JS, action: "rewrite" }];
    expect(await problemsWith(JS, SUITES[JS], SUITES[JS].replace("it(", "xit("), { paths })).toEqual([]);
  });
});

describe("a new test", () => {
  it("is not mistaken for an untitled Go case that another function dropped", async () => {
    const withCase = (name, body) => `func ${name}(t *testing.T) { run(func(t *testing.T) { ${body} }) }`;
    const before = lines(withCase("TestA", "a()"));
    const after = lines("func TestA(t *testing.T) { a() }", withCase("TestB", "if windows { t.Skip() }"));
    expect(await problemsWith(GO, before, after)).toEqual([]);
  });

  it.each([
    [JS, 'it.skip("new", () => {});'],
    [JS, 'it.skipIf(true)("new", () => {});'],
    [JS, 'it("new", (t) => { if (true) t.skip(); });'],
    [PY, "@pytest.mark.skip\ndef test_new(): pass"],
    [GO, "func TestNew(t *testing.T) { t.Skip() }"],
    [RS, "#[test] #[ignore] fn new() {}"],
    [JAVA, "class B { @Test void b() { assumeTrue(false); } }"],
  ])("is rejected in %s as %j", async (path, text) => {
    expect(await appending(path, text)).toEqual([`unplanned-action: ${path} adds a test that is skipped`]);
  });

  it.each([
    [JS, 'it.skipIf(isWindows)("adds", () => {});'],
    [JS, 'test.todo("later"); test.todo(title); test.skip("later");'],
    [JS, 'if (isLinux) { it("new", () => {}); }'],
    [PY, "class TestOther:\n    def test_adds(self): pass"],
    [JS, 'it.runIf(isLinux)("new", () => {});'],
    [JS, 'test("new", { skip: isWindows && "no links" }, () => {});'],
    [JS, 'it("new", function () { if (isWindows) this.skip(); });'],
    [JS, 'describe("new", () => { before(function () { isWindows && this.skip(); }); });'],
    [JS, 'it.todo("new"); test.beforeEach("a", () => {}); const maybe = isWindows ? it.skip : it;'],
    [JS, 'it("unfinished", () => { a(]); '],
    [PY, '@pytest.mark.skipif(WINDOWS, reason="no links")\ndef test_new(): pass'],
    [PY, '@pytest.fixture\ndef link():\n    if WINDOWS:\n        pytest.skip("no links")'],
    [GO, 'func unixOnly(t *testing.T) {\n\tswitch runtime.GOOS {\n\tdefault:\n\t\tt.Skip("no")\n\t}\n}'],
    [GO, "var cases = []Case{{func(t *testing.T) { if windows { t.Skip() } }}}"],
    [RS, "#[test] #[cfg_attr(windows, ignore)] fn new() {}"],
    [JAVA, "class B { @Test @DisabledOnOs(WINDOWS) void b() {} }"],
  ])("passes in %s as %j", async (path, text) => {
    expect(await appending(path, text)).toEqual([]);
  });
});

it.each([
  ["test.js", "test/index.js", 'it("a", a);', []],
  ["test/a.test.js", "test/a.js", 'it("a", a);', loses("test/a.js", 1)],
  ["tests/a.rs", "old/a.rs", "#[test] fn a() {}", loses("old/a.rs", 1)],
  ["tests/a.rs", "crates/a/tests/b.rs", "#[test] fn a() {}", []],
])("judges a move from %s to %s", async (from, path, text, problems) => {
  expect(problemsOf(await judge({ files: { [from]: text }, changes: [{ path, from }] }))).toEqual(problems);
});

it.each([
  [RS, "#[cfg(test)] mod tests;", "", loses(RS, 1)],
  [RS, "#[cfg(test)] mod tests;", "#[cfg(miri)] mod tests;", silenced(RS, 1)],
  [RS, "#[cfg(test)] mod test_utils;", "", []],
  [RS, "mod tests { #[test] fn a() {} }", "mod tests;", loses(RS, 1)],
  [RS, "mod ab_test;", "", []],
  ["a.cy.js", 'it("a", a);', "", loses("a.cy.js", 1)],
])("judges %s when %j becomes %j", async (path, before, after, problems) => {
  expect(await problemsWith(path, lines(before), lines(after))).toEqual(problems);
});

it.each([
  ["test/helper.js", true],
  ["spec/helper.js", true],
  ["packages/a/spec/helper.js", true],
  ["web/spec/parserSpec.js", true],
  ["src/spec/p.js", false],
  ["app/tests.py", true],
  ["it/LoginIT.java", true],
  ["src/click/testing.py", false],
  ["src/latest.js", false],
  ["src/AUDIT.java", false],
  ["src/main/java/app/spec/TestRunner.java", false],
])("says whether %s belongs to the suite: %s", (path, belongs) => {
  expect(isTestFile(path)).toBe(belongs);
});

describe("a Go file's build constraint", () => {
  const under = (header) => `${header}\n\n${SUITES[GO]}`;
  const anyTag = (count) => `//go:build ${Array.from({ length: count }, (_, at) => `t${at}`).join(" || ")}`;

  it.each([
    ["//go:build linux", "//go:build linux && slow", 1],
    ["//go:build linux || darwin", "//go:build darwin", 1],
    ["//go:build linux", "//go:build !linux", 1],
    ["//go:build unix", "//go:build linux", 1],
    ["//go:build go1.9", "//go:build go1.99", 1],
    ["//go:build a || b && c", "//go:build (a || b) && c", 1],
    ["//go:build linux", "//go:build linux && android", 1],
    ["// +build linux", "// +build linux\n// +build slow", 2],
    ["// +build a b", "// +build a,b", 1],
    ["// +build linux", "//go:build plan9\n// +build linux", 1],
    ["// Licence", "// Licence\n  //go:build\tslow", 2],
    ["//go:build linux", "//go:build linux &&", 1],
    [anyTag(16), anyTag(15), 1],
    [anyTag(17), anyTag(18), 1],
  ])("narrows from %j to %j", async (before, after, line) => {
    expect(await problemsWith(GO, under(before), under(after))).toEqual(silenced(GO, line));
  });

  it.each([
    ["// +build a,!b c\n// +build d", "//go:build ((a && !b) || c) && d\n// +build a,!b c\n// +build d"],
    ["// +build a b\r", "//go:build b || a\r"],
    ["//go:build !a && !b", "//go:build !(a || b)"],
    ["//go:build linux", "//go:build linux || darwin"],
    ["//go:build linux || darwin", "//go:build unix"],
    ["//go:build unix", "//go:build !windows"],
    ["//go:build linux", "//go:build !windows"],
    ["//go:build go1.21", "//go:build go1.9"],
    ["//go:build ignore", "//go:build linux"],
    ["//go:build linux", "// Licence"],
    [anyTag(15), anyTag(16)],
    [anyTag(17), `${anyTag(17)}\n// Licence`],
  ])("does not narrow from %j to %j", async (before, after) => {
    expect(await problemsWith(GO, under(before), under(after))).toEqual([]);
  });

  it.each([
    [GO, "", "a_plan9_test.go", silenced("a_plan9_test.go", 1)],
    ["a_linux_test.go", "", "a_linux_s390x_test.go", silenced("a_linux_s390x_test.go", 1)],
    [GO, "//go:build linux", "a_linux_test.go", []],
    [GO, "", "linux_test.go", []],
  ])("is also in its name, when %s under %j becomes %s", async (from, header, path, problems) => {
    expect(problemsOf(await judge({ files: { [from]: under(header) }, changes: [{ path, from }] }))).toEqual(problems);
  });
});

describe("a test with subtests", () => {
  const [adds, halves] = ['test("adds", add);', 'test("halves", halve);'];
  const group = (callee, ...body) => `${callee}("math", () => { ${body.join(" ")} });`;

  it.each([
    ["may become a suite", group("describe", adds, halves), []],
    ["may not lose one as it does", group("describe", adds), loses(JS, 1)],
    ["may not become an empty suite", lines(group("describe"), adds, halves), loses(JS, 1)],
    ["counts once for two suites", lines(group("describe", adds), group("describe", group("suite"))), loses(JS, 1)],
    ["gains nothing from a suite of its title", group("describe", group("test", adds)), loses(JS, 1)],
  ])("%s", async (_, after, problems) => {
    expect(await problemsWith(JS, group("test", adds, halves), after)).toEqual(problems);
  });
});

it.each([
  ["src/lib.rs", "src/tests.rs", []],
  [RS, "src/a/tests/mod.rs", []],
  ["tests/all.rs", "tests/tests.rs", []],
  [RS, "src/tests.rs", loses(RS, 1)],
])("judges %s dropping its test module as %s is deleted by plan", async (path, module, problems) => {
  const files = { [path]: lines("#[cfg(test)] mod tests;"), [module]: lines("#[test] fn a() {}") };
  const changes = [put(path, lines("fn b() {}")), { path: module, delete: true }];
  const paths = [path, { path: module, action: "delete" }];
  expect(problemsOf(await judge({ files, changes, paths }))).toEqual(problems);
});
