import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { leadsToFolder } from "./files.ts";
import { readProjectFile } from "./project.ts";

// The commands that a project's own files suggest.

/** The command that a project's files say its tests are run with, or null. */
export function detectTestCommand(root: string): string | null {
  const manifest = readManifest(root);
  if (hasTestScript(manifest)) return packageManagerOf(root, manifest).test;
  if (has(root, "Cargo.toml")) return "cargo test";
  if (has(root, "go.mod")) return "go test ./...";
  if (has(root, "pom.xml")) return has(root, "mvnw") ? "./mvnw -B test" : "mvn -B test";
  if (has(root, "gradlew")) return "./gradlew test";
  if (usesPytest(root)) return `${pythonOf(root)} -m pytest`;
  return /^test\s*::?(?![:=])/m.test(textOf(root, "Makefile")) ? "make test" : null;
}

const has = (root: string, ...names: string[]) => names.some((name) => existsSync(join(root, name)));

/** Empty where there is no such file. The decoder drops a byte order mark. */
const textOf = (root: string, name: string) => new TextDecoder().decode(readProjectFile(root, name) ?? undefined);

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

interface PackageCommands {
  readonly setup?: string;
  /** It changes as little of the lockfile as it can, and runs no script of any package. */
  readonly lock?: string;
}

interface Tool extends PackageCommands {
  readonly lockfiles: readonly string[];
}

const PACKAGE_MANAGERS = {
  pnpm: {
    lockfiles: ["pnpm-lock.yaml"],
    test: "pnpm test",
    setup: "pnpm install --frozen-lockfile",
    lock: "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts",
  },
  yarn: {
    lockfiles: ["yarn.lock"],
    test: "yarn test",
    setup: "yarn install --frozen-lockfile",
    lock: "yarn install --ignore-scripts",
  },
  bun: {
    lockfiles: ["bun.lock", "bun.lockb"],
    test: "bun run test",
    setup: "bun install --frozen-lockfile",
    lock: "bun install --lockfile-only --ignore-scripts",
  },
  npm: {
    lockfiles: ["package-lock.json", "npm-shrinkwrap.json"],
    test: "npm test",
    setup: "npm ci",
    lock: "npm install --package-lock-only --ignore-scripts",
  },
};

const YARN_SINCE_2 = { setup: "yarn install --immutable", lock: "yarn install --mode update-lockfile" };

/** Python's packages are used where they are installed, so they need no setup. */
const OTHER_TOOLS: readonly Tool[] = [
  { lockfiles: ["Cargo.lock"], setup: "cargo fetch --locked", lock: "cargo update --workspace" },
  { lockfiles: ["go.sum"], setup: "go mod download", lock: "go mod tidy" },
  { lockfiles: ["uv.lock"], lock: "uv lock" },
  { lockfiles: ["poetry.lock"], lock: "poetry lock" },
  { lockfiles: ["Gemfile.lock"], lock: "bundle lock" },
];

function packageManagerOf(root: string, { packageManager }: Manifest) {
  const declared = Object.entries(PACKAGE_MANAGERS).find(([name]) => String(packageManager).startsWith(`${name}@`));
  const found = Object.values(PACKAGE_MANAGERS).find(({ lockfiles }) => has(root, ...lockfiles));
  return declared?.[1] ?? found ?? PACKAGE_MANAGERS.npm;
}

/** How to install what a project's lockfile pins, and how to update that. Without a lockfile there is no need. */
export function detectPackageCommands(root: string): PackageCommands {
  const manifest = readManifest(root);
  const manager = packageManagerOf(root, manifest);
  const isNewYarn = manager === PACKAGE_MANAGERS.yarn && /^__metadata:/m.test(textOf(root, "yarn.lock"));
  const node: Tool = { ...manager, ...(isNewYarn && YARN_SINCE_2) };
  // The tools of the tests come first, in a project of several languages.
  const tools = hasTestScript(manifest) ? [node, ...OTHER_TOOLS] : [...OTHER_TOOLS, node];
  const { setup, lock } = tools.find(({ lockfiles }) => has(root, ...lockfiles)) ?? {};
  return { setup, lock };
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
