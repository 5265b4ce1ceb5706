import { describe, expect, it } from "vitest";
import { detectPackageCommands, detectTestCommand } from "../../src/workspace/toolchains/detect.ts";
import { projectAt } from "../../src/workspace/toolchains/project.ts";
import { tempFolder, writeFiles } from "../support/files.ts";

const manifest = (test, rest) => ({ "package.json": JSON.stringify({ scripts: { build: "}", test }, ...rest }) });

const MEMBER = { "libs/a/package.json": manifest("x")["package.json"] };
const IN_EACH = "npm test --workspaces --if-present";

describe("the test command", () => {
  it.each([
    ["a test script", manifest("vitest"), "npm test"],
    ["a pnpm lockfile", { ...manifest("x"), "pnpm-lock.yaml": "" }, "pnpm test"],
    ["a yarn lockfile", { ...manifest("x"), "yarn.lock": "" }, "yarn test"],
    ["a bun lockfile", { ...manifest("x"), "bun.lockb": "" }, "bun run test"],
    ["a declared package manager", { ...manifest("x", { packageManager: "pnpm@9" }), "yarn.lock": "" }, "pnpm test"],
    ["a byte order mark", { "package.json": '\ufeff{"scripts":{"test":"x"}}' }, "npm test"],
    ["a broken manifest with a test script", { "package.json": '{"scripts":{"test":"x",}}' }, "npm test"],
    ["the script that npm init writes", manifest('echo "Error: no test specified" && exit 1'), null],
    ["a blank script", manifest(" "), null],
    ["a test script that is not the project's", { "package.json": '{"x":{"scripts":{"test":"x"}}}' }, null],
    ["a manifest that is null", { "package.json": "null" }, null],
    ["Cargo, beside a manifest without tests", { ...manifest(undefined), "Cargo.toml": "" }, "cargo test"],
    ["a tested package of a workspace", { ...manifest(undefined, { workspaces: ["./libs/*"] }), ...MEMBER }, IN_EACH],
    ["one that is named", { ...manifest(undefined, { workspaces: { packages: ["libs/a"] } }), ...MEMBER }, IN_EACH],
    ["one of pnpm's", { "pnpm-workspace.yaml": "packages:\r\n  - 'libs/**'\r\n", ...MEMBER }, "pnpm -r test"],
    ["a workspace without that package", { ...manifest(undefined, { workspaces: ["apps/*"] }), ...MEMBER }, null],
    ["Go", { "go.mod": "" }, "go test ./..."],
    ["Maven", { "pom.xml": "" }, "mvn -B test"],
    ["Maven's wrapper", { "pom.xml": "", mvnw: "" }, "./mvnw -B test"],
    ["Gradle's wrapper", { gradlew: "" }, "./gradlew test"],
    ["pytest settings", { "pyproject.toml": "[tool.pytest.ini_options]\n" }, "python3 -m pytest"],
    ["Python tests", { "tests/test_a.py": "" }, "python3 -m pytest"],
    ["Python without tests", { "pyproject.toml": "[project]\n" }, null],
    ["a make target", { Makefile: "all:\ntest: all\n" }, "make test"],
    ["a make variable", { Makefile: "test := 1\ntest ::= 2\n" }, null],
    ["files and folders with each other's names", { test: "", "package.json/x": "", "Makefile/x": "" }, null],
    ["nothing", {}, null],
  ])("follows from %s", (_name, files, expected) => {
    const dir = tempFolder();
    writeFiles(dir, files);
    expect(detectTestCommand(projectAt(dir))).toBe(expected);
  });

  it("uses the project's virtual environment where it is", () => {
    const dir = tempFolder();
    writeFiles(dir, { "it's/conftest.py": "", "it's/.venv/bin/python": "" });
    expect(detectTestCommand(projectAt(`${dir}/it's`))).toBe(`'${dir}/it'\\''s/.venv/bin/python' -m pytest`);
  });
});

const TESTED = { "package.json": JSON.stringify({ scripts: { test: "x" } }) };

it.each([
  [TESTED, undefined, undefined],
  [{ ...TESTED, "package-lock.json": "" }, "npm ci", "npm install --package-lock-only"],
  [
    { ...TESTED, "pnpm-lock.yaml": "", "Cargo.lock": "" },
    "pnpm install --frozen-lockfile",
    "pnpm install --lockfile-only",
  ],
  [{ ...TESTED, "yarn.lock": "# yarn lockfile v1" }, "yarn install --frozen-lockfile", "yarn install --ignore-scripts"],
  [
    { ...TESTED, "yarn.lock": "\r\n__metadata:\r\n" },
    "yarn install --immutable",
    "yarn install --mode update-lockfile",
  ],
  [
    { "package.json": "{}", "package-lock.json": "", "Cargo.lock": "" },
    "cargo fetch --locked",
    "cargo update --workspace",
  ],
  [{ "go.mod": "" }, "go mod download", "go mod tidy"],
  [{ "Cargo.toml": "" }, "cargo fetch", undefined],
  [{ "package.json": '{"devDependencies":{"tape":"5"}}' }, "npm install --no-package-lock", undefined],
  [{ "uv.lock": "" }, "uv sync --locked --all-packages", "uv lock"],
  [{ "poetry.lock": "" }, "poetry install", "poetry lock"],
])("%j is set up with %s, and locked with %s", (files, setup, lock) => {
  const root = tempFolder();
  writeFiles(root, files);
  expect(detectPackageCommands(projectAt(root))).toEqual({ setup, lock: lock && expect.stringContaining(lock) });
});
