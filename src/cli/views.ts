import { match } from "ts-pattern";
import type { conclusionOf } from "../review/advice.ts";
import { abridgeList, formatCost, oneLine } from "../runtime/display.ts";
import { describeAttempt, describeResult, describeTests, describeUsage } from "../runtime/outcomes.ts";
import type { Progress } from "../runtime/progress.ts";
import { describeFinders, remarksByAxis } from "../runtime/report-review.ts";
import type { RunResult, StepRecord } from "../runtime/summary.ts";
import type { Review } from "../stages/types.ts";
import { EXIT } from "./terminal.ts";

const STEP_COLUMN = "senior-reviewer".length;

const MARK = { done: "✓", back: "✗", failed: "✗", abandoned: "-", running: "…", waiting: "…" } as const;

export const exitCodeOf = ({ status }: RunResult) =>
  match(status)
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

export function viewStep(step: Readonly<StepRecord>): string {
  const isAmendment = step.findings.some(({ rule }) => rule === "amendment-requested");
  const isRedBaseline = step.stage === "baseline" && Object(step.output).passed === false;
  const isAbsent = step.stage === "voter" && "error" in Object(step.output);
  const mark =
    isAmendment || isAbsent || isRedBaseline || (step.outcome === "done" && step.findings.length > 0)
      ? "!"
      : MARK[step.outcome];
  const findings = abridgeList(
    step.stage === "reviewer" && Object(step.output).remarks
      ? viewRemarks(step.output as Review)
      : step.findings.map(({ rule, message }) => `${rule}: ${oneLine(message)}`),
  );
  const account = step.agent === null || step.agent === "scripted" ? "" : `  [${oneLine(describeUsage(step))}]`;
  const line = `${mark} ${oneLine(step.id).padEnd(STEP_COLUMN)}  ${oneLine(describeAttempt(step)).slice(0, 200)}${account}`;
  return [line, ...findings.map((finding) => `    ${finding}`)].join("\n");
}

/** Null for a baseline that had no tests to run. */
export function viewProgress(progress: Progress): string | null {
  if (progress.type === "started") return null;
  if (progress.type === "notice") return progress.message;
  const { step } = progress;
  return step.stage === "baseline" && step.outcome === "done" && step.output === null ? null : viewStep(step);
}

export function viewEnding(run: RunResult & { readonly isOrphaned?: boolean }): string {
  const advice: Partial<ReturnType<typeof conclusionOf> & object> =
    run.status === "succeeded" ? Object(run.output) : {};
  const said = advice.decision_rationale && run.changed.length === 0 ? "" : describeResult(run);
  const status = run.isOrphaned
    ? "was killed"
    : ({ running: "is running", waiting: "is waiting" }[run.status as string] ?? run.status);
  return [
    ...(advice.decision_rationale
      ? [`Decision: ${advice.decision_rationale}\n\n${advice.final_implementation}\n`]
      : []),
    `Run ${run.id} ${status}${said ? `: ${oneLine(said)}` : "."}`,
    ...(run.changed.length > 0 ? [`  Changed: ${abridgeList(run.changed.map(oneLine)).join(", ")}`] : []),
    `  Tests:   ${describeTests(run)}`,
    `  Cost:    ${formatCost(run.costUsd)}`,
    ...run.waiting.map((question) => `\n${viewQuestion(question)}`),
  ].join("\n");
}

export function viewNextStep(run: RunResult & { readonly isOrphaned?: boolean }): string {
  const { id, status, resumable, changed, waiting, artifacts, writtenTree } = run;
  if (status === "running" && !run.isOrphaned)
    return `Follow it with "planbound status ${id}", or stop it with "planbound cancel ${id}".`;
  const kept = Object.keys(artifacts).length > 1 ? `\nSee its artifacts with "planbound artifacts ${id}".` : "";
  if (changed.length > 0) {
    return `Read the change with "planbound diff ${id}", and take it with "planbound apply ${id}".${kept}`;
  }
  if (status === "waiting")
    return `Answer with "planbound answer ${id}${waiting.length > 1 ? " STEP" : ""} yes", or no.${kept}`;
  if (resumable || status === "running") {
    return `Continue it with "planbound resume ${id}". No finished step is repeated.`;
  }
  const batch =
    writtenTree && status !== "succeeded" ? ` Its last approved batch is kept: "planbound diff ${id}".` : "";
  return `Read the details with "planbound report ${id}".${batch}${kept}`;
}
