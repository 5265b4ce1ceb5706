import { isUtf8 } from "node:buffer";
import { folderOf, foldersAbove, joinPath, MODE, nameOf } from "../review/paths.ts";
import type { TreeEntry } from "../review/types.ts";
import type { ObjectStore } from "./store.ts";

// Git's tree format. Every workspace and replay builds trees here, so they cannot disagree about an id.

type Folder = Map<string, TreeEntry>;

const ID_BYTES = { sha1: 20, sha256: 32 } as const;

/** The bytes of a name that is not UTF-8 ride in lone surrogates, so that it survives a rewrite of its folder. */
const decodeName = (bytes: Buffer) =>
  isUtf8(bytes) ? bytes.toString() : String.fromCharCode(...Array.from(bytes, (byte) => 0xdc00 + byte));

const encodeName = (name: string) => Buffer.from(name, name.isWellFormed() ? "utf8" : "latin1");

function readFolder(objects: ObjectStore, id: string): Folder {
  const stored = objects.get(id);
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
  const folder: Folder = new Map();
  for (let start = 0; start < bytes.length;) {
    const space = bytes.indexOf(0x20, start);
    const nul = bytes.indexOf(0, space);
    if (space === -1 || nul === -1) throw new Error(`Object ${id} is not a tree.`);
    const end = nul + 1 + ID_BYTES[objects.hash];
    const mode = bytes.toString("latin1", start, space).replace(/^0/, "");
    folder.set(decodeName(bytes.subarray(space + 1, nul)), { mode, id: bytes.toString("hex", nul + 1, end) });
    start = end;
  }
  return folder;
}

function putFolder(objects: ObjectStore, folder: Folder): string {
  // As Latin-1, strings compare byte by byte. Git sorts a folder as though its name ended in a slash.
  const rows = Array.from(folder, ([name, { mode, id }]) => {
    const bytes = encodeName(name).toString("latin1");
    const row = `${mode} ${bytes}\0${Buffer.from(id, "hex").toString("latin1")}`;
    return { row, key: mode === MODE.folder ? `${bytes}/` : bytes };
  }).sort((a, b) => (a.key < b.key ? -1 : 1));
  return objects.put(Buffer.from(rows.map(({ row }) => row).join(""), "latin1"), "tree");
}

/** A tree's folders by path, with one load for each depth. It enters only those that are wanted. */
export async function readFolders(objects: ObjectStore, tree: string, isWanted: (folder: string) => boolean) {
  const folders = new Map<string, Folder>();
  for (let level = [{ path: "", id: tree }]; level.length > 0;) {
    await objects.load(level.map(({ id }) => id));
    const deeper: typeof level = [];
    for (const { path, id } of level) {
      const folder = readFolder(objects, id);
      folders.set(path, folder);
      for (const [name, { mode, id }] of folder) {
        if (mode === MODE.folder && isWanted(joinPath(path, name))) deeper.push({ path: joinPath(path, name), id });
      }
    }
    level = deeper;
  }
  return folders;
}

/** The folders of a tree that hold these paths. The cost follows the paths, not the size of the tree. */
export function readFoldersAbove(objects: ObjectStore, tree: string, paths: readonly string[]) {
  const wanted = new Set(paths.flatMap(foldersAbove));
  return readFolders(objects, tree, (folder) => wanted.has(folder));
}

/** A tree's files, shallowest first. */
export async function listFiles(objects: ObjectStore, tree: string): Promise<Map<string, TreeEntry>> {
  const files = new Map<string, TreeEntry>();
  for (const [path, folder] of await readFolders(objects, tree, () => true)) {
    for (const [name, entry] of folder) if (entry.mode !== MODE.folder) files.set(joinPath(path, name), entry);
  }
  return files;
}

/** The id of a tree with some paths set or removed. A null tree is the empty one. */
export async function writeTree(
  objects: ObjectStore,
  tree: string | null,
  changes: readonly { readonly path: string; readonly after: TreeEntry | null }[],
): Promise<string> {
  const paths = changes.map(({ path }) => path);
  const folders = tree === null ? new Map<string, Folder>() : await readFoldersAbove(objects, tree, paths);
  for (const path of ["", ...paths.flatMap(foldersAbove)]) if (!folders.has(path)) folders.set(path, new Map());
  const holderOf = (path: string) => folders.get(folderOf(path)) as Folder;

  for (const { path, after } of changes) {
    if (after) holderOf(path).set(nameOf(path), after);
    else holderOf(path).delete(nameOf(path));
  }
  // Longer paths first, so that each folder is finished before the one that holds it.
  for (const [path, folder] of [...folders].sort(([a], [b]) => b.length - a.length).slice(0, -1)) {
    const holder = holderOf(path);
    if (folder.size > 0) holder.set(nameOf(path), { mode: MODE.folder, id: putFolder(objects, folder) });
    // A file may have taken the place of the folder that was emptied.
    else if (holder.get(nameOf(path))?.mode === MODE.folder) holder.delete(nameOf(path));
  }
  return putFolder(objects, folders.get("") as Folder);
}
