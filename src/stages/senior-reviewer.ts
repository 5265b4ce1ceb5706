import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Ending, Finding, Outcome } from "../kernel/types.ts";
import { gapsIn, SOLID, verdictOf } from "../review/rubric.ts";
import { EMPTY_PROPOSAL } from "../review/rules.ts";
import { applyRules, inspect } from "./batch.ts";
import { back, done, ended, failed } from "./outcomes.ts";
import { ask } from "./questions.ts";
import { defineRole, type Move } from "./role.ts";
import type { Batch, Candidate, Desk, Lock, Outputs, ResultOf, Work } from "./types.ts";
import { describeExit } from "./verification.ts";

type Asks = "inspect" | "lock" | "score";

const UNSCORED: Outputs["senior-reviewer"] = { verdict: "rejected", scores: null, remarks: [] };

/** Judges the whole batch against the plan. The rules go first, and a model is asked only once they have passed. */
export const seniorReviewer = defineRole<Asks>((event, desk) => {
  const { batch } = desk.work;
  if (!batch) return failed("There is no batch to review.");
  return match(event)
    .returnType<Move<Asks>>()
    .with({ type: "started" }, () => inspect(desk.work, batch))
    .with({ type: "inspected" }, (inspected) => judgeFacts(desk, batch, inspected))
    .with({ type: "locked" }, (locked) => judgeLock(desk, batch, locked))
    .with({ type: "scored" }, (scored) => judgeScores(desk, batch, scored))
    .exhaustive();
});

function judgeFacts(desk: Desk, batch: Batch, inspected: ResultOf<"inspected">): Move<Asks> {
  const { work, next } = desk;
  const { findings: broken, candidate } = applyRules(work, inspected, "coder");
  const turnedDown = (id: string) => work.turnedDown.find((earlier) => earlier.id === id);
  // After an amendment, a batch with nothing in it asks for a new verdict on the written change. Otherwise it is idle.
  const isIdle = broken.length === 0 && inspected.paths.every(({ earlier }) => earlier) && turnedDown(inspected.change);
  const findings = isIdle ? [EMPTY_PROPOSAL] : broken;
  const repeated = turnedDown(findings.length > 0 ? inspected.batch : inspected.change)?.ending;
  if (repeated) {
    return ended(
      { ...repeated, reason: `${repeated.reason} The next attempt came to the same result.` },
      findings,
      UNSCORED,
    );
  }
  if (findings.length > 0) return reject(desk, batch, inspected.batch, describeBrokenRules(findings), findings);

  next.batch = castDraft({ ...batch, candidate });
  const lock = batch.locked ? null : lockFor(work, inspected);
  return lock ?? ask("score", desk, { change: candidate.change });
}

function describeBrokenRules(findings: readonly Finding[]): string {
  const rules = [...new Set(findings.map(({ rule }) => rule))];
  return `The batch broke the ${rules.length > 1 ? "rules" : "rule"} ${rules.join(", ")}.`;
}

/** The lock command runs on a model's manifest, so it waits until the rules have passed that manifest. */
function lockFor({ plan, commands, base }: Work, { change, paths }: ResultOf<"inspected">): Lock | null {
  if (commands.lock === null) return null;
  const touched = new Set<string | undefined>(paths.flatMap(({ path, earlier }) => (earlier ? [] : path)));
  const lockfiles = [
    ...new Set(plan.paths.filter(({ lockfileOf }) => touched.has(lockfileOf)).map(({ path }) => path)),
  ];
  if (lockfiles.length === 0) return null;
  return { type: "lock", base, change, lockfiles, command: commands.lock, timeoutMs: commands.timeoutMs };
}

function judgeLock(desk: Desk, batch: Batch, { exitCode, log, files }: ResultOf<"locked">): Move<Asks> {
  if (exitCode !== 0) {
    const reason = `The lock command ${describeExit(exitCode)}.`;
    const finding = { rule: "lock-failed", path: null, message: `${reason} Correct the manifest.`, evidence: log };
    return reject(desk, batch, (batch.candidate as Candidate).change, reason, [finding]);
  }
  const locked = { ...batch, locked: files };
  desk.next.batch = castDraft(locked);
  return inspect(desk.work, locked);
}

function judgeScores(desk: Desk, batch: Batch, { scores, findings: remarks }: ResultOf<"scored">): Outcome {
  const verdict = verdictOf(scores);
  const output: Outputs["senior-reviewer"] = { verdict, scores, remarks };
  if (verdict === "merge-ready") {
    desk.next.batch = castDraft({ ...batch, approved: true });
    return done(output);
  }
  const gaps = gapsIn(scores).map((criterion) => `${criterion} ${scores[criterion]}`);
  const reason = `The review calls for ${verdict === "rework" ? "rework" : "a small follow-up"}: ${gaps.join(", ")}.`;
  const findings = [
    { rule: "rubric", path: null, message: `${reason} Every criterion needs ${SOLID} or more.` },
    ...remarks.map((remark) => ({ rule: "rubric", ...remark })),
  ];
  return reject(desk, batch, (batch.candidate as Candidate).change, reason, findings, output);
}

function reject(desk: Desk, batch: Batch, id: string, reason: string, findings: readonly Finding[], output = UNSCORED) {
  const ending: Ending = { status: "rejected", reason };
  desk.next.turnedDown.push({ id, ending });
  return back(batch.author, ending, findings, output);
}
