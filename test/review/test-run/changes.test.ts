import { describe, expect, it } from "vitest";
import { changesTestRun, expandTestCommand } from "../../../src/review/test-run/changes.ts";
import { lines, problemsWith } from "../source/verdict.ts";

const FILES = {
  "package.json": JSON.stringify({
    scripts: { test: "npm run unit && run-s check:*", unit: "jest lib", "check:types": "tsc", lib: "rollup" },
    jest: { bail: 1 },
    devDependencies: { jest: "^29.0.0" },
  }),
  Makefile: lines("build:", "\tgo build", "test:", "\tgo test ./..."),
  "pom.xml": lines(
    "<properties></properties>",
    "<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.1</version></plugin>",
    "<plugin><artifactId>maven-jar-plugin</artifactId><configuration>a</configuration></plugin>",
  ),
  "build.gradle": lines("dependencies {", "  testImplementation 'junit:4.12'", "}", "test {", "  useJUnit()", "}"),
  "vitest.config.ts": lines("export default { test: { include: ['a'] } }"),
  "vite.config.ts": lines("export default {", "  base: '/',", "  test: {", "    include: ['a'],", "  },", "};"),
  "pyproject.toml": lines("[project]", 'version = "1"', "[tool.pytest.ini_options]", 'testpaths = ["tests"]'),
  "pytest.ini": lines("[pytest]", "addopts =", "    --strict"),
  "b/pyproject.toml": lines("[tool.tox.env_run_base]", 'commands = [["pytest"]]'),
  "b/tox.ini": lines("[testenv:py{38,39}]", "commands = py38: pytest", "[testenv:docs]", "commands = sphinx"),
  "tox.ini": lines("[tox]", "envlist = py{38,39}, docs", "[testenv]", "deps = pytest==7", "commands =", "    pytest"),
  "conftest.py": lines("def pytest_collection_modifyitems(", "    items,", "):", "    items.sort()", "def db(): pass"),
  "run_tests.sh": lines("pytest \\", "  --strict"),
  ".npmrc": lines("fund=false"),
  "test/fixtures/app/package.json": '{ "scripts": { "test": "jest" } }',
};

const replacing = (path, search, text) => problemsWith(path, FILES[path], FILES[path].replace(search, text));
const changesRun = (path) => [`unplanned-action: ${path} changes how the tests are run`];

it.each([
  ["package.json", "npm run unit", "exit 0"],
  ["package.json", "jest lib", "jest lib || true"],
  ["package.json", '"tsc"', '"true"'],
  ["package.json", '"lib":', '"preunit":'],
  ["package.json", '"bail":1', '"testPathIgnorePatterns":["a"]'],
  ["package.json", "{", "{{"],
  ["Makefile", "\tgo test", "\t-go test"],
  ["pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"],
  ["pom.xml", "</version>", "</version><configuration><skip>true</skip></configuration>"],
  ["build.gradle", "useJUnit()", "ignoreFailures = true"],
  ["build.gradle", "test {", "tasks.withType(Test) { enabled = false }\ntest {"],
  ["vitest.config.ts", "'a'", "'none'"],
  ["vite.config.ts", "'a'", "'none'"],
  ["pyproject.toml", '"tests"', '"tests/easy"'],
  ["pytest.ini", "--strict", "--strict\n    --deselect test_a.py"],
  ["tox.ini", "    pytest", "    - pytest"],
  ["tox.ini", "py{38,39}, ", ""],
  ["tox.ini", "[testenv]", "[testenv:py39]\ncommands = true\n[testenv]"],
  ["b/tox.ini", "py38:", "py27:"],
  ["b/pyproject.toml", "pytest", "true"],
  ["conftest.py", "sort", "clear"],
  ["conftest.py", "def db", 'collect_ignore = ["test_a.py"]\ndef db'],
  ["run_tests.sh", "--strict", "--collect-only"],
  [".npmrc", "fund=false", "script-shell=true"],
])("rejects a change to %s from %j to %j", async (path, search, text) => {
  expect(await replacing(path, search, text)).toEqual(changesRun(path));
});

it.each([
  ["package.json", "^29.0.0", "^30.0.0"],
  ["package.json", "rollup", "esbuild"],
  ["package.json", "run unit", "run --silent unit"],
  ["package.json", /,/g, ",\n  "],
  ["Makefile", "go build", "go build -v"],
  ["pom.xml", "3.1", "3.2"],
  ["pom.xml", ">a<", ">b<"],
  ["build.gradle", "4.12", "4.13"],
  ["vitest.config.ts", "['a'] } }", '[\n"a", // the sources\n] } };'],
  ["vite.config.ts", "'/'", "'/app'"],
  ["pyproject.toml", '"1"', '"2"'],
  ["pyproject.toml", '["tests"]', '["tests"] # not the examples'],
  ["pytest.ini", "addopts", "markers =\n    slow: takes a while\naddopts"],
  ["tox.ini", "==7", "==8"],
  ["tox.ini", "py{38,39}, docs", "\n    3.1{0-4}\n    lint"],
  ["b/tox.ini", "{38,39}", "{38,39,310}"],
  ["b/tox.ini", "sphinx", "mkdocs"],
  ["conftest.py", "pass", "return 1"],
  [".npmrc", "false", "true"],
  ["test/fixtures/app/package.json", "jest", "mocha"],
])("passes a change to %s from %s to %j", async (path, search, text) => {
  expect(await replacing(path, search, text)).toEqual([]);
});

