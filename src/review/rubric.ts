/** The first three judge delivery, and the last three engineering. */
export const CRITERIA = [
  "semanticResolution",
  "contractAdherence",
  "integrationCompleteness",
  "regressionSafety",
  "scopeDiscipline",
  "maintainability",
] as const;

export type Criterion = (typeof CRITERIA)[number];

/** 0 is inadequate, 1 partial, 2 solid and 3 excellent. */
export type Scores = Readonly<Record<Criterion, number>>;

export type Verdict = "merge-ready" | "small-follow-up" | "rework";

const PARTIAL = 1;
export const SOLID = 2;

export const gapsIn = (scores: Scores): Criterion[] => CRITERIA.filter((criterion) => scores[criterion] < SOLID);

export function verdictOf(scores: Scores): Verdict {
  const [gap, ...others] = gapsIn(scores);
  if (gap === undefined) return "merge-ready";
  // A change that only partly solves the problem needs more than a follow-up, however good the rest is.
  const isBounded = others.length === 0 && scores[gap] === PARTIAL && gap !== "semanticResolution";
  return isBounded ? "small-follow-up" : "rework";
}
