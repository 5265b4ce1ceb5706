import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isFile } from "../../process/paths.ts";
import { matcherOf } from "../../review/fence.ts";
import { hasRoomFor } from "./dependencies.ts";
import type { Listing } from "./listing.ts";
import type { Repository } from "./repository.ts";

// Files such as ".env" that git ignores, and that the user wants in each checkout all the same.

export async function findIgnoredFiles({ git, root }: Repository, globs: readonly string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  const query = [
    "ls-files",
    "--others",
    "--ignored",
    "--exclude-standard",
    "-z",
    "--",
    ":(exclude,glob)**/node_modules/**",
  ];
  const matches = matcherOf(globs);
  return (await git.fields(query)).filter((path) => matches(path) && isFile(join(root, path)));
}

/** A path that the tree has a use for is left to the tree, so no copy is written through a link in it. */
export function copyInto(checkout: string, listing: Listing, root: string, paths: readonly string[]): void {
  for (const path of paths.filter((wanted) => hasRoomFor(listing, wanted))) {
    mkdirSync(dirname(join(checkout, path)), { recursive: true });
    copyFileSync(join(root, path), join(checkout, path));
  }
}