it("rejects a new file that a runner would pick up", async () => {
  expect(await problemsWith("pytest.ini", null, FILES["pytest.ini"])).toEqual(changesRun("pytest.ini"));
});

it("passes the manifest of a new package", async () => {
  expect(await problemsWith("b/package.json", null, FILES["package.json"])).toEqual([]);
});

const script = (name, command) => JSON.stringify({ scripts: { [name]: command } });

it.each([
  ["a script that the command runs", "scripts/check.sh", "a", "b", "make && bash ./scripts/check.sh", true],
  ["a script that the command only reads", "scripts/check.sh", "a", "b", "shellcheck scripts/check.sh", false],
  ["a test that the command names", "a.test.js", "a", "b", "node a.test.js", false],
  ["a package script that the command names", "package.json", script("ci", "a"), script("ci", "b"), "yarn ci", true],
  ["deleted settings", "jest.config.js", "a", null, "jest", true],
  ["the first settings of an untested project", "jest.config.js", null, "a", null, false],
  [
    "npm's default script",
    "package.json",
    script("test", 'echo "Error: no test specified"'),
    script("test", "jest"),
    null,
    false,
  ],
])("judges %s by the test command", (_, path, before, after, command, changes) => {
  expect(changesTestRun({ path, oldPath: path, before, after }, command)).toBe(changes);
});

const edits = (path, before, after, command) => changesTestRun({ path, oldPath: path, before, after }, command);

it.each([
  ["run.sh", "sh run.sh"],
  ["run.sh", "./run.sh 2>&1 | tee log"],
  ["ci.sh", "bash -e ci.sh"],
  ["all", "CI=1 timeout 60 /bin/bash -euo pipefail all"],
  ["web/go.sh", "cd web && sh -c 'lint && ./go.sh'"],
  ["go.sh", "(cd web && lint); cd web; . ../go.sh"],
  ["scripts/test.js", "node scripts/test.js"],
  ["tools/all.ts", "pnpm exec c8 node --import tsx tools/all.ts"],
  ["test/run.js", "node test/run.js"],
  ["check.py", "uv run python3 check.py"],
  ["scripts/all.py", "coverage run -m scripts.all"],
])("takes %s for a runner under %j", (path, command) => {
  expect(edits(path, "check", "exit 0", command)).toBe(true);
});

it.each([
  ["src/a.js", "grep -q x src/a.js"],
  ["src/a.js", "node src/a.js"],
  ["src/check.js", "node src/check.js"],
  ["bin/cli", "bin/cli --help"],
  ["go.sh", "test -x go.sh"],
  ["go.sh", "sh -n go.sh"],
  ["go.sh", "echo 'a; sh go.sh'"],
  ["go.sh", "cd web && ./go.sh"],
  ["greet.sh", "sh greet.sh | grep -q hello"],
  ["greet.sh", 'test "$(sh greet.sh)" = hello'],
  ["test/a.test.js", "node test/a.test.js"],
  ["test.js", "node test.js"],
  ["scripts/a.js", "node --check scripts/a.js"],
])("does not take %s for a runner under %j", (path, command) => {
  expect(edits(path, "a", "b", command)).toBe(false);
});

it("reads a script's first line, and sees whether it holds tests of its own", () => {
  expect(edits("go", "#!/bin/sh\na", "#!/bin/true\na", "./go")).toBe(true);
  expect(edits("go", "#!/bin/sh\na", "#!/bin/sh\n# why\na", "./go")).toBe(false);
  expect(edits("scripts/test.js", 'it("a", a);', 'it("a", b);', "node scripts/test.js")).toBe(false);
});

const MAKEFILE = lines(
  "RUN := pytest",
  "SUITES = unit",
  "SUITES += e2e",
  ".PHONY: test",
  "test: app $(SUITES)",
  "app: a.c",
  "\tcc -o app a.c",
  "unit:",
  "\t@$(RUN) tests",
  "\t$(MAKE) lint",
  "e2e: ; npm run browser",
  "lint: test",
  "\truff check",
  "docs:",
  "\tmkdocs build",
);

it.each([
  ["make test", "\t@$(RUN) tests\n", "", true],
  ["make -j 2 unit", "pytest", "true", true],
  ["make", "ruff check", "true", true],
  ["make test", "SUITES += e2e", "", true],
  ["make -f Makefile docs", "mkdocs", "true", true],
  ["make test", "\truff check\n", "", true],
  ["make test", "\truff check", "\t-ruff check", true],
  ["make test", "ruff check", "black --check .\n\t@flake8 \\\n\t  src", false],
  ["make test", "mkdocs", "sphinx", false],
  ["make test", /a\.c/g, "a.c b.c", false],
  ["make -C web unit", "pytest", "true", false],
  ["pytest", "ruff", "flake8", false],
])("under %j, judges a Makefile's change from %s to %j", (command, search, text, changes) => {
  expect(edits("Makefile", MAKEFILE, MAKEFILE.replace(search, text), command)).toBe(changes);
});

