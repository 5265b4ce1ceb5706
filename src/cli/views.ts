import { match } from "ts-pattern";
import type { Pairing } from "../runtime/record/comparison.ts";
import { describeAttempt, describeResult, describeTests } from "../runtime/record/outcomes.ts";
import { conclusionIn } from "../runtime/record/pipeline-result.ts";
import { outputOf, type RunResult, type StepRecord } from "../runtime/record/result.ts";
import type { LiveRun } from "../runtime/record/stored.ts";
import { describeFinders, remarksByAxis, reviewIn } from "../runtime/report/review.ts";
import { describeRedSuite } from "../runtime/report/tests.ts";
import type { Review } from "../stages/types/index.ts";
import { abridgeList, oneLine } from "../text/display.ts";
import { formatCost, formatCount, formatDuration } from "../text/figures.ts";
import { viewPairings } from "./pairings.ts";
import { EXIT } from "./terminal.ts";

const STEP_COLUMN = "senior-reviewer".length;
/** In a window narrower than this, there is no room to line things up. */
const NARROW = 60;
const MAX_WIDTH = 120;

export const viewName = (id: string, columns: number) => oneLine(id).padEnd(columns < NARROW ? 0 : STEP_COLUMN);

export const viewSpending = ({ tokens, costUsd }: Pick<StepRecord, "tokens" | "costUsd">) => [
  tokens > 0 && `${formatCount(tokens)} tokens`,
  costUsd === null ? "cost unknown" : (tokens > 0 || costUsd > 0) && formatCost(costUsd),
];

export const bracketed = (...parts: (string | false | null | undefined)[]) =>
  `[${oneLine(parts.filter(Boolean).join(", "))}]`;

/** A step's line, with its account at the right edge, or beneath it if there is no room. */
export function withAccount(line: string, account: string, columns: number): string[] {
  const room = Math.min(columns - 1, MAX_WIDTH) - account.length - 2;
  if (columns === Infinity) return [`${line}  ${account}`];
  return line.length <= room
    ? [`${line.padEnd(room)}  ${account}`]
    : [line, account.padStart(columns < NARROW ? account.length + 4 : room + 2 + account.length)];
}

const MARK = { done: "✓", back: "✗", failed: "✗", abandoned: "-", running: "…", waiting: "…" } as const;

export const exitCodeOf = ({ status, isOrphaned }: RunResult & Partial<LiveRun>) =>
  match(isOrphaned ? "failed" : status)
    .with("succeeded", "declined", "running", () => EXIT.ok)
    .with("rejected", "failed", "canceled", () => EXIT.unsuccessful)
    .with("waiting", () => EXIT.waiting)
    .exhaustive();

const viewRemarks = (review: Review) =>
  Object.entries(remarksByAxis(review)).flatMap(([axis, remarks]) =>
    remarks.map((remark) =>
      oneLine(`${axis}: ${remark.path ? `${remark.path}: ` : ""}${remark.message}${describeFinders(remark)}`),
    ),
  );

export const viewQuestion = ({ step, question, to }: RunResult["waiting"][number]) =>
  `${oneLine(step)} asks${to === null ? "" : ` ${oneLine(to)}`}:\n${question.replace(/^/gm, "  ")}`;

export function viewStep(
  step: Readonly<StepRecord>,
  rejected: readonly Pairing[] | undefined,
  columns: number,
): string {
  const isAmendment = step.findings.some(({ rule }) => rule === "amendment-requested");
  const isRedBaseline = outputOf(step, "baseline")?.passed === false;
  const isAbsent = "error" in (outputOf(step, "voter") ?? {});
  const mark =
    isAmendment || isAbsent || isRedBaseline || (step.outcome === "done" && step.findings.length > 0)
      ? "!"
      : MARK[step.outcome];
  const review = step.stage === "reviewer" && reviewIn(step);
  const findings = abridgeList(
    review ? viewRemarks(review) : step.findings.map(({ rule, message }) => `${rule}: ${oneLine(message)}`),
  );
  const { agent, reused, durationMs } = step;
  const line = `${mark} ${viewName(step.id, columns)}  ${oneLine(describeAttempt(step).slice(0, 1000)).slice(0, 200)}`;
  const account = bracketed(agent, reused && "reused", ...viewSpending(step), formatDuration(durationMs));
  const lines = agent === null || agent === "scripted" ? [line] : withAccount(line, account, columns);
  const table = rejected ? viewPairings(rejected, columns) : [];
  return [...lines, ...table, ...findings.map((finding) => `    ${finding}`)].join("\n");
}

export function viewEnding(run: RunResult & Partial<LiveRun>): string {
  const advice = run.status === "succeeded" ? conclusionIn(run) : null;
  const said = advice && run.changed.length === 0 ? "" : describeResult(run);
  const status = run.isOrphaned
    ? "was killed"
    : ({ running: "is running", waiting: "is waiting" }[run.status as string] ?? run.status);
  return [
    ...(advice ? [`Decision: ${advice.decision_rationale}\n\n${advice.final_implementation}\n`] : []),
    `Run ${run.id} ${status}${said ? `: ${oneLine(said)}` : "."}`,
    ...(run.changed.length > 0 ? [`  Changed: ${abridgeList(run.changed.map(oneLine)).join(", ")}`] : []),
    `  Tests:   ${[describeTests(run), describeRedSuite(run)].filter(Boolean).join(". ")}`,
    `  Cost:    ${formatCost(run.costUsd)}`,
    ...run.waiting.map((question) => `\n${viewQuestion(question)}`),
  ].join("\n");
}
