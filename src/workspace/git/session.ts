import { type GitObject, hashNameOf } from "../../objects/store.ts";
import { isLockfile } from "../../review/lockfiles.ts";
import { MODE } from "../../review/paths.ts";
import { readConfigs, readEnvironmentFiles, readProjectFile } from "../project.ts";
import { detectTestCommand } from "../toolchains/detect.ts";
import { projectAt } from "../toolchains/project.ts";
import type { Session } from "../types.ts";
import { diffTrees } from "./changes.ts";
import { type Git, joinFields } from "./git.ts";
import { openJobs } from "./jobs.ts";
import { listTree, pathsIn } from "./listing.ts";
import { readObjects, storeObjects } from "./objects.ts";
import { keepTrees } from "./refs.ts";
import { findRepository } from "./repository.ts";
import { openPool } from "./slot.ts";
import { committedTree, takeSnapshot } from "./snapshot.ts";
import { undoInterruptedApply } from "./staging.ts";

const UNDONE_WARNING = "An earlier apply was interrupted. Its changes were undone.";
const SUBMODULE_WARNING =
  "Submodules and nested repositories are empty where the tests run, and a batch cannot change them.";

export async function openSession(dir: string, cacheDir: string): Promise<Session> {
  const repository = await findRepository(dir);
  const { root, git } = repository;
  const pool = openPool(repository, cacheDir);
  const wasUndone = await undoInterruptedApply(repository);
  const base = await listTree(git, await takeSnapshot(repository));
  const submodules = pathsIn(base, (_path, { mode }) => mode === MODE.submodule);

  return {
    root,
    base: base.tree,
    lockfiles: pathsIn(base, isLockfile),
    configs: readConfigs(root),
    environmentFiles: readEnvironmentFiles(root),
    detectedTest: detectTestCommand(projectAt(root)),
    warnings: [...(wasUndone ? [UNDONE_WARNING] : []), ...(submodules.length > 0 ? [SUBMODULE_WARNING] : [])],
    readFile: (path) => readProjectFile(root, path),
    uncommitted: async () => diffTrees(git, await committedTree(git), base.tree),
    read: (ids) => readObjects(git, ids),
    async keep(run, tree, objects, paths) {
      await storeWritten(git, tree, objects, paths);
      await keepTrees(git, run, [tree]);
    },
    ...openJobs(repository, pool, base),
  };
}

export async function storeWritten(
  git: Git,
  tree: string,
  objects: ReadonlyMap<string, GitObject>,
  paths: readonly string[],
): Promise<void> {
  await refuseFiltered(git, paths);
  if (objects.size > 0) await storeObjects(git, [...objects.values()], hashNameOf(tree));
}

/** A batch holds a file's stored form. Behind a filter, that is a pointer or a cipher rather than the file. */
async function refuseFiltered(git: Git, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  // Each answer is three fields: the path, the attribute and its value.
  const fields = await git.fields(["check-attr", "-z", "--stdin", "filter"], { input: joinFields(paths) });
  const filtered = paths.find((_, index) => !["unspecified", "unset"].includes(fields[index * 3 + 2] as string));
  if (filtered) throw new Error(`${filtered} is stored through a git filter such as LFS. Change it by hand.`);
}
