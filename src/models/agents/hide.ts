import { lstatSync, renameSync, rmSync } from "node:fs";

const SUFFIX = ".hidden-by-planbound";

const exists = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Renames these files and folders while `work` runs. They are back the moment it is aborted, when the loan ends. */
export async function whileHidden<T>(
  paths: readonly string[],
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const hidden: string[] = [];
  const restore = () => {
    for (const path of hidden.splice(0)) {
      // What the agent wrote in an entry's place, or deleted, is its change, for the rules to judge.
      if (exists(path)) rmSync(path + SUFFIX, { recursive: true, force: true });
      else if (exists(path + SUFFIX)) renameSync(path + SUFFIX, path);
    }
  };
  signal.addEventListener("abort", restore);
  try {
    for (const path of paths.filter(exists)) {
      renameSync(path, path + SUFFIX);
      hidden.push(path);
    }
    return await work();
  } finally {
    signal.removeEventListener("abort", restore);
    restore();
  }
}
