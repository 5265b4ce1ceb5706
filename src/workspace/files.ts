import fs from "node:fs";
import { join } from "node:path";
import { parentsOf } from "../review/paths.ts";

/** What is at a path, without following a link there. A path that leads through a file holds nothing. */
export function statOf(path: fs.PathLike): fs.Stats | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** What is at a path as git sees it: whatever lies beyond a link belongs to somewhere else. */
export function statBeneath(root: string, path: string): fs.Stats | undefined {
  const isReachable = parentsOf(path).every((folder) => statOf(join(root, folder))?.isDirectory());
  return isReachable ? statOf(join(root, path)) : undefined;
}

/** Whether a path leads to a folder, perhaps through links. */
export const leadsToFolder = (path: string) => fs.existsSync(`${path}/`) && fs.statSync(path).isDirectory();

/** Joins as bytes, since a name on disk need not be UTF-8. */
export const joinBytes = (folder: string | Buffer, name: Buffer) =>
  Buffer.concat([Buffer.from(folder), Buffer.from("/"), name]);

/** Gives the owner back full use of a folder. */
export function unlockFolder(folder: fs.PathLike): void {
  const { mode } = fs.lstatSync(folder);
  if ((mode & 0o700) !== 0o700) fs.chmodSync(folder, mode | 0o700);
}

/** Removes whatever is at a path. Unlike `rmSync`, it is not stopped by read-only folders. */
export function removeAll(path: string | Buffer): void {
  const stats = statOf(path);
  if (stats?.isDirectory()) removeFolder(path);
  else if (stats) fs.unlinkSync(path);
}

function removeFolder(folder: string | Buffer): void {
  unlockFolder(folder);
  for (const name of fs.readdirSync(folder, "buffer")) removeAll(joinBytes(folder, name));
  fs.rmdirSync(folder);
}

/** Every entry beneath a folder that is not itself a folder. Links are not followed. */
export function filesBeneath(folder: string): { path: string; isLink: boolean }[] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = `${folder}/${entry.name}`;
    return entry.isDirectory() ? filesBeneath(path) : { path, isLink: entry.isSymbolicLink() };
  });
}

/** Stands in an empty folder that a command left. */
export const FOLDER_MARK = ".planbound-empty";

export const isFolderMark = (path: string) => path.endsWith(`/${FOLDER_MARK}`);