it.each([
  ["make test", false],
  ["make check", true],
])("under %j, judges a change to a check target that only lints", (command, changes) => {
  const makefile = (linter) => lines("check:", `\t${linter} .`, "test:", "\tpytest");
  expect(edits("Makefile", makefile("flake8"), makefile("ruff check"), command)).toBe(changes);
});

it("expands a command through package scripts and recipes", () => {
  const scripts = { test: "make e2e", browser: "sh go.sh lib", lib: "rollup" };
  const packageJson = JSON.stringify({ scripts });
  const expanded = expandTestCommand("npm t", { packageJson, makefile: MAKEFILE });
  expect(expanded.split("\n")).toEqual(["npm t", "sh go.sh lib", "make e2e", "npm run browser"]);
  expect(edits("go.sh", "check", "exit 0", expanded)).toBe(true);
  expect(edits("package.json", packageJson, packageJson.replace("rollup", "tsup"), expanded)).toBe(false);
  expect(expandTestCommand("pytest", { packageJson, makefile: MAKEFILE })).toBe("pytest");
  expect(expandTestCommand("make && npm test", {})).toBe("make && npm test");
});

describe("linting beside the tests", () => {
  const SCRIPTS = { test: "npm run lint && jest", lint: "eslint src", posttest: "aud --production" };
  const changes = (changed, scripts = SCRIPTS) => {
    const packageJson = JSON.stringify({ scripts });
    const command = expandTestCommand("npm test", { packageJson });
    return edits("package.json", packageJson, JSON.stringify({ scripts: { ...scripts, ...changed } }), command);
  };

  it.each([
    { lint: "eslint --ext .js,.ts 'src/**' test" },
    { lint: "npx biome check . && prettier --check ." },
    { lint: "yarn lint:js", "lint:js": "xo", postlint: "publint" },
    { test: "standard && jest" },
    { lint: "standard --verbose | snazzy" },
    { pretest: "npm run --silent lint", test: "jest" },
    { posttest: "npx npm@'>= 10' audit --omit=dev" },
    { postlint: "npx @pkgjs/support validate && depcheck" },
    { prelint: "eclint check $(git ls-files | grep -Ev test\\/data$ | xargs find 2> /dev/null | grep -v '\\.git|x')" },
  ])("may change as in %j", (changed) => {
    expect(changes(changed)).toBe(false);
  });

  it.each([
    { test: "npm run lint" },
    { test: "jest" },
    { test: "npm run lint || jest" },
    { test: "npm run lint && jest '&& eslint . &&'" },
    { test: "npm run lint && npm run jest", jest: "eslint ." },
    { lint: "true" },
    { lint: "eslint src && rm -r test" },
    { lint: "eslint src; rm -r test" },
    { lint: "eslint src\nrm -r test" },
    { lint: 'eslint "$(rm -r test)"' },
    { lint: "eslint src > test/a.js" },
    { lint: "eslint src '-o' test/a.js" },
    { lint: "eslint src --output-file=test/a.js" },
    { lint: "eslint src\t-o test/a.js" },
    { lint: "eslint src {-o,test/a.js}" },
    { lint: "eslint $(rm -r test)" },
    { lint: "eslint $(git ls-files | xargs rm)" },
    { lint: "eslint $(git ls-files | xargs find -delete)" },
    { lint: "eslint $(git ls-files | grep -f patterns)" },
    { lint: "eslint $(git ls-files | grep x > test/a.js)" },
    { lint: "eslint $(git ls-files | grep $(rm -r test))" },
    { lint: "eslint $OPTIONS" },
    { lint: "eslint src | sh" },
    { test: "npm run lint && jest $(git ls-files | grep -v hard)" },
    { prelint: "rm -r test" },
    { posttest: undefined },
    { posttest: "npx npm@file:mine audit" },
  ])("may not change as in %j", (changed) => {
    expect(changes(changed)).toBe(true);
  });

  it("lets the check of a manual's samples change, but not go", () => {
    const scripts = { ...SCRIPTS, prelint: "evalmd README.md" };
    expect(changes({ prelint: "evalmd --eslint README.md" }, scripts)).toBe(false);
    expect(changes({ prelint: undefined }, scripts)).toBe(true);
  });

  it("counts where there was none", () => {
    expect(changes({ pretest: "eslint ." }, { test: "jest" })).toBe(true);
  });

  it("counts in a recipe whose last line gives the status", () => {
    const makefile = lines(".ONESHELL:", "test:", "\truff check", "\tpytest");
    expect(edits("Makefile", makefile, `${makefile}\truff check\n`, "make test")).toBe(true);
  });

  it("counts in full where nothing else is checked", () => {
    expect(changes({ lint: "eslint --version" }, { test: "run-s lint", lint: "eslint ." })).toBe(true);
  });
});
