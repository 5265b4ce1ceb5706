import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../refusal.ts";
import { Git, withSettings } from "./git.ts";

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
  const lines = stdout.toString().split("\n").slice(0, -1);
  if (lines.length !== 3) {
    throw new Refusal("Planbound needs git 2.38 or later, and a repository with no line break in its own path.");
  }
  const [root, gitDir, commonDir] = lines as [string, string, string];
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

/** Git with another folder as its checkout, and another index. Objects and settings are still the user's. */
export function gitInFolder({ gitDir }: Repository, folder: string, index: string): Git {
  // The user's disk may not keep modes or times well. Here, every change must show.
  const settings = withSettings("core.fileMode=true", "core.checkStat=default");
  return new Git(folder, [`--git-dir=${gitDir}`, `--work-tree=${folder}`, ...settings], { GIT_INDEX_FILE: index });
}
