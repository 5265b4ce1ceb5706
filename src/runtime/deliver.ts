import { Refusal } from "../refusal.ts";
import { type Applied, applyToCheckout } from "../workspace/git/apply.ts";
import { applyToBranch } from "../workspace/git/branch.ts";
import type { Delivery } from "../workspace/git/merge.ts";
import { markApplied } from "../workspace/git/refs.ts";
import { findRepository, type Repository } from "../workspace/git/repository.ts";
import type { RunResult } from "./record/result.ts";

/** What a run delivered or, failing that, its last approved batch. Null if it wrote nothing. */
async function changeOf({ git }: Repository, run: RunResult): Promise<Delivery | null> {
  const tree = run.tree ?? run.writtenTree;
  if (tree === null || tree === run.base) return null;
  const types = await git.text(["cat-file", "--batch-check"], { input: `${run.base}\n${tree}\n` });
  if (types.includes("missing")) {
    throw new Refusal(
      `This repository does not hold the trees of run ${run.id}. Use the one that it ran in, or run it again.`,
    );
  }
  return { base: run.base, tree };
}

/** A run's change as a patch that "git apply" accepts. Empty if the run wrote nothing. */
export async function diffRun(dir: string, run: RunResult): Promise<Buffer> {
  const repository = await findRepository(dir);
  const change = await changeOf(repository, run);
  if (!change) return Buffer.alloc(0);
  return repository.git.bytes(["diff-tree", "-p", "-M", "--binary", change.base, change.tree]);
}

export interface ApplyOptions {
  /** Commits the change to this new branch, and leaves the checkout alone. */
  readonly branch?: string | undefined;
  /** Accepts the last approved batch of a run that did not succeed. */
  readonly unverified?: boolean | undefined;
}

export interface ApplyResult extends Applied {
  readonly id: string;
  readonly branch: string | null;
  /** Whether the resulting tree is exactly one that the tests passed on. */
  readonly tested: boolean;
}

/** The only operation that touches the user's files or branches. It rejects with a `Conflict` rather than overwrite. */
export async function applyRun(
  dir: string,
  run: RunResult,
  { branch, unverified }: ApplyOptions = {},
): Promise<ApplyResult> {
  const repository = await findRepository(dir);
  const change = await changeOf(repository, run);
  if (!change) throw new Refusal(`Run ${run.id} wrote nothing to apply. See why with "planbound report ${run.id}".`);
  if (run.status !== "succeeded" && !unverified) {
    throw new Refusal(
      `Run ${run.id} did not succeed (${run.status}). To take its last approved batch anyway, add --unverified.`,
    );
  }
  const message = (run.status === "succeeded" && run.summary) || run.task;
  const applied = await (branch === undefined
    ? applyToCheckout(repository, change)
    : applyToBranch(repository, change, branch, message.replaceAll("\0", "")));
  // The change is in place, whether or not "clean" can later be told so.
  await markApplied(repository, run.id, change.tree).catch(() => {});
  return {
    id: run.id,
    branch: branch ?? null,
    ...applied,
    tested: run.tests === "passed" && applied.tree === run.tree,
  };
}
