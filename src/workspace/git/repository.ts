import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { Refusal } from "../../refusal.ts";
import { Git, splitFields, withSettings } from "./git.ts";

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
export async function refuseUnfinishedOperation({ gitDir, git }: Repository): Promise<void> {
  const has = (name: string) => existsSync(join(gitDir, name));
  for (const [marker, name] of Object.entries(OPERATIONS)) {
    const mayBeInTable = marker.endsWith("_HEAD") && has("reftable");
    if (has(marker) || (mayBeInTable && (await git.succeeds(["rev-parse", "--verify", "-q", marker])))) {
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
export async function gitInFolder(repository: Repository, folder: string, index: string): Promise<Git> {
  // The user's disk may not keep modes well. Here, every change must show.
  const settings = withSettings("core.fileMode=true", ...(await filtersAtHome(repository)));
  const env = { GIT_INDEX_FILE: index, PLANBOUND_ROOT: repository.root };
  return new Git(folder, [`--git-dir=${repository.gitDir}`, `--work-tree=${folder}`, ...settings], env);
}

/**
 * The user's filters, made to start in the user's own checkout. Git would start them in the other folder, where a
 * relative path or an import finds a model's code, and runs it outside the sandbox.
 */
async function filtersAtHome({ git }: Repository): Promise<string[]> {
  const { stdout } = await git.attempt(["config", "-z", "--get-regexp", "^filter\\..*\\.(clean|smudge|process)$"]);
  const goHome = 'cd "$PLANBOUND_ROOT" || exit; unset GIT_WORK_TREE GIT_INDEX_FILE;';
  // Each field is a key, a line break and a value. An empty value turns a filter off.
  return splitFields(stdout).map((field) =>
    field.replace(/\n(.*)/s, (_, command) => `=${command && goHome}${command}`),
  );
}
