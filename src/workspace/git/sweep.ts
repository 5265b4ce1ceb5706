import { isUtf8 } from "node:buffer";
import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { joinPath, MODE, parentsOf } from "../../review/paths.ts";
import { joinBytes, removeAll, unlockFolder } from "../files.ts";
import type { Listing } from "./listing.ts";

const FILE_MODES = new Set<string | undefined>([MODE.file, MODE.executable, MODE.symlink]);

/**
 * Removes from a checkout all that a tree has no place for, but for the `kept` folders. "git clean" would spare
 * sockets, pipes, a ".git" inside a tracked folder, the contents of submodules and whatever is in a read-only folder.
 */
export function sweep(checkout: string, entries: Listing["entries"], kept: readonly string[]): void {
  const keptFolders = new Set(kept);
  const aboveKept = new Set(kept.flatMap(parentsOf));
  const belongs = (path: string, isFolder: boolean) =>
    isFolder
      ? entries.get(path)?.mode === MODE.folder || keptFolders.has(path) || aboveKept.has(path)
      : FILE_MODES.has(entries.get(path)?.mode);

  function sweepFolder(folder: string): void {
    const dir = join(checkout, folder);
    unlockFolder(dir);
    for (const found of entriesWithReadableNames(dir)) {
      const path = joinPath(folder, found.name);
      if (!belongs(path, found.isDirectory())) removeAll(join(dir, found.name));
      else if (found.isDirectory() && !keptFolders.has(path)) sweepFolder(path);
    }
  }

  sweepFolder("");
}

/** A name that is not UTF-8 cannot be looked up, so its entry is removed. If the tree has it, git writes it again. */
function entriesWithReadableNames(dir: string): Dirent[] {
  const found = readdirSync(dir, { withFileTypes: true });
  if (!found.some(({ name }) => name.includes("\ufffd"))) return found;
  for (const name of readdirSync(dir, "buffer")) if (!isUtf8(name)) removeAll(joinBytes(dir, name));
  return readdirSync(dir, { withFileTypes: true });
}
