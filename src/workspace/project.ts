import { constants, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isFile } from "../process/paths.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { isEnvironmentFile } from "../review/fence.ts";

// Reading the user's own files, as they are on disk.

export const isConfigName = (name: string) => /^planbound\.ya?ml$/i.test(name);

export function readConfigs(root: string): Map<string, Uint8Array> {
  const read = (name: string) => {
    try {
      return readFileSync(join(root, name));
    } catch (error) {
      throw new Refusal(`Cannot read ${name} (${messageOf(error)}). Mend it, or remove it.`);
    }
  };
  const names = readdirSync(root).filter(isConfigName);
  return new Map(names.map((name) => [name, read(name)]));
}

/** Null if there is no such file. */
export const readProjectFile = (root: string, path: string): Uint8Array | null =>
  isFile(join(root, path)) ? readFileSync(join(root, path)) : null;

export const readEnvironmentFiles = (root: string): string[] =>
  readdirSync(root)
    .filter(isEnvironmentFile)
    .map((name) => join(root, name))
    .filter((path) => isFile(path, constants.R_OK))
    .map((path) => readFileSync(path, "utf8"));
