import * as v from "valibot";
import { memoryJournal } from "../journal/memory.ts";
import type { Finding } from "../kernel/types.ts";
import { writeTree } from "../objects/tree.ts";
import { entriesOf, untouchedEntries } from "../review/plan.ts";
import { REPLIES } from "../review/replies.ts";
import { applyRules, inspect as inspectionOf } from "../stages/batch.ts";
import { withLockfiles } from "../stages/planner.ts";
import { initialWork } from "../stages/workflow.ts";
import { checked } from "../workflows/faults.ts";
import type { Workspace } from "../workspace/types.ts";
import { captureBatch, uncommittedFiles } from "./capture.ts";
import { inspect } from "./derive.ts";
import { withWorkspace } from "./host.ts";

export interface Judgement {
  readonly approved: boolean;
  readonly findings: readonly Finding[];
  readonly changed: readonly string[];
  /** Planned paths that the batch leaves alone. */
  readonly untouched: readonly string[];
}

/**
 * Puts a batch to the Senior Reviewer's rules, with no model and no run. `plan` and `changes` are as a Planner and a
 * Coder write them. Without `changes`, the batch is the workspace's uncommitted changes.
 */
export const judgeBatch = (workspace: Workspace, plan: unknown, changes?: unknown): Promise<Judgement> =>
  withWorkspace({ workspace, journal: memoryJournal() }, async (opened) => {
    const { session, config, objects, conceal } = opened;
    const { read, ...given } = checked(REPLIES.plan.schema, plan, "Bad plan");
    checked(v.pick(REPLIES.proposal.schema, ["changes"]), { changes }, "Bad batch");
    const made = changes === undefined ? await uncommittedFiles(session) : null;
    const base = await writeTree(
      objects,
      session.base,
      (made ?? []).map(({ path, before }) => ({ path, after: before })),
    );

    const { allow, protect, unprotect, test = session.detectedTest, lock = null, timeout: timeoutMs } = config;
    const commands = { test, setup: null, lock, timeoutMs };
    const blank = initialWork({
      task: "",
      fence: { allow, protect, unprotect },
      commands,
      base,
      lockfiles: session.lockfiles,
    });
    const work = { ...blank, plan: withLockfiles(given, blank) };
    const batch = {
      reply: objects.putText(conceal(JSON.stringify({ changes }))),
      captured: made && (await captureBatch(made, () => true, opened)),
      locked: null,
    };
    const inspected = await inspect(inspectionOf({ work, terms: {} }, batch), objects);
    const { findings, candidate } = applyRules(work, inspected, "coder");
    const untouched = untouchedEntries(entriesOf(given), candidate.paths);
    return { approved: findings.length === 0, findings, changed: candidate.paths, untouched };
  });
