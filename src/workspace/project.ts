import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const isConfigName = (name: string) => /^planbound\.ya?ml$/i.test(name);

export const readConfigs = (root: string) =>
  new Map(
    readdirSync(root)
      .filter(isConfigName)
      .map((name) => [name, readFileSync(join(root, name))]),
  );

const shellQuote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** The command that a project's files say its tests are run with, or null. */
export function detectTestCommand(root: string): string | null {
  const has = (...names: string[]) => names.some((name) => existsSync(join(root, name)));
  const says = (name: string, pattern: RegExp) => has(name) && pattern.test(readFileSync(join(root, name), "utf8"));
  const holds = (folder: string, pattern: RegExp) =>
    has(`${folder}/.`) && readdirSync(join(root, folder)).some((name) => pattern.test(name));

  if (
    says(
      "package.json",
      /"scripts"\s*:\s*\{(?:\s*"(?:\\.|[^"\\])*"\s*[:,])*?\s*"test"\s*:\s*"(?!"|echo \\"Error: no test)/,
    )
  ) {
    if (has("pnpm-lock.yaml")) return "pnpm test";
    if (has("yarn.lock")) return "yarn test";
    return has("bun.lock", "bun.lockb") ? "bun run test" : "npm test";
  }
  if (has("Cargo.toml")) return "cargo test";
  if (has("go.mod")) return "go test ./...";
  if (has("pom.xml")) return has("mvnw") ? "./mvnw -B test" : "mvn -B test";
  if (has("gradlew")) return "./gradlew test";
  if (
    has("pytest.ini", "conftest.py") ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some((name) => says(name, /^\[(?:tool[.:])?pytest/m)) ||
    [".", "test", "tests"].some((folder) => holds(folder, /^test_.*\.py$|_test\.py$/))
  ) {
    // A virtual environment cannot be copied, since it holds its own absolute path.
    const python = [".venv/bin/python", "venv/bin/python"].find((path) => has(path));
    return `${python ? shellQuote(join(root, python)) : "python3"} -m pytest`;
  }
  return says("Makefile", /^test\s*:/m) ? "make test" : null;
}
