import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { searchPath } from "../process/environment.ts";
import { isExecutable, isWithin } from "../process/paths.ts";
import { entriesOf, realPathOf } from "./paths.ts";

/** Where the user keeps things, outside the sandbox. */
export interface User {
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;
  /** The home in the system's user database, which need not be HOME. */
  readonly accountHome: string;
  readonly config: string;
  readonly cache: string;
  readonly data: string;
  /** Holds Cargo's programs, and also its logins. */
  readonly cargo: string;
  /** The user's own checkout. */
  readonly root: string;
  /** PATH, without the folders that the project itself could have filled. */
  readonly path: readonly string[];
  /** The programs in those folders that are symbolic links, and do not lead into the project. */
  readonly linkedPrograms: readonly string[];
}

/** Deep enough for `packages/name/native/Cargo.toml`. */
const MANIFEST_DEPTH = 3;

function findAccountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    // A container may run under an id that has no account.
    return undefined;
  }
}

const linkedProgramsIn = (folder: string) =>
  entriesOf(folder)
    .filter((entry) => entry.isSymbolicLink())
    .map(({ name }) => join(folder, name))
    .filter(isExecutable);

export function describeUser(env: NodeJS.ProcessEnv, root: string): User {
  const accountHome = findAccountHome() ?? (env.HOME || "/");
  const home = resolve(env.HOME || accountHome);
  const realRoot = realPathOf(root) ?? root;
  const holdsHome = isWithin(realPathOf(home) ?? home, realRoot);
  const isProjects = (folder: string) =>
    !holdsHome && (isWithin(folder, root) || isWithin(realPathOf(folder) ?? folder, realRoot));
  const path = searchPath(env).filter((folder) => !isProjects(folder));
  return {
    env,
    home,
    accountHome,
    config: env.XDG_CONFIG_HOME || join(home, ".config"),
    cache: env.XDG_CACHE_HOME || join(home, ".cache"),
    data: env.XDG_DATA_HOME || join(home, ".local/share"),
    cargo: env.CARGO_HOME || join(home, ".cargo"),
    root,
    path,
    linkedPrograms: path.flatMap(linkedProgramsIn).filter((program) => !isProjects(program)),
  };
}

export function hasManifest(folder: string, name: string, depth = MANIFEST_DEPTH): boolean {
  const entries = entriesOf(folder);
  if (entries.some((entry) => entry.name === name)) return true;
  const subfolders = entries.filter((entry) => entry.isDirectory() && !/^(?:\.|node_modules$)/.test(entry.name));
  return depth > 0 && subfolders.some((entry) => hasManifest(join(folder, entry.name), name, depth - 1));
}
