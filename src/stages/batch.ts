import type { Finding } from "../kernel/types.ts";
import { entriesOf, permissionsOf } from "../review/plan.ts";
import { pathsOf } from "../review/resolve.ts";
import { type BatchUnderReview, isChanged, mayLoseTests, reviewBatch } from "../review/rules.ts";
import { hasTestName, isTestFile } from "../review/source/test-files.ts";
import type { PathFacts } from "../review/types.ts";
import { treeOf } from "./questions.ts";
import type { Batch, Candidate, Inspect, ResultOf, Work, Write } from "./types.ts";

// The way from a reply to a tree, which every batch takes whoever wrote it.

export const batchFrom = (author: string, { reply, summary, call }: ResultOf<"proposed">): Batch => ({
  author,
  summary,
  reply,
  captured: call?.captured ?? null,
  locked: null,
  candidate: null,
  approved: false,
});

export const inspect = (work: Work, { reply, captured, locked }: Batch): Inspect => ({
  type: "inspect",
  tree: treeOf(work),
  written: work.written?.change ?? null,
  reply,
  captured,
  locked: locked ?? [],
  rewrites: entriesOf(work.plan).flatMap(({ path, action }) => (action === "rewrite" ? path : [])),
  fence: work.fence,
  testCommand: work.commands.test,
});

export function applyRules(
  work: Work,
  { change, paths }: ResultOf<"inspected">,
  author: BatchUnderReview["author"],
): { readonly findings: readonly Finding[]; readonly candidate: Candidate } {
  const { findings } = reviewBatch({ plan: work.plan, batch: paths, fence: work.fence, author });
  const changed = paths.filter(isChanged);
  return {
    findings,
    candidate: { change, paths: changed.map(({ path }) => path), originalTests: originalTestsAmong(changed, work) },
  };
}

function originalTestsAmong(changed: readonly PathFacts[], { plan, baseline }: Work): string[] {
  // A suite that was already failing says nothing about the new code.
  if (!baseline?.passed || !changed.some(({ editsTestFile }) => editsTestFile)) return [];
  const permissions = permissionsOf(entriesOf(plan));
  const suite = changed.filter(({ editsTestFile }) => editsTestFile);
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
