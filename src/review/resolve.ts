import { applyEdits, inStyleOf } from "./edits.ts";
import { folderOf, MODE, nameOf } from "./paths.ts";
import { decodeText, encodeText } from "./text.ts";
import type { Blobs, Change, FileChange, Folders, TreeEntry } from "./types.ts";

/** What a batch does to one path. With an `error` or `unsafe` set, it does nothing and `after` equals `before`. */
export interface Resolution extends FileChange {
  readonly error?: string;
  readonly unsafe?: string;
}

export interface Source {
  readonly folders: Folders;
  readonly blobs: Blobs;
  /** The content of a fenced path is never read, so that it cannot end up in a recording. */
  readonly isFenced: (path: string) => boolean;
  readonly mayRewrite: (...paths: readonly (string | undefined)[]) => boolean;
}

type Refusal = { readonly error: string } | { readonly unsafe: string };

const MISSING = { error: 'does not exist. Check the path, or create the file with "content".' };
const TWICE = { error: "appears twice in the batch. Give each path one entry." };

export const pathsOf = ({ path, from }: Change): string[] => (from === undefined ? [path] : [path, from]);

export const entryAt = (folders: Folders, path: string) => folders.get(folderOf(path))?.get(nameOf(path)) ?? null;

/** The file or link at a path. A folder or a submodule is neither. */
export function fileAt(folders: Folders, path: string): TreeEntry | null {
  const entry = entryAt(folders, path);
  return entry?.mode === MODE.folder || entry?.mode === MODE.submodule ? null : entry;
}

/** Works out every path's next content. All changes read the tree as it was, so their order does not matter. */
export function resolveBatch(changes: readonly Change[], source: Source): Map<string, Resolution> {
  const resolutions = new Map<string, Resolution>();
  const leave = (path: string, refusal?: Refusal) => {
    const before = fileAt(source.folders, path);
    resolutions.set(path, { path, before, after: before, ...refusal });
  };
  const repeated = findRepeatedPaths(changes);
  const vacated = new Set(changes.flatMap(({ from }) => from ?? []));

  for (const path of vacated) leave(path, repeated.has(path) ? TWICE : undefined);
  for (const change of changes) {
    const { path, from } = change;
    const next = repeated.has(path) ? TWICE : resolveChange(change, source, vacated.has(path));
    if ("after" in next) resolutions.set(path, { path, before: fileAt(source.folders, path), ...next, from });
    else leave(path, next);
  }

  // A rename empties its old path, unless the rename failed or another change fills that path again.
  const filled = new Set(changes.map(({ path }) => path));
  for (const { from } of [...resolutions.values()]) {
    if (from === undefined || filled.has(from) || repeated.has(from)) continue;
    resolutions.set(from, { path: from, before: fileAt(source.folders, from), after: null });
  }
  return resolutions;
}

/** A path may be read once and written once, which lets a batch swap two files or refill a path that it vacates. */
function findRepeatedPaths(changes: readonly Change[]): Set<string> {
  const repeated = new Set<string>();
  const read = new Set<string>();
  const written = new Set<string>();
  const use = (seen: Set<string>, path: string) => (seen.has(path) ? repeated : seen).add(path);
  for (const { path, from, content, blob } of changes) {
    use(written, path);
    if (from !== undefined || (content ?? blob) === undefined) use(read, from ?? path);
  }
  return repeated;
}

function resolveChange(change: Change, source: Source, isVacated: boolean): { after: TreeEntry | null } | Refusal {
  const { path, from, content, edits, blob, executable } = change;
  if (pathsOf(change).some(source.isFenced)) return { error: "is one end of a rename whose other end is protected." };
  const original = from === undefined && isVacated ? null : fileAt(source.folders, from ?? path);
  if (from !== undefined && !original) return { error: `is renamed from ${from}, where there is no file.` };
  if (from !== undefined && !isVacated && fileAt(source.folders, path)) {
    return { error: 'already exists, and a rename would overwrite it. Change it with "edits" or "content".' };
  }
  if (change.delete) return original ? { after: null } : { error: "does not exist, so there is nothing to delete." };

  if (blob !== undefined && change.mode !== undefined) {
    const isRepository = change.mode === MODE.submodule;
    return isRepository ? { unsafe: "is a repository of its own" } : { after: { mode: change.mode, id: blob } };
  }

  const isRewritten = content !== undefined || edits !== undefined || blob !== undefined;
  if (original?.mode === MODE.symlink && (isRewritten || executable !== undefined)) {
    return { unsafe: "is a symbolic link, and writing to it would change its target" };
  }
  const id = blob ?? (isRewritten ? storeText(change, original, source) : (original?.id ?? MISSING));
  if (typeof id !== "string") return id;
  const mode = executable === undefined ? (original?.mode ?? MODE.file) : executable ? MODE.executable : MODE.file;
  return { after: { mode, id } };
}

function storeText(change: Change, original: TreeEntry | null, { blobs, mayRewrite }: Source): string | Refusal {
  const { path, from, content, edits = [] } = change;
  const texts = [content ?? "", ...edits.flatMap(({ search, replace }) => [search, replace])];
  if (!texts.every((text) => text.isWellFormed()))
    return { error: "is given half of a surrogate pair. Write it whole." };
  if (content !== undefined && (!original || mayRewrite(path, from))) return blobs.put(encodeText(content));
  if (!original) return MISSING;

  const before = decodeText(blobs.get(original.id));
  if (before === null) {
    return {
      error: 'is not UTF-8, so a text edit would damage it. Leave it, or ask for "rewrite" and replace it whole.',
    };
  }
  const next = content === undefined ? applyEdits(before, edits) : { text: inStyleOf(before, content) };
  return "error" in next ? next : blobs.put(encodeText(next.text));
}
