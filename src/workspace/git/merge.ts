import { join } from "node:path";
import { type HashName, hashNameOf, idOf } from "../../objects/store.ts";
import { Git, splitFields, withSettings } from "./git.ts";
import { OWN_IDENTITY, type Repository } from "./repository.ts";
import { inScratchFolder } from "./scratch.ts";
import { writeGitFolder } from "./throwaway.ts";

/** A run's change: from the tree that it started on, to the tree that it wrote. */
export interface Delivery {
  readonly base: string;
  readonly tree: string;
}

export interface Merged {
  readonly tree: string;
  readonly conflicts: readonly string[];
}

/** Makes a change to another tree than its base. It adds objects, and touches no file, index or ref. */
export async function merge(repository: Repository, ours: string, delivery: Delivery): Promise<Merged> {
  const { base, tree } = delivery;
  if (ours === base || ours === tree) return { tree, conflicts: [] };
  return inScratchFolder((folder) =>
    mergeWith(gitWithoutAttributes(repository, folder, hashNameOf(base)), ours, delivery),
  );
}

/**
 * A merge driver could drop the change without a word ("ours"), or mix uncommitted lines into a branch ("union"). Only
 * a git folder of its own keeps git from every file of attributes that could name one. Objects and settings are the user's.
 */
function gitWithoutAttributes({ commonDir }: Repository, folder: string, hash: HashName): Git {
  writeGitFolder(folder, hash, {
    HEAD: "ref: refs/heads/none\n",
    config: `[include]\n\tpath = ${JSON.stringify(join(commonDir, "config"))}\n`,
  });
  const nothing = idOf({ type: "tree", bytes: new Uint8Array() }, hash);
  const settings = withSettings(
    ...["core.bare=true", "core.attributesFile=/dev/null", `attr.tree=${nothing}`],
    ...["merge.default=text", "merge.renames=true", "merge.renormalize=false"],
  );
  const env = { GIT_OBJECT_DIRECTORY: join(commonDir, "objects"), GIT_ATTR_NOSYSTEM: "1" };
  return new Git(folder, [`--git-dir=${folder}`, ...settings], env);
}

async function mergeWith(git: Git, ours: string, { base, tree }: Delivery): Promise<Merged> {
  const commit = (...args: string[]) => git.text(["commit-tree", "-m", "Planbound", ...args], { env: OWN_IDENTITY });
  // Giving both sides the run's base as their parent makes it the merge base, whatever the history has become.
  const parent = await commit(base);
  const sides = await Promise.all([ours, tree].map((side) => commit(side, "-p", parent)));

  const command = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ...sides];
  const { exitCode, stdout, stderr } = await git.attempt(command);
  const [merged, ...conflicts] = splitFields(stdout);
  if (!merged) throw new Error(`git merge-tree failed, and needs git 2.38 or later: ${stderr}`);
  // Some conflicts between renamed folders belong to no one file.
  return { tree: merged, conflicts: exitCode !== 0 && conflicts.length === 0 ? ["a renamed folder"] : conflicts };
}
