import { Git, splitFields, withSettings } from "./git.ts";
import { OWN_IDENTITY, type Repository } from "./repository.ts";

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
export async function merge({ gitDir }: Repository, ours: string, { base, tree }: Delivery): Promise<Merged> {
  if (ours === base || ours === tree) return { tree, conflicts: [] };
  // Outside the checkout, git sees no .gitattributes. The merge drivers named there could drop the change without a
  // word ("ours"), or mix uncommitted lines into a branch ("union").
  const git = new Git(gitDir, [`--git-dir=${gitDir}`, ...withSettings("merge.default=text", "merge.renames=true")]);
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
