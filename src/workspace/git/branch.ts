import { Refusal } from "../../refusal.ts";
import { type Applied, Conflict } from "./apply.ts";
import { changesBetween } from "./changes.ts";
import type { Git } from "./git.ts";
import { type Delivery, merge } from "./merge.ts";
import { OWN_IDENTITY, type Repository } from "./repository.ts";

/** Commits the change alone onto HEAD as a new branch. Uncommitted work that the run saw is not published with it. */
export async function applyToBranch(
  repository: Repository,
  delivery: Delivery,
  branch: string,
  message: string,
): Promise<Applied> {
  const { git } = repository;
  const ref = await newRefFor(git, branch);
  const head = await readHead(git);
  const { tree, conflicts } = await merge(repository, head.tree, delivery);
  if (conflicts.length > 0) {
    throw new Conflict(conflicts, "the change rests on work that HEAD does not have in", "Apply it without --branch.");
  }
  const env = (await hasIdentity(git)) ? {} : OWN_IDENTITY;
  const commit = await git.text(["commit-tree", tree, "-p", head.commit], { input: `${message}\n`, env });
  // The empty old value makes git refuse a branch that has appeared in the meantime.
  const { exitCode, stderr } = await git.attempt(["update-ref", ref, commit, ""]);
  if (exitCode !== 0) throw new Refusal(`Cannot make the branch ${branch}. Choose another name. Git says: ${stderr}`);
  return { written: (await changesBetween(git, head.tree, tree)).map(({ path }) => path), tree };
}

async function newRefFor(git: Git, branch: string): Promise<string> {
  const ref = `refs/heads/${branch}`;
  if (/^-|^(?:HEAD|@)$/.test(branch) || !(await git.succeeds(["check-ref-format", ref]))) {
    throw new Refusal(`"${branch}" is not a valid branch name. Choose another.`);
  }
  if (await git.succeeds(["show-ref", "--verify", "-q", ref])) {
    throw new Refusal(`The branch ${branch} exists. Choose a new name.`);
  }
  return ref;
}

async function readHead(git: Git): Promise<{ commit: string; tree: string }> {
  const { exitCode, stdout } = await git.attempt(["rev-parse", "--verify", "-q", "HEAD"]);
  if (exitCode !== 0) {
    throw new Refusal("The repository has no commit to branch from. Commit first, or apply without --branch.");
  }
  const commit = stdout.toString().trim();
  return { commit, tree: await git.text(["rev-parse", `${commit}^{tree}`]) };
}

const hasIdentity = async (git: Git) =>
  (await git.succeeds(["var", "GIT_AUTHOR_IDENT"])) && git.succeeds(["var", "GIT_COMMITTER_IDENT"]);
