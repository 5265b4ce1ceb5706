import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { folderOf, joinPath, nameOf } from "../../review/paths.ts";

/** Where a manifest's packages are installed, for the tools that install inside the project. */
const INSTALLED_IN = new Map([
  ["package.json", "node_modules"],
  ["composer.json", "vendor"],
  ["Gemfile", "vendor/bundle"],
]);

/** Tools write to these on every run. They are discarded rather than compared. */
const CACHES = new Set([".cache", ".vite", ".vite-temp", ".vitest", ".tmp"]);

/** The folders of installed packages that exist under a root. */
export function installedFolders(root: string, packageFiles: readonly string[]): string[] {
  const folders = ["package.json", ...packageFiles].flatMap((file) => {
    const name = INSTALLED_IN.get(nameOf(file));
    return name ? joinPath(folderOf(file), name) : [];
  });
  return [...new Set(folders)].filter((folder) => existsSync(join(root, folder, ".")));
}

/** Differs after any change inside the folders, since no program can set a file's change time. */
export function fingerprint(root: string, folders: readonly string[]): string {
  const hash = createHash("sha1");
  const visit = (folder: string, isTop: boolean) => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (isTop && CACHES.has(entry.name)) continue;
      const path = `${folder}/${entry.name}`;
      hash.update(`${path}\0${entry.isDirectory() ? "" : lstatSync(path).ctimeMs}\0`);
      if (entry.isDirectory()) visit(path, false);
    }
  };
  for (const folder of folders) if (existsSync(join(root, folder))) visit(join(root, folder), true);
  return hash.digest("hex");
}

export function discardCaches(root: string, folders: readonly string[]): void {
  for (const folder of folders)
    for (const name of CACHES) rmSync(join(root, folder, name), { recursive: true, force: true });
}

/**
 * A real copy, with links kept as they are. Through a link to the user's folder, tests would import the user's own
 * sources from a workspace package, and could write to the user's files.
 */
export async function copyInstalled(from: string, to: string, folders: readonly string[]): Promise<void> {
  for (const folder of folders) {
    mkdirSync(dirname(join(to, folder)), { recursive: true });
    await promisify(execFile)("cp", ["-a", realpathSync(join(from, folder)), join(to, folder)]);
  }
}
