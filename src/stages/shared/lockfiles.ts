import type { Finding } from "../../kernel/types.ts";
import { lockfileEntries } from "../../review/lockfiles.ts";
import { nameOf } from "../../review/paths.ts";
import type { Plan, PlanEntry } from "../../review/plan.ts";
import type { Lock, ResultOf, Work } from "../types/index.ts";
import { describeExit } from "./verification.ts";

// Planning a manifest plans its lockfile, which the lock command then writes.

/** Adds the entries that follow from a plan, so that everything which may change can be read in it. */
export function withLockfiles(plan: Plan, work: Work, inherited: readonly PlanEntry[] = []): Plan {
  const lockfiles = lockfileEntries(plan.paths, work.lockfiles, work.commands.lock !== null);
  const keyOf = ({ path, action, lockfileOf }: PlanEntry) => JSON.stringify([path, action, lockfileOf]);
  const entries = new Map([...plan.paths, ...lockfiles, ...inherited].map((entry) => [keyOf(entry), entry]));
  return { ...plan, paths: [...entries.values()] };
}

/** Go's own tool takes the dependencies from the sources' imports, and writes them into the manifest too. */
function lockedFiles({ path, lockfileOf: manifest }: PlanEntry, touched: ReadonlySet<string>): string[] {
  if (manifest === undefined) return [];
  if (nameOf(manifest) !== "go.mod") return touched.has(manifest) ? [path] : [];
  return touched.has(manifest) || [...touched].some((source) => source.endsWith(".go")) ? [manifest, path] : [];
}

/** The lock command runs on a model's manifest, so it waits until the rules have passed that manifest. */
export function lockFor({ commands, base }: Work, { change, paths }: ResultOf<"inspected">, plan: Plan): Lock | null {
  if (commands.lock === null) return null;
  const touched = new Set(paths.flatMap(({ path, earlier }) => (earlier ? [] : path)));
  const lockfiles = [...new Set(plan.paths.flatMap((entry) => lockedFiles(entry, touched)))];
  if (lockfiles.length === 0) return null;
  return { type: "lock", base, change, lockfiles, command: commands.lock, timeoutMs: commands.timeoutMs };
}

export const describeLockFailure = ({ exitCode, log }: ResultOf<"locked">): Finding => ({
  rule: "lock-failed",
  path: null,
  message: `The lock command ${describeExit(exitCode)}. Correct the manifest.`,
  evidence: log,
});
