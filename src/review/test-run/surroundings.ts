/** Some settings mean nothing alone: another file may outrank them, or hold the tests that they list. */
import { folderOf, foldersAbove, joinPath, MODE, nameOf } from "../paths.ts";
import { fileAt, type Source } from "../resolve.ts";
import { isTestFile } from "../source/test-files.ts";
import { textOf } from "../text.ts";
import type { FileChange } from "../types.ts";
import { CARGO_MANIFEST, CARGO_TESTS } from "./cargo.ts";
import { PYTHON_SETTINGS } from "./python.ts";
import type { Surroundings } from "./types.ts";

/** The untouched files that are read when these paths change. */
export const filesAround = (paths: readonly string[]): string[] =>
  paths
    .filter((path) => PYTHON_SETTINGS.includes(nameOf(path)))
    .flatMap((path) => PYTHON_SETTINGS.map((name) => joinPath(folderOf(path), name)));

/** Says which folders are listed when these paths change. */
export function foldersAround(paths: readonly string[]): (folder: string) => boolean {
  const above = new Set(paths.flatMap(foldersAbove));
  const crates = paths.filter((path) => nameOf(path) === CARGO_MANIFEST).map(folderOf);
  const suites = new Set(crates.map((crate) => joinPath(crate, CARGO_TESTS)));
  return (folder) => above.has(folder) || suites.has(folder) || suites.has(folderOf(folder));
}

/** `folders` are those of the base with `written` made to it. */
export function surroundingsOf(
  whole: readonly FileChange[],
  { written, folders, blobs, isFenced }: Source & { readonly written: readonly FileChange[] },
): Surroundings {
  const undone = written.map(({ path, before }) => ({ path, before, after: before }));
  const changes = new Map<string, FileChange>([...undone, ...whole].map((change) => [change.path, change]));
  const renames = new Map(whole.map(({ from, path }) => [from, path]));
  const entriesAt = (path: string) =>
    changes.get(path) ?? { before: fileAt(folders, path), after: fileAt(folders, path) };
  let changedNames: Map<string, Set<string>> | undefined;
  let testMoves: Set<string> | undefined;

  return {
    namesIn(folder) {
      changedNames ??= namesByFolder(changes.keys());
      return [...new Set([...(folders.get(folder)?.keys() ?? []), ...(changedNames.get(folder) ?? [])])];
    },
    has: (path, side) => entriesAt(path)[side] !== null,
    read(path, side) {
      const entry = entriesAt(path)[side];
      return entry?.mode === MODE.symlink || isFenced(path) ? null : textOf(entry, blobs);
    },
    isNew: (path) => changes.get(path)?.before === null && changes.get(path)?.from === undefined,
    destinationOf: (path) => renames.get(path) ?? (changes.get(path)?.after === null ? null : path),
    movesTests(fromFolder, toFolder) {
      testMoves ??= new Set(whole.flatMap(folderMovesOf));
      return testMoves.has(`${fromFolder}\0${toFolder}`);
    },
  };
}

/** Each move of a folder that would have taken a test file where it went. */
function folderMovesOf({ from, path }: FileChange): string[] {
  if (from === undefined || !isTestFile(from)) return [];
  const moves: string[] = [];
  for (let [old, now] = [from, path]; old !== "" && nameOf(old) === nameOf(now);) {
    [old, now] = [folderOf(old), folderOf(now)];
    moves.push(`${old}\0${now}`);
  }
  return moves;
}

function namesByFolder(paths: Iterable<string>): Map<string, Set<string>> {
  const names = new Map<string, Set<string>>();
  for (const path of paths) {
    for (let held = path; held !== ""; held = folderOf(held)) {
      names.getOrInsert(folderOf(held), new Set()).add(nameOf(held));
    }
  }
  return names;
}
