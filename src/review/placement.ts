import { describeUnsafeName, folderOf, foldersAbove, foldName, joinPath, MODE, nameOf, parentsOf } from "./paths.ts";
import type { Resolution } from "./resolve.ts";
import { decodeText } from "./text.ts";
import type { Blobs, Folders } from "./types.ts";

const KIND: Readonly<Record<string, string>> = {
  [MODE.folder]: "folder",
  [MODE.symlink]: "symbolic link",
  [MODE.submodule]: "submodule",
};
const kindOf = (mode: string) => KIND[mode] ?? "file";

/** The names in the folders that a batch reaches, changed in step with that batch. */
class Layout {
  readonly #original: Folders;
  readonly #modes = new Map<string, Map<string, string>>();
  readonly #folded = new Map<string, Map<string, string>>();

  constructor(original: Folders) {
    this.#original = original;
  }

  #modesIn(folder: string): Map<string, string> {
    return this.#modes.getOrInsertComputed(
      folder,
      () => new Map(Array.from(this.#original.get(folder) ?? [], ([name, { mode }]) => [name, mode])),
    );
  }

  /** Built on first use, so all removals must come before the first `place`. */
  #foldedIn(folder: string): Map<string, string> {
    return this.#folded.getOrInsertComputed(
      folder,
      () => new Map(Array.from(this.#modesIn(folder).keys(), (name) => [foldName(name), name])),
    );
  }

  remove(path: string): void {
    const folder = folderOf(path);
    const modes = this.#modesIn(folder);
    modes.delete(nameOf(path));
    if (modes.size === 0 && folder !== "") this.remove(folder);
  }

  /** Adds a new file, or says what stands in its way. */
  place(path: string): string | null {
    for (const part of [...parentsOf(path), path]) {
      const [folder, name] = [folderOf(part), nameOf(part)];
      const mode = this.#modesIn(folder).get(name);
      if (mode === undefined) {
        const twin = this.#foldedIn(folder).get(foldName(name));
        if (twin !== undefined) return `differs from ${joinPath(folder, twin)} only by case or Unicode form`;
        this.#foldedIn(folder).set(foldName(name), name);
        this.#modesIn(folder).set(name, part === path ? MODE.file : MODE.folder);
      } else if (part === path) {
        return `is a ${kindOf(mode)}`;
      } else if (mode !== MODE.folder) {
        return `lies beneath the ${kindOf(mode)} ${part}`;
      }
    }
    return null;
  }
}

/** Only leading ".." parts can be followed on paper: after any other part, they may climb out of another link. */
function leadsOut(path: string, target: string | null): boolean {
  if (target === null) return true;
  const parts = target.replace(/(?<=.)\/+$/, "").split("/");
  const rest = parts.filter((part) => part !== ".");
  let climbs = 0;
  while (rest[climbs] === "..") climbs += 1;
  if (climbs >= foldersAbove(path).length) return true;
  return climbs < rest.length && describeUnsafeName(rest.slice(climbs).join("/")) !== null;
}

/** Why paths cannot safely be placed in the tree that a batch leads to, by path. */
export function findMisplaced(batch: readonly Resolution[], folders: Folders, blobs: Blobs): Map<string, string> {
  const layout = new Layout(folders);
  for (const { path, before, after } of batch) if (before && !after) layout.remove(path);

  const misplaced = new Map<string, string>();
  for (const { path, before, after, unsafe } of batch) {
    const isNewLink = after?.mode === MODE.symlink && after !== before;
    const why =
      describeUnsafeName(path) ??
      unsafe ??
      (before ? null : layout.place(path)) ??
      (isNewLink && leadsOut(path, decodeText(blobs.get(after.id))) ? "is a link out of the repository" : null);
    if (why) misplaced.set(path, why);
  }
  return misplaced;
}
