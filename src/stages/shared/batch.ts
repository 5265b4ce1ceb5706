import { castDraft } from "immer";
import type { Finding } from "../../kernel/types.ts";
import { entriesOf, type Plan, type PlanEntry, permissionsOf } from "../../review/plan.ts";
import { pathsOf } from "../../review/resolve.ts";
import { type BatchUnderReview, isChanged, mayLoseTests, reviewBatch } from "../../review/rules.ts";
import { hasTestName, isTestFile } from "../../review/source/test-files.ts";
import type { PathFacts } from "../../review/types.ts";
import type { ArtifactChanges, Batch, Candidate, Desk, Inspect, ResultOf, Work, Write } from "../types/index.ts";
import { artifactsOf, treeOf } from "./questions.ts";

// The way from a reply to a tree, which every batch takes whoever wrote it.

export const batchFrom = (
  author: string,
  { reply, summary, call }: Pick<ResultOf<"proposed">, "reply" | "summary" | "call">,
): Batch => ({
  author,
  summary,
  reply,
  captured: call?.captured ?? null,
  locked: null,
  candidate: null,
  approved: false,
});

export function inspect(
  desk: Pick<Desk, "work" | "terms">,
  { reply, captured, locked }: Pick<Batch, "reply" | "captured" | "locked">,
  plan = desk.work.plan,
): Inspect {
  const { work } = desk;
  return {
    type: "inspect",
    tree: treeOf(work),
    written: work.written?.change ?? null,
    reply,
    captured,
    locked: locked ?? [],
    rewrites: entriesOf(plan).flatMap(({ path, action }) => (action === "rewrite" ? path : [])),
    fence: work.fence,
    testCommand: work.commands.test,
    artifacts: artifactsOf(desk),
  };
}

export function applyRules(
  work: Work,
  { change, paths, artifacts }: ResultOf<"inspected">,
  author: BatchUnderReview["author"],
  plan = work.plan,
): { readonly findings: readonly Finding[]; readonly candidate: Candidate } {
  const earlier = work.written?.granted ?? [];
  const { findings } = reviewBatch({ plan, batch: paths, fence: work.fence, author, granted: earlier });
  const changed = paths.filter(isChanged);
  const changedPaths = changed.map(({ path }) => path);
  const granted = grantsFor(new Set(changedPaths), [...earlier, ...entriesOf(plan)]);
  return {
    findings: [...findings, ...(artifacts?.findings ?? [])],
    candidate: {
      change,
      paths: changedPaths,
      originalTests: holdsToOriginals(work, plan, changed) ? originalTestsAmong(changed, granted) : [],
      changedCode: codeUnderNewTests(changed, work),
      granted,
      artifacts: artifacts?.changes ?? {},
    },
  };
}

function grantsFor(changed: ReadonlySet<string>, entries: readonly PlanEntry[]): PlanEntry[] {
  const used = entries.filter(({ path, action }) => action !== "edit" && changed.has(path));
  return [...new Map(used.map((entry) => [`${entry.action} ${entry.path}`, entry])).values()];
}

export function describeBrokenRules(findings: readonly Finding[]): string {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  return `The batch broke the ${rules.length > 1 ? "rules" : "rule"} ${rules.join(", ")}.`;
}

function codeUnderNewTests(changed: readonly PathFacts[], { baseline }: Work): string[] {
  const isOfSuite = ({ path }: PathFacts) => isTestFile(path);
  const isNewTest = (facts: PathFacts) => isOfSuite(facts) && (facts.testsGained ?? 0) > 0;
  // On a suite that was already failing, a failure would say nothing about the new tests.
  if (!baseline?.passed || !changed.some(isNewTest)) return [];
  return changed.flatMap((facts) => (isOfSuite(facts) ? [] : facts.path));
}

/**
 * A suite that was failing may itself be at fault, and a plan of nothing but tests says so. Under any other plan, to
 * change what a failing test expects is the easiest way to seem to have mended the code.
 */
function holdsToOriginals({ baseline }: Work, { paths, docs }: Plan, changed: readonly PathFacts[]): boolean {
  const ofDocs = new Set(docs.map(({ path }) => path));
  const isCode = ({ path }: { readonly path: string }) => !isTestFile(path) && !ofDocs.has(path);
  return baseline !== null && (baseline.passed || paths.some(isCode) || changed.some(isCode));
}

function originalTestsAmong(changed: readonly PathFacts[], granted: readonly PlanEntry[]): string[] {
  const suite = changed.filter(({ editsTestFile }) => editsTestFile);
  if (suite.length === 0) return [];
  const permissions = permissionsOf(granted);
  // A test that may be rewritten stays as it is now, and so must the helpers that it may rely on.
  const keepsHelpers = suite.some(
    (facts) => mayLoseTests(facts, permissions) && facts.change !== "deleted" && hasTestName(facts.path),
  );
  const edited = suite.filter(
    (facts) => !mayLoseTests(facts, permissions) && (!keepsHelpers || hasTestName(facts.from ?? facts.path)),
  );
  if (edited.length === 0) return [];
  // New tests step aside too: they may rely on the edits, or hold tests that were moved out of the originals.
  const added = changed.filter(
    ({ path, change, from, testsGained }) =>
      change === "added" && !from && (hasTestName(path) || (testsGained && isTestFile(path))),
  );
  return [...edited, ...added].flatMap(pathsOf);
}

export const write = ({ base }: Work, { change }: Candidate): Write => ({ type: "write", base, change });

export function recordWritten(desk: Desk, candidate: Candidate, author: string, tree: string): void {
  desk.next.written = castDraft({ ...candidate, author, tree, tests: null });
  recordArtifacts(desk, candidate.artifacts);
}

export function recordArtifacts({ work, next }: Desk, changes: ArtifactChanges): void {
  if (Object.keys(changes).length === 0) return;
  const kept = Object.entries({ ...work.artifacts, ...changes }).flatMap(([path, id]) => (id ? [[path, id]] : []));
  next.artifacts = Object.fromEntries(kept);
}
