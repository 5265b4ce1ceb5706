import { constants, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../process/paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { isEnvironmentFile } from "../review/fence.ts";
import { leadsToFolder } from "./files.ts";

// What a project's own files say about how to work on it.

export const isConfigName = (name: string) => /^planbound\.ya?ml$/i.test(name);

export function readConfigs(root: string): Map<string, Uint8Array> {
  const read = (name: string) => {
    try {
      return readFileSync(join(root, name));
    } catch (error) {
      throw new Refusal(`Cannot read ${name} (${messageOf(error)}). Mend it, or remove it.`);
    }
  };
  const names = readdirSync(root).filter(isConfigName);
  return new Map(names.map((name) => [name, read(name)]));
}

/** Null if there is no such file. */
export const readProjectFile = (root: string, path: string): Uint8Array | null =>
  isFile(join(root, path)) ? readFileSync(join(root, path)) : null;

export const readEnvironmentFiles = (root: string): string[] =>
  readdirSync(root)
    .filter(isEnvironmentFile)
    .map((name) => join(root, name))
    .filter((path) => isFile(path, constants.R_OK))
    .map((path) => readFileSync(path, "utf8"));

/** The command that a project's files say its tests are run with, or null. */
export function detectTestCommand(root: string): string | null {
  const manifest = readManifest(root);
  if (hasTestScript(manifest)) return packageTestCommand(root, manifest);
  if (has(root, "Cargo.toml")) return "cargo test";
  if (has(root, "go.mod")) return "go test ./...";
  if (has(root, "pom.xml")) return has(root, "mvnw") ? "./mvnw -B test" : "mvn -B test";
  if (has(root, "gradlew")) return "./gradlew test";
  if (usesPytest(root)) return `${pythonOf(root)} -m pytest`;
  return /^test\s*::?(?![:=])/m.test(textOf(root, "Makefile")) ? "make test" : null;
}

const has = (root: string, ...names: string[]) => names.some((name) => existsSync(join(root, name)));

/** Empty where there is no such file. The decoder drops a byte order mark. */
function textOf(root: string, name: string): string {
  const path = join(root, name);
  return isFile(path) ? new TextDecoder().decode(readFileSync(path)) : "";
}

interface Manifest {
  readonly scripts?: { readonly test?: unknown };
  readonly packageManager?: unknown;
}

function readManifest(root: string): Manifest {
  const text = textOf(root, "package.json");
  try {
    return JSON.parse(text) ?? {};
  } catch {
    // Mending the manifest may be the task, and then its tests should still have to pass.
    return /"test"\s*:/.test(text) ? { scripts: { test: "unreadable" } } : {};
  }
}

/** The script that "npm init" writes only says that there are no tests. */
const hasTestScript = ({ scripts }: Manifest) =>
  typeof scripts?.test === "string" && scripts.test.trim() !== "" && !scripts.test.startsWith('echo "Error: no test');

const PACKAGE_MANAGERS = [
  { name: "pnpm", lockfiles: ["pnpm-lock.yaml"], command: "pnpm test" },
  { name: "yarn", lockfiles: ["yarn.lock"], command: "yarn test" },
  { name: "bun", lockfiles: ["bun.lock", "bun.lockb"], command: "bun run test" },
  { name: "npm", lockfiles: [], command: "npm test" },
];

function packageTestCommand(root: string, { packageManager }: Manifest): string {
  const declared = PACKAGE_MANAGERS.find(({ name }) => String(packageManager).startsWith(`${name}@`));
  const manager = declared ?? PACKAGE_MANAGERS.find(({ lockfiles }) => has(root, ...lockfiles));
  return manager?.command ?? "npm test";
}

function usesPytest(root: string): boolean {
  const configures = (name: string) => /^\[(?:tool[.:])?pytest/m.test(textOf(root, name));
  const holdsTests = (folder: string) =>
    leadsToFolder(folder) && readdirSync(folder).some((name) => /^test_.*\.py$|_test\.py$/.test(name));
  return (
    has(root, "pytest.ini", "conftest.py") ||
    ["pyproject.toml", "setup.cfg", "tox.ini"].some(configures) ||
    [root, join(root, "test"), join(root, "tests")].some(holdsTests)
  );
}

/** A virtual environment cannot be copied, since it holds its own absolute path, so it is used where it is. */
function pythonOf(root: string): string {
  const python = [".venv/bin/python", "venv/bin/python"].find((path) => has(root, path));
  return python ? `'${join(root, python).replaceAll("'", "'\\''")}'` : "python3";
}
