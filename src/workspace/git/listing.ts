import { MODE } from "../../review/paths.ts";
import type { TreeEntry } from "../../review/types.ts";
import type { Git } from "./git.ts";

/** A tree, with every file and folder in it by path. */
export interface Listing {
  readonly tree: string;
  readonly entries: ReadonlyMap<string, TreeEntry>;
}

export async function listTree(git: Git, tree: string): Promise<Listing> {
  const entries = new Map<string, TreeEntry>();
  // Each row is "<mode> <type> <id>\t<path>".
  for (const row of await git.fields(["ls-tree", "-r", "-t", "-z", tree])) {
    const tab = row.indexOf("\t");
    const mode = row.startsWith("0") ? MODE.folder : row.slice(0, MODE.file.length);
    entries.set(row.slice(tab + 1), { mode, id: row.slice(tab - tree.length, tab) });
  }
  return { tree, entries };
}

/** The paths of the files and submodules that pass a test. */
export function pathsIn({ entries }: Listing, isWanted: (path: string, entry: TreeEntry) => boolean): string[] {
  const paths: string[] = [];
  for (const [path, entry] of entries) if (entry.mode !== MODE.folder && isWanted(path, entry)) paths.push(path);
  return paths;
}

/** Text that differs between two trees exactly when one of the chosen files does. */
export const versionsIn = (listing: Listing, isWanted: (path: string) => boolean): string =>
  JSON.stringify(pathsIn(listing, isWanted).map((path) => [path, listing.entries.get(path)]));
