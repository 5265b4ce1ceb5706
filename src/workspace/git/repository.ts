import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../refusal.ts";
import { Git } from "./git.ts";

export interface Repository {
  /** The top of the user's checkout. */
  readonly root: string;
  /** This checkout's git folder, and the one that it shares with the repository's other worktrees. */
  readonly gitDir: string;
  readonly commonDir: string;
  readonly git: Git;
}

/** The repository that holds a folder. */
export async function findRepository(dir: string): Promise<Repository> {
  const query = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"];
  const { exitCode, stdout, stderr } = await new Git(dir).attempt(query);
  if (/not a git repository/.test(stderr)) {
    throw new Refusal(`${resolve(dir)} is not in a git repository. Change to your project, or run "git init" here.`);
  }
  if (exitCode !== 0) throw new Refusal(`Git finds no checkout at ${resolve(dir)}. Change to one. Git says: ${stderr}`);
  const [root, gitDir, commonDir] = stdout.toString().split("\n") as [string, string, string];
  return { root, gitDir, commonDir, git: new Git(root) };
}

const OPERATIONS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply/applying": "am",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Halfway through one of these, the files hold conflict markers or someone else's commit. */
export function refuseUnfinishedOperation({ gitDir }: Repository): void {
  for (const [marker, name] of Object.entries(OPERATIONS)) {
    if (existsSync(join(gitDir, marker))) {
      throw new Refusal(`A git ${name} is in progress. Finish it, or run "git ${name} --abort", and try again.`);
    }
  }
}

export const OWN_IDENTITY = {
  GIT_AUTHOR_NAME: "Planbound",
  GIT_AUTHOR_EMAIL: "planbound@localhost",
  GIT_COMMITTER_NAME: "Planbound",
  GIT_COMMITTER_EMAIL: "planbound@localhost",
};

/** A commit that exists only because a git command wants one. No ref leads to it. */
export const scratchCommit = ({ git }: Repository, tree: string, parent?: string): Promise<string> =>
  git.text(["commit-tree", tree, "-m", "Planbound", ...(parent ? ["-p", parent] : [])], { env: OWN_IDENTITY });
