import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

export interface Link {
  readonly path: string;
  readonly target: string;
}

/** A path that is missing, unreadable or of the wrong kind is of no use to a command, whichever it is. */
function unlessUnusable<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const realPathOf = (path: string) => unlessUnusable(() => realpathSync.native(path));
export const targetOf = (path: string) => unlessUnusable(() => readlinkSync(path));
export const statOf = (path: string) => unlessUnusable(() => statSync(path));
export const textOf = (path: string) => unlessUnusable(() => readFileSync(path, "utf8"));
export const entriesOf = (path: string) => unlessUnusable(() => readdirSync(path, { withFileTypes: true })) ?? [];

/** Every symbolic link that is followed on the way to a path, each named by where it really lies. */
export function linksOnTheWayTo(path: string): Link[] {
  const realPath = realPathOf(path);
  if (realPath === undefined || realPath === path) return [];
  const parent = dirname(path);
  const realParent = realpathSync.native(parent);
  const target = targetOf(path);
  if (target === undefined) return linksOnTheWayTo(parent);
  const link = { path: join(realParent, basename(path)), target };
  return [...linksOnTheWayTo(parent), link, ...linksOnTheWayTo(resolve(realParent, target))];
}
