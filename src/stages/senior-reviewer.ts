import { castDraft } from "immer";
import { match, P } from "ts-pattern";
import type { Ending, Finding, Outcome } from "../kernel/types.ts";
import { EMPTY_PROPOSAL } from "../review/rules.ts";
import { objectionsOf, reviewFrom, type ScoringAsks, seekScores } from "./panel.ts";
import { applyRules, describeBrokenRules, inspect } from "./shared/batch.ts";
import { describeLockFailure, lockFor } from "./shared/lockfiles.ts";
import { back, done, ended, failed } from "./shared/outcomes.ts";
import { defineRole, type Move } from "./shared/role.ts";
import { describeExit } from "./shared/verification.ts";
import type { Batch, Candidate, Desk, Outputs, ResultOf, Review } from "./types/index.ts";
import type { ReviewTerms } from "./types/terms.ts";

type Asks = "inspect" | "lock" | ScoringAsks;

const UNSCORED: Outputs["senior-reviewer"] = { verdict: "rejected", scores: null, remarks: [] };

/** Judges the whole batch against the plan. The rules go first, and a model is asked only once they have passed. */
export const seniorReviewer = defineRole<Asks, ReviewTerms>((event, desk) => {
  const { batch } = desk.work;
  if (!batch) return failed("There is no batch to review.");
  return match(event)
    .returnType<Move<Asks>>()
    .with({ type: "started" }, () => inspect(desk, batch))
    .with({ type: "inspected" }, (inspected) => judgeFacts(desk, batch, inspected))
    .with({ type: "locked" }, (locked) => judgeLock(desk, batch, locked))
    .with({ type: P.union("scored", "children-done") }, (heard) => judgeScores(desk, batch, reviewFrom(heard)))
    .exhaustive();
});

function judgeFacts(desk: Desk<ReviewTerms>, batch: Batch, inspected: ResultOf<"inspected">): Move<Asks> {
  const { work, next } = desk;
  const { findings: broken, candidate } = applyRules(work, inspected, "coder");
  const turnedDown = (id: string) => work.turnedDown.find((earlier) => earlier.id === id);
  // After an amendment, a batch with nothing in it asks for a new verdict on the written change. Otherwise it is idle.
  const idleAfter =
    broken.length === 0 && inspected.paths.every(({ earlier }) => earlier) && turnedDown(inspected.change);
  const findings = idleAfter ? [EMPTY_PROPOSAL] : broken;
  const repeated = turnedDown(findings.length > 0 ? inspected.batch : inspected.change)?.ending;
  if (repeated) {
    const reason = idleAfter ? repeated.reason : `${repeated.reason} The next attempt came to the same result.`;
    return ended({ ...repeated, reason }, findings, UNSCORED);
  }
  if (findings.length > 0) {
    const reason = idleAfter ? `${idleAfter.ending.reason} No further change was made.` : describeBrokenRules(findings);
    return reject(desk, batch, inspected.batch, rejection(reason), findings);
  }

  next.batch = castDraft({ ...batch, candidate });
  const lock = batch.locked ? null : lockFor(work, inspected, work.plan);
  return lock ?? seekScores(desk, { change: candidate.change, isWritten: false });
}

function judgeLock(desk: Desk, batch: Batch, result: ResultOf<"locked">): Move<Asks> {
  if (result.exitCode !== 0) {
    const ending = rejection(`The lock command ${describeExit(result.exitCode)}.`);
    return reject(desk, batch, (batch.candidate as Candidate).change, ending, [describeLockFailure(result)]);
  }
  const locked = { ...batch, locked: result.files };
  desk.next.batch = castDraft(locked);
  return inspect(desk, locked);
}

function judgeScores(desk: Desk, batch: Batch, review: Review): Outcome {
  if (review.verdict === "merge-ready") {
    desk.next.batch = castDraft({ ...batch, approved: true });
    return done(review);
  }
  const { ending, findings } = objectionsOf(review);
  return reject(desk, batch, (batch.candidate as Candidate).change, ending, findings, review);
}

const rejection = (reason: string): Ending => ({ status: "rejected", reason });

function reject(
  desk: Desk,
  batch: Batch,
  id: string,
  ending: Ending,
  findings: readonly Finding[],
  output: Outputs["senior-reviewer"] = UNSCORED,
) {
  desk.next.turnedDown.push({ id, ending });
  return back(batch.author, ending, findings, output);
}
