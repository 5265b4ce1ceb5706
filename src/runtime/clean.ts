import type { Journal } from "../journal/types.ts";
import { expireSlots } from "../workspace/git/expiry.ts";
import { removeRefs, wasApplied } from "../workspace/git/refs.ts";
import { findRepository } from "../workspace/git/repository.ts";
import type { RunResult } from "./record/result.ts";
import { Summary } from "./record/summary.ts";

const DAY_MS = 86_400_000;

export interface CleanOptions {
  /** What has been idle for this many days is old. */
  readonly days: number;
  /** Removes old runs that hold unapplied work too. */
  readonly force?: boolean | undefined;
  readonly dryRun?: boolean | undefined;
  readonly cacheDir?: string | undefined;
  /** Told of the unapplied work before anything is removed. */
  readonly onUnapplied?: (runs: readonly Unapplied[]) => void;
}

export interface Unapplied extends Pick<RunResult, "id" | "task" | "status" | "changed"> {
  readonly holds: string;
}

export interface CleanResult {
  readonly removed: readonly string[];
  /** They are among the removed only with `force`. */
  readonly unapplied: readonly Unapplied[];
  readonly checkouts: number;
}

function describeWork(run: RunResult, isApplied: boolean): string | null {
  if (run.status === "waiting") return "a question that waits for an answer";
  if (run.status === "running" || run.resumable) return "work that can be resumed";
  if (isApplied) return null;
  if (run.changed.length > 0) return "a change that was never applied";
  if (run.status !== "succeeded" && run.writtenTree !== null) return "an approved batch that was never applied";
  return Object.keys(run.artifacts).some((path) => !path.endsWith("/plan.md")) ? "artifacts" : null;
}

/** Removes old runs with their refs, and old scratch checkouts. It leaves alone whatever a process is using. */
export async function clean(dir: string, journal: Journal, options: CleanOptions): Promise<CleanResult> {
  const { days, force, dryRun = false, cacheDir, onUnapplied } = options;
  const repository = await findRepository(dir);
  const cutoffMs = Date.now() - days * DAY_MS;
  const isApplied = await wasApplied(repository);
  const old: { readonly id: string; readonly length: number }[] = [];
  const unapplied: Unapplied[] = [];
  for (const { id, startedAtMs } of await journal.list()) {
    const entries = startedAtMs > cutoffMs || (await journal.hasHost(id)) ? [] : await journal.read(id);
    if ((entries.at(-1)?.event.atMs ?? Infinity) > cutoffMs) continue;
    const run = new Summary(entries).result();
    // Its workers may need its refs.
    if (run.temporal && run.endedAtMs === null) continue;
    const holds = describeWork(run, isApplied(id));
    if (holds !== null) unapplied.push({ id, task: run.task, status: run.status, changed: run.changed, holds });
    if (holds === null || force) old.push({ id, length: entries.length });
  }
  onUnapplied?.(unapplied);
  // The journal goes first: a ref without its run wastes room, whereas a run without its refs has lost its change.
  const removed = dryRun ? old.map(({ id }) => id) : await journal.remove(old);
  if (!dryRun) await removeRefs(repository, removed);
  const checkouts = await expireSlots(repository, { cacheDir, cutoffMs, dryRun });
  // This needs room on the disk, so it comes last.
  if (!dryRun && removed.length > 0) await journal.compact();
  return { removed, unapplied, checkouts };
}
