import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { leadsToFolder } from "../files.ts";
import { readProjectFile } from "../project.ts";

/** A project's files, on disk or in a commit. */
export interface Project {
  readonly root: string;
  has(path: string): boolean;
  /** Empty where there is none. Of a commit, only the files that are `isTelling` can be read. */
  textOf(path: string): string;
  namesIn(folder: string): readonly string[];
}

/** What a project's files suggest. `test` is given where it has to go with the setup. */
export interface Suggested {
  readonly test?: string;
  readonly setup?: string;
  /** It changes as little of the lockfile as it can, and runs no script of any package. */
  readonly lock?: string;
}

/** A run does not see the files that git ignores, so the project is taken to be without those in `ignored`. */
export const projectAt = (root: string, ignored: readonly string[] = []): Project => ({
  root,
  has: (path) => !ignored.includes(path) && existsSync(join(root, path)),
  // The decoder drops a byte order mark.
  textOf: (path) => new TextDecoder().decode(readProjectFile(root, path) ?? undefined),
  namesIn: (folder) => (leadsToFolder(join(root, folder)) ? readdirSync(join(root, folder)) : []),
});

export const has = (project: Project, ...paths: string[]) => paths.some(project.has);
