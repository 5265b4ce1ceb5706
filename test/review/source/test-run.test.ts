import { expect, it } from "vitest";
import { changesTestRun } from "../../../src/review/source/test-run.ts";
import { lines, problemsWith } from "./verdict.ts";

const FILES = {
  "package.json": JSON.stringify({
    scripts: { test: "npm run unit && run-s check:*", unit: "jest lib", "check:types": "tsc", lib: "rollup" },
    jest: { bail: 1 },
    devDependencies: { jest: "^29.0.0" },
  }),
  Makefile: lines("build:", "\tgo build", "test:", "\tgo test ./..."),
  "Cargo.toml": lines("[lib]", 'name = "a"', "[[bench]]", 'name = "b"'),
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
  "tox.ini": lines("[testenv]", "deps = pytest==7", "commands =", "    pytest"),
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
  ["Cargo.toml", "[lib]", "[lib]\ntest = false"],
  ["pom.xml", "<properties>", "<properties><skipTests>true</skipTests>"],
  ["pom.xml", "</version>", "</version><configuration><skip>true</skip></configuration>"],
  ["build.gradle", "useJUnit()", "ignoreFailures = true"],
  ["build.gradle", "test {", "tasks.withType(Test) { enabled = false }\ntest {"],
  ["vitest.config.ts", "'a'", "'none'"],
  ["vite.config.ts", "'a'", "'none'"],
  ["pyproject.toml", '"tests"', '"tests/easy"'],
  ["pytest.ini", "--strict", "--strict\n    --deselect test_a.py"],
  ["tox.ini", "    pytest", "    - pytest"],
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
  ["package.json", /,/g, ",\n  "],
  ["Makefile", "go build", "go build -v"],
  ["Cargo.toml", "[[bench]]", "[[bench]]\nharness = false"],
  ["pom.xml", "3.1", "3.2"],
  ["pom.xml", ">a<", ">b<"],
  ["build.gradle", "4.12", "4.13"],
  ["vitest.config.ts", "['a'] } }", '[\n"a", // the sources\n] } };'],
  ["vite.config.ts", "'/'", "'/app'"],
  ["pyproject.toml", '"1"', '"2"'],
  ["pytest.ini", "addopts", "markers =\n    slow: takes a while\naddopts"],
  ["tox.ini", "==7", "==8"],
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
