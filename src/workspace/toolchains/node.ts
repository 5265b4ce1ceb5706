import { joinPath, withoutDotSlash } from "../../review/paths.ts";
import { NO_TESTS_YET } from "../../review/test-run/package-scripts.ts";
import { valueAt } from "../../review/values.ts";
import { has, type Project, type Suggested } from "./project.ts";

interface Manifest {
  readonly scripts?: { readonly test?: unknown };
  readonly packageManager?: unknown;
  readonly workspaces?: unknown;
  readonly dependencies?: object;
  readonly devDependencies?: object;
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

export const NODE_LOCKFILES = Object.values(PACKAGE_MANAGERS).flatMap(({ lockfiles }) => lockfiles);

function readManifest(project: Project, folder = ""): Manifest {
  const text = project.textOf(joinPath(folder, "package.json"));
  try {
    return JSON.parse(text) ?? {};
  } catch {
    // Mending the manifest may be the task, and then its tests should still have to pass.
    return /"test"\s*:/.test(text) ? { scripts: { test: "unreadable" } } : {};
  }
}

const hasTestScript = ({ scripts }: Manifest) =>
  typeof scripts?.test === "string" && scripts.test.trim() !== "" && !NO_TESTS_YET.test(scripts.test);

function packageManagerOf(project: Project, { packageManager }: Manifest) {
  const declared = Object.entries(PACKAGE_MANAGERS).find(([name]) => String(packageManager).startsWith(`${name}@`));
  const found = Object.values(PACKAGE_MANAGERS).find(({ lockfiles }) => has(project, ...lockfiles));
  return declared?.[1] ?? found ?? PACKAGE_MANAGERS.npm;
}

/** The folders of a workspace's packages, where those are named one by one or as all that a folder holds. */
function membersOf(project: Project, { workspaces }: Manifest): string[] {
  const inYaml = project.textOf("pnpm-workspace.yaml").matchAll(/^\s*-\s*["']?([^\s"'#]+)/gm);
  const listed = [valueAt(workspaces, ["packages"]) ?? workspaces, Array.from(inYaml, ([, glob]) => glob)].flat();
  return listed.flatMap((glob) => {
    if (typeof glob !== "string") return [];
    const [, holder] = /^(.*?)\/?\*+$/.exec(withoutDotSlash(glob)) ?? [];
    return holder === undefined ? withoutDotSlash(glob) : project.namesIn(holder).map((name) => joinPath(holder, name));
  });
}

export function nodeTestCommand(project: Project): string | null {
  const manifest = readManifest(project);
  const manager = packageManagerOf(project, manifest);
  if (hasTestScript(manifest)) return manager.test;
  if (!membersOf(project, manifest).some((folder) => hasTestScript(readManifest(project, folder)))) return null;
  return has(project, "pnpm-workspace.yaml") ? "pnpm -r test" : "npm test --workspaces --if-present";
}

export function nodeCommands(project: Project): Suggested | null {
  const manifest = readManifest(project);
  const manager = packageManagerOf(project, manifest);
  if (!has(project, ...manager.lockfiles)) {
    const hasPackages = Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
    const isNpm = manager === PACKAGE_MANAGERS.npm && !has(project, "pnpm-workspace.yaml");
    return hasPackages && isNpm ? { setup: "npm install --no-package-lock" } : null;
  }
  const isNewYarn = manager === PACKAGE_MANAGERS.yarn && /^__metadata:/m.test(project.textOf("yarn.lock"));
  return isNewYarn ? YARN_SINCE_2 : { setup: manager.setup, lock: manager.lock };
}
