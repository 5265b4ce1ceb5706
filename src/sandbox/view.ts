import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { findProgram, isFile, isWithin } from "../process/paths.ts";
import { type Link, linksOnTheWayTo, realPathOf, textOf } from "./paths.ts";
import { certificatesIn } from "./settings.ts";
import type { Toolchain } from "./toolchains.ts";
import type { User } from "./user.ts";

/** What commands see of the host. Paths are real, and the deepest one that holds a file decides for it. */
export interface View {
  /** Read-only. */
  readonly visible: readonly string[];
  readonly hidden: readonly string[];
  /** The links by which visible paths are known. */
  readonly links: readonly Link[];
}

const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/sys"],
  ...["/nix/store", "/run/current-system", "/gnu/store", "/snap", "/home/linuxbrew/.linuxbrew"],
  // These often lead out of /etc.
  ...["/etc/resolv.conf", "/etc/ssl/certs", "/etc/ssl/ca-bundle.pem"],
];

const realPathsOf = (paths: readonly string[]) => [...new Set(paths.flatMap((path) => realPathOf(path) ?? []))];

/** A program, and the folder around its "bin" unless other things are kept there as well. */
function installationOf(program: string, user: User): string[] {
  const path = isAbsolute(program) ? program : findProgram(program, user.path);
  const realPath = path && realPathOf(path);
  if (!realPath) return [];
  const folder = dirname(realPath);
  // Wherever rustup lies, the folder around it may hold Cargo's logins.
  const isShared =
    /^\.(?:local|cargo)$/.test(basename(dirname(folder))) ||
    dirname(folder) === "/var" ||
    isFile(join(folder, "rustup"));
  return /^(?:bin|libexec)$/.test(basename(folder)) && !isShared ? [path, dirname(folder)] : [path];
}

function needsOf({ programs = [], visible = [], loans = {}, files = {} }: Toolchain, user: User): string[] {
  return [
    ...programs.flatMap((program) => (program ? installationOf(program, user) : [])),
    ...visible.flatMap((path) => path ?? []),
    ...Object.values(loans).map(({ from }) => from),
    ...Object.values(files).flatMap((text = "") => certificatesIn(text)),
  ];
}

/** A repository that was cloned by reference keeps some of its objects in another. */
function objectFoldersOf(gitObjects: string): string[] {
  const alternates = textOf(join(gitObjects, "info/alternates"))?.match(/^[^#\n].*/gm) ?? [];
  return [gitObjects, ...alternates.map((folder) => resolve(gitObjects, folder))];
}

export function viewFor(user: User, gitObjects: string, toolchains: readonly Toolchain[]): View {
  const gitDir = dirname(gitObjects);
  // When the user works in a linked worktree, the main checkout is as private as their own.
  const checkouts = [user.root, gitDir, ...(basename(gitDir) === ".git" ? [dirname(gitDir)] : [])];
  const hidden = realPathsOf([user.home, user.accountHome, ...checkouts]).filter((path) => path !== "/");
  const neverWhole = [...hidden, ...realPathsOf(["/tmp", "/run", user.config, user.cache, user.data, user.cargo])];

  // A careless variable, such as a PATH that lists the home folder, must not open everything beneath it.
  const isNarrow = (path: string) => {
    const realPath = isAbsolute(path) && realPathOf(path);
    return realPath && !neverWhole.some((folder) => isWithin(folder, realPath));
  };
  const needs = [...user.path, ...toolchains.flatMap((each) => needsOf(each, user)), ...objectFoldersOf(gitObjects)];
  const named = [...new Set([...SYSTEM, ...needs.filter(isNarrow).map((path) => resolve(path))])];
  const folders = realPathsOf(named);

  // A link on PATH shows the one file that it leads to, unless that is in sight already.
  const linked = user.linkedPrograms.filter((program) => isNarrow(dirname(program)));
  const isInSight = (path: string) =>
    folders.some(
      (folder) => isWithin(path, folder) && !hidden.some((cover) => isWithin(path, cover) && isWithin(cover, folder)),
    );
  const targets = realPathsOf(linked).filter((path) => !isInSight(path));
  const links = [...named, ...linked].flatMap(linksOnTheWayTo);
  return { visible: [...folders, ...targets], hidden, links };
}
