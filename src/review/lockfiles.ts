import { folderOf, foldersAbove, joinPath, nameOf } from "./paths.ts";
import type { PlanEntry } from "./plan.ts";

/** For each manifest, the lockfiles that can pin it, the most usual first. */
const LOCKFILES: ReadonlyMap<string, readonly [string, ...string[]]> = new Map([
  ["package.json", ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"]],
  ["Cargo.toml", ["Cargo.lock"]],
  ["go.mod", ["go.sum"]],
  ["pyproject.toml", ["uv.lock", "poetry.lock", "pdm.lock"]],
  ["Pipfile", ["Pipfile.lock"]],
  ["Gemfile", ["Gemfile.lock"]],
  ["composer.json", ["composer.lock"]],
]);

const LOCKFILE_NAMES = new Set([...LOCKFILES.values()].flat());

export const isLockfile = (path: string) => LOCKFILE_NAMES.has(nameOf(path));

/**
 * An entry for the lockfiles of each planned manifest: the nearest at or above it, as a workspace shares one. Where
 * there is none and a lock command could make it, the usual one beside the manifest.
 */
export function lockfileEntries(
  entries: readonly PlanEntry[],
  existing: readonly string[],
  canCreate: boolean,
): PlanEntry[] {
  return entries.flatMap(({ path: manifest, action }) => {
    const names = LOCKFILES.get(nameOf(manifest));
    if (!names || action === "delete") return [];
    const nearest = foldersAbove(manifest)
      .map((folder) => names.map((name) => joinPath(folder, name)).filter((path) => existing.includes(path)))
      .find((found) => found.length > 0);
    const paths = nearest ?? (canCreate ? [joinPath(folderOf(manifest), names[0])] : []);
    return paths.map((path) => ({ path, action: "rewrite" as const, lockfileOf: manifest }));
  });
}
