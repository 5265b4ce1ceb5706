import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nameOf, parentsOf } from "../../review/paths.ts";
import { FOLDER_MARK, isFolderMark, statBeneath } from "../files.ts";
import { isPackageFolder } from "./dependencies.ts";
import { type Listing, pathsIn } from "./listing.ts";
import type { Slot } from "./slot.ts";

// A tree cannot hold an empty folder, so between two commands a mark stands in each. No command sees one.

export function unmarkFolders({ dir }: Slot, listing: Listing): void {
  for (const path of pathsIn(listing, isFolderMark)) rmSync(join(dir, path));
}

export async function markEmptyFolders({ git, dir }: Slot): Promise<void> {
  function visit(folder: string, isNew: boolean): void {
    if (isPackageFolder(folder) || nameOf(folder) === ".git") return;
    const entries = statBeneath(dir, folder)?.isDirectory()
      ? readdirSync(join(dir, folder), { withFileTypes: true })
      : null;
    if (entries?.length === 0) writeFileSync(join(dir, folder, FOLDER_MARK), "");
    for (const entry of (isNew && entries) || []) if (entry.isDirectory()) visit(`${folder}/${entry.name}`, true);
  }
  const query = ["ls-files", "-z", "--others", "--directory"];
  const [added, deleted] = await Promise.all([git.fields(query), git.fields(["ls-files", "-z", "--deleted"])]);
  for (const path of added) if (path.endsWith("/")) visit(path.slice(0, -1), true);
  for (const folder of new Set(deleted.flatMap(parentsOf))) visit(folder, false);
}
