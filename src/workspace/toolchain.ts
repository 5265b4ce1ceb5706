import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { leadsToFolder } from "./files.ts";
import { readProjectFile } from "./project.ts";

// The commands that a project's own files suggest.

/** A project's files, on disk or in a commit. */
export interface Project {
  readonly root: string;
  has(path: string): boolean;
  /** Of one of the `TELLING_FILES` or a lockfile. Empty where there is none. */
  textOf(path: string): string;
  namesIn(folder: string): readonly string[];
}

const PYTEST_SETTINGS = ["pyproject.toml", "setup.cfg", "tox.ini"];

/** The files whose content decides the test command. */
export const TELLING_FILES = ["package.json", "Makefile", ...PYTEST_SETTINGS];

export const projectAt = (root: string): Project => ({
  root,
  has: (path) => existsSync(join(root, path)),
  // The decoder drops a byte order mark.
  textOf: (path) => new TextDecoder().decode(readProjectFile(root, path) ?? undefined),
  namesIn: (folder) => (leadsToFolder(join(root, folder)) ? readdirSync(join(root, folder)) : []),
});

/** The command that a project's files say its tests are run with, or null. */
export function detectTestCommand(project: Project): string | null {
  const manifest = readManifest(project);
  if (hasTestScript(manifest)) return packageManagerOf(project, manifest).test;
  if (has(project, "Cargo.toml")) return "cargo test";
  if (has(project, "go.mod")) return "go test ./...";
  if (has(project, "pom.xml")) return has(project, "mvnw") ? "./mvnw -B test" : "mvn -B test";
  if (has(project, "gradlew")) return "./gradlew test";
  if (usesPytest(project)) return `${pythonOf(project)} -m pytest`;
  return /^test\s*::?(?![:=])/m.test(project.textOf("Makefile")) ? "make test" : null;
}

const has = (project: Project, ...paths: string[]) => paths.some(project.has);

interface Manifest {
  readonly scripts?: { readonly test?: unknown };
  readonly packageManager?: unknown;
}

function readManifest(project: Project): Manifest {
  const text = project.textOf("package.json");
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

function packageManagerOf(project: Project, { packageManager }: Manifest) {
  const declared = Object.entries(PACKAGE_MANAGERS).find(([name]) => String(packageManager).startsWith(`${name}@`));
  const found = Object.values(PACKAGE_MANAGERS).find(({ lockfiles }) => has(project, ...lockfiles));
  return declared?.[1] ?? found ?? PACKAGE_MANAGERS.npm;
}

/** How to install what a project's lockfile pins, and how to update that. Without a lockfile there is no need. */
export function detectPackageCommands(project: Project): PackageCommands {
  const manifest = readManifest(project);
  const manager = packageManagerOf(project, manifest);
  const isNewYarn = manager === PACKAGE_MANAGERS.yarn && /^__metadata:/m.test(project.textOf("yarn.lock"));
  const node: Tool = { ...manager, ...(isNewYarn && YARN_SINCE_2) };
  // The tools of the tests come first, in a project of several languages.
  const tools = hasTestScript(manifest) ? [node, ...OTHER_TOOLS] : [...OTHER_TOOLS, node];
  const { setup, lock } = tools.find(({ lockfiles }) => has(project, ...lockfiles)) ?? {};
  return { setup, lock };
}

function usesPytest(project: Project): boolean {
  const configures = (name: string) => /^\[(?:tool[.:])?pytest/m.test(project.textOf(name));
  const holdsTests = (folder: string) => project.namesIn(folder).some((name) => /^test_.*\.py$|_test\.py$/.test(name));
  return (
    has(project, "pytest.ini", "conftest.py") ||
    PYTEST_SETTINGS.some(configures) ||
    ["", "test", "tests"].some(holdsTests)
  );
}

/** A virtual environment cannot be copied, since it holds its own absolute path, so it is used where it is. */
function pythonOf(project: Project): string {
  const python = [".venv/bin/python", "venv/bin/python"].find((path) => has(project, path));
  return python ? `'${join(project.root, python).replaceAll("'", "'\\''")}'` : "python3";
}
