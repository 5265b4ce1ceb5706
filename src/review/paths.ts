export const MODE = {
  file: "100644",
  executable: "100755",
  symlink: "120000",
  submodule: "160000",
  folder: "40000",
} as const;

const MAX_NAME_BYTES = 255;
export const MAX_PATH_LENGTH = 1024;

export const withoutDotSlash = (path: string) => path.replace(/^(?:\.\/)+/, "");

/** "" for a path in the root. */
export const folderOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export const joinPath = (folder: string, name: string) => (folder === "" ? name : `${folder}/${name}`);

/** The folders that hold a path, nearest first and ending with the root. */
export function foldersAbove(path: string): string[] {
  const folders = [folderOf(path)];
  for (const folder of folders) if (folder !== "") folders.push(folderOf(folder));
  return folders;
}

/** The folders between a root and a path beneath it, outermost first. */
export const parentsOf = (path: string) => foldersAbove(path).slice(0, -1).reverse();

/** Names that fold alike are one file on a default macOS or Windows disk. HFS+ also drops the invisible characters. */
export const foldName = (name: string) =>
  /^[ -~]*$/.test(name)
    ? name.toLowerCase()
    : name
        .normalize("NFC")
        .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "")
        .toUpperCase()
        .toLowerCase();

/** Windows ignores trailing dots and spaces, and also knows the folder by a short name and by its data streams. */
const GIT_FOLDER = /(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])/;

const isNameTooLong = (name: string) => new TextEncoder().encode(name).length > MAX_NAME_BYTES;

/** Why a path is unsafe in any tree, or null. */
export function describeUnsafeName(path: string): string | null {
  if (/^(?:[/\\]|[a-z]:[/\\])/i.test(path)) return "is an absolute path";
  if (/(?:^|[/\\])\.\.(?:$|[/\\])/.test(path)) return 'climbs with ".."';
  if (path.includes("\0") || !path.isWellFormed()) return "holds a character that no file name can";
  if (GIT_FOLDER.test(foldName(path))) return "is inside a git folder";
  if (/(?:^|\/)\.?(?:$|\/)/.test(path)) return 'has an empty or "." part';
  // No character takes more than three bytes for each of its UTF-16 units, so short paths need no encoding.
  const mayBeTooLong = path.length * 3 > MAX_NAME_BYTES;
  if (mayBeTooLong && (path.length > MAX_PATH_LENGTH || path.split("/").some(isNameTooLong))) return "is too long";
  return null;
}

/** Fills in the two placeholders of a Markdown workflow whose artifacts are in `folder`. */
export const withPlaceholders = (text: string, folder: string) =>
  text.replace(/\{(@artifacts_path|task_id)\}/g, (_, name) => (name === "task_id" ? nameOf(folder) : folder));
