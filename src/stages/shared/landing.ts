import type { Finding } from "../../kernel/types.ts";
import { NO_PLAN, type Plan } from "../../review/plan.ts";
import { expandDeclared } from "../../review/scope.ts";
import type { Batch, Candidate, Desk, Inspect, Lock, ResultOf, Write } from "../types/index.ts";
import type { GatedTerms } from "../types/terms.ts";
import { applyRules, inspect, recordArtifacts, recordWritten, write } from "./batch.ts";
import type { GatedNotes } from "./gated.ts";
import { describeLockFailure, lockFor, withLockfiles } from "./lockfiles.ts";
import type { Answer } from "./role.ts";

// An agent step or a command step takes its own batch through the rules and into the tree, as one turn at writing.

export type LandingAsks = "inspect" | "lock" | "write";

export interface LandingNotes extends GatedNotes {
  batch: Batch | null;
  /** The step's plan, with declared globs as the paths that they matched. Null until it needs one. */
  plan: Plan | null;
  /** The files that the batch creates or changes. */
  producing: readonly string[];
}

export const UNLANDED = { batch: null, plan: null, producing: [] };

type LandingDesk = Desk<GatedTerms, LandingNotes>;

export type Landing =
  | Inspect
  | Lock
  | Write
  | { readonly type: "landed" }
  | { readonly type: "unplanned" }
  | { readonly type: "rejected"; readonly findings: readonly Finding[] };

export const inspectNoted = (desk: LandingDesk) => inspect(desk, desk.notes.batch as Batch, desk.notes.plan ?? NO_PLAN);

export function land(desk: LandingDesk, event: Answer<LandingAsks>): Landing {
  const { notes } = desk;
  const batch = notes.batch as Batch;
  if (event.type === "inspected") return judge(desk, batch, event);
  if (event.type === "locked") {
    if (event.exitCode !== 0) return { type: "rejected", findings: [describeLockFailure(event)] };
    notes.batch = { ...batch, locked: event.files };
    return inspectNoted(desk);
  }
  const candidate = batch.candidate as Candidate;
  recordWritten(desk, candidate, desk.id, event.tree);
  return landed(desk, candidate);
}

function judge(desk: LandingDesk, batch: Batch, inspected: ResultOf<"inspected">): Landing {
  const { work, terms, notes } = desk;
  const own = inspected.paths.filter(({ earlier }) => !earlier);
  const touched = own.map(({ path }) => path);
  if (terms.paths) notes.plan = withLockfiles({ ...NO_PLAN, paths: expandDeclared(terms.paths, touched) }, work);
  if (!notes.plan && own.length > 0) return { type: "unplanned" };

  const plan = notes.plan ?? NO_PLAN;
  // Which files are rewritten decides their line endings, and the first look may have come before that was known.
  const fresh = inspectNoted(desk);
  if (String(fresh.rewrites) !== String((desk.memory.awaiting as Inspect).rewrites)) return fresh;
  const { findings, candidate } = applyRules(work, inspected, "step", plan);
  if (findings.length > 0) return { type: "rejected", findings };

  const isIdle = work.written ? candidate.change === work.written.change : candidate.paths.length === 0;
  const present = own.filter(({ change }) => change === "added" || change === "modified");
  notes.producing = isIdle ? [] : present.map(({ path }) => path);
  notes.batch = { ...batch, candidate, approved: true };
  if (!isIdle) return (batch.locked ? null : lockFor(work, inspected, plan)) ?? write(work, candidate);
  recordArtifacts(desk, candidate.artifacts);
  return landed(desk, candidate);
}

function landed({ notes }: LandingDesk, candidate: Candidate): Landing {
  const { produced = [], artifacts } = notes.product;
  notes.product = {
    ...notes.product,
    produced: [...new Set([...produced, ...notes.producing])].sort(),
    artifacts: { ...artifacts, ...candidate.artifacts },
  };
  notes.batch = null;
  return { type: "landed" };
}
