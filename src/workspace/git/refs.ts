import type { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

// What runs leave in a repository, and how it goes again.

const REFS = "refs/planbound/";

export const refOf = (run: string, name: string) => `${REFS}${run}/${name}`;

/** Saves trees from garbage collection. The refs name no commit, so "git log --all" stays as it was. */
export async function keepTrees(git: Git, run: string, trees: readonly string[]): Promise<void> {
  const input = [...new Set(trees)].map((tree) => `update ${refOf(run, tree)} ${tree}\n`).join("");
  if (input !== "") await git.bytes(["update-ref", "--stdin"], { input });
}

const refsOf = async ({ git }: Repository) =>
  (await git.text(["for-each-ref", "--format=%(refname)", REFS])).split("\n");

export const markApplied = ({ git }: Repository, run: string, tree: string) =>
  git.bytes(["update-ref", refOf(run, "applied"), tree]);

export async function wasApplied(repository: Repository): Promise<(run: string) => boolean> {
  const refs = new Set(await refsOf(repository));
  return (run) => refs.has(refOf(run, "applied"));
}

export async function removeRefs(repository: Repository, runs: readonly string[]): Promise<void> {
  const gone = new Set(runs);
  const refs = (await refsOf(repository)).filter((ref) => gone.has(ref.slice(REFS.length).split("/")[0] as string));
  await repository.git.bytes(["update-ref", "--stdin"], { input: refs.map((ref) => `delete ${ref}\n`).join("") });
}
