import { accessSync, constants, statSync } from "node:fs";
import { join } from "node:path";

/** Going by two absolute paths alone. A folder counts as being within itself. */
export const isWithin = (path: string, folder: string) => `${path}/`.startsWith(join(folder, "/"));

export function isFile(path: string, access = constants.F_OK): boolean {
  try {
    accessSync(path, access);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const isExecutable = (path: string): boolean => isFile(path, constants.X_OK);

export const findProgram = (name: string, folders: readonly string[]): string | undefined =>
  folders.map((folder) => join(folder, name)).find(isExecutable);
