import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import { isWithin } from "../../process/paths.ts";
import { folderOf, joinPath, MODE, nameOf, parentsOf } from "../../review/paths.ts";
import { filesBeneath, leadsToFolder, removeAll } from "../files.ts";
import { type Listing, pathsIn } from "./listing.ts";

// Folders of installed packages, such as node_modules: finding them, noticing changes to them, and copying them.

/** Where a manifest's packages are installed, for the tools that install inside the project. */
const INSTALLED_IN = new Map([
  ["package.json", "node_modules"],
  ["composer.json", "vendor"],
  ["Gemfile", "vendor/bundle"],
]);

export const isPackageFolder = (path: string) =>
  [...INSTALLED_IN.values()].some((name) => `/${path}`.endsWith(`/${name}`));

/** Tools write to these on every run. They are discarded rather than compared. */
const CACHES = new Set([".cache", ".vite", ".vite-temp", ".vitest", ".tmp"]);

/** Whether a folder can be added to a checkout of a tree. Packages that are committed arrive with the tree instead. */
export const hasRoomFor = ({ entries }: Listing, folder: string) =>
  !entries.has(folder) && parentsOf(folder).every((path) => (entries.get(path)?.mode ?? MODE.folder) === MODE.folder);

/** The folders under a root in which a tree's manifests have their packages installed. */
export function installedFolders(root: string, listing: Listing): string[] {
  const manifests = pathsIn(listing, (path) => INSTALLED_IN.has(nameOf(path)));
  const usual = manifests.map((path) => joinPath(folderOf(path), INSTALLED_IN.get(nameOf(path)) as string));
  const found = new Set(
    ["node_modules", ...usual].filter((folder) => hasRoomFor(listing, folder) && leadsToFolder(join(root, folder))),
  );
  return [...found].filter((folder) => !parentsOf(folder).some((parent) => found.has(parent)));
}

/** Differs after any change inside the folders, since no program can set a file's change time. */
export function fingerprint(root: string, folders: readonly string[]): string {
  const hash = createHash("sha1");
  function visit(folder: string, skipped?: ReadonlySet<string>): void {
    let text = `${folder}\0`;
    for (const entry of entriesIfReadable(folder)) {
      if (skipped?.has(entry.name)) continue;
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) visit(path);
      else text += `${entry.name}\0${versionOf(path)}\0`;
    }
    hash.update(text);
  }
  for (const folder of folders) visit(join(root, folder), CACHES);
  return hash.digest("hex");
}

// What cannot be read counts as empty, which is a change like any other.

function entriesIfReadable(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function versionOf(file: string): string {
  try {
    const { ctimeMs, mtimeMs } = fs.lstatSync(file);
    // A write in the same clock tick as the copy leaves the change time as it was.
    return `${ctimeMs} ${mtimeMs}`;
  } catch {
    return "";
  }
}

export function discardCaches(root: string, folders: readonly string[]): void {
  for (const folder of folders) for (const name of CACHES) removeAll(join(root, folder, name));
}

/**
 * A real copy. Through a link to the user's folder, tests would import the user's own sources from a workspace
 * package, and could write to the user's files.
 */
export async function copyInstalled(project: string, checkout: string, folder: string): Promise<void> {
  const source = fs.realpathSync(join(project, folder));
  const copy = join(checkout, folder);
  fs.mkdirSync(dirname(copy), { recursive: true });
  await promisify(execFile)("cp", ["-a", source, copy]);

  /** Where a link in the copy should lead: to the checkout's version of its target, if there can be one. */
  function aimOf(link: string, target: string): string {
    const asCopied = resolve(dirname(link), target);
    if (!isAbsolute(target) && isWithin(asCopied, checkout)) return target;
    const original = realIfPresent(resolve(source, relative(copy, dirname(link)), target));
    if (isWithin(original, source)) return join(copy, relative(source, original));
    return isWithin(original, project) ? join(checkout, relative(project, original)) : original;
  }

  for (const { path, isLink } of filesBeneath(copy)) {
    if (!isLink) continue;
    const target = fs.readlinkSync(path);
    const aim = aimOf(path, target);
    if (aim === target) continue;
    fs.unlinkSync(path);
    fs.symlinkSync(aim, path);
  }
}

/** A link may name the project by way of another link, such as a home folder on a second disk. */
const realIfPresent = (path: string) => (fs.existsSync(path) ? fs.realpathSync(path) : path);
