import { match } from "ts-pattern";
import { formatCost, oneLine } from "../runtime/display.ts";
import { describeAttempt, describeTests, describeUsage } from "../runtime/outcomes.ts";
import type { Progress } from "../runtime/progress.ts";
import { outputsOf, type RunResult, type StepRecord } from "../runtime/summary.ts";
import { EXIT } from "./terminal.ts";

const MAX_LISTED = 20;
const STEP_COLUMN = "senior-reviewer".length;

const MARK = { done: "✓", back: "✗", failed: "✗", abandoned: "-", running: "…", waiting: "…" } as const;

export const exitCodeOf = ({ status }: RunResult) =>
  match(status)
    .with("succeeded", "declined", "running", () => EXIT.ok)
    .with("rejected", "failed", "canceled", () => EXIT.unsuccessful)
    .with("waiting", () => EXIT.waiting)
    .exhaustive();

export function abridgeList(items: readonly string[]): string[] {
  const more = items.length - MAX_LISTED;
  return more > 0 ? [...items.slice(0, MAX_LISTED), `and ${more} more`] : [...items];
}

export function viewStep(step: Readonly<StepRecord>): string {
  const isAmendment = step.findings.some(({ rule }) => rule === "amendment-requested");
  const isRedBaseline = step.stage === "baseline" && Object(step.output).passed === false;
  const mark =
    isAmendment || isRedBaseline || (step.outcome === "done" && step.findings.length > 0) ? "!" : MARK[step.outcome];
  const findings = abridgeList(step.findings.map(({ rule, message }) => `${rule}: ${oneLine(message)}`));
  const account = step.agent === null || step.agent === "scripted" ? "" : `  [${oneLine(describeUsage(step))}]`;
  const line = `${mark} ${oneLine(step.id).padEnd(STEP_COLUMN)}  ${oneLine(describeAttempt(step)).slice(0, 200)}${account}`;
  return [line, ...findings.map((finding) => `    ${finding}`)].join("\n");
}

/** Null for a baseline that had no tests to run. */
export function viewProgress(progress: Progress): string | null {
  if (progress.type === "notice") return progress.message;
  const { step } = progress;
  return step.stage === "baseline" && step.outcome === "done" && step.output === null ? null : viewStep(step);
}

export function viewEnding(run: RunResult): string {
  const said = run.reason ?? run.output;
  return [
    `Run ${run.id} ${run.status === "running" ? "is running, or was killed" : run.status}${said ? `: ${oneLine(said)}` : "."}`,
    ...(run.changed.length > 0 ? [`  Changed: ${abridgeList(run.changed.map(oneLine)).join(", ")}`] : []),
    `  Tests:   ${describeTests(run)}`,
    `  Cost:    ${formatCost(run.costUsd)}`,
  ].join("\n");
}

export function viewNextStep({ id, status, steps, resumable }: RunResult): string {
  if (status === "succeeded") {
    return `Read the change with "planbound diff ${id}", and take it with "planbound apply ${id}".`;
  }
  if (resumable || status === "running")
    return `Continue it with "planbound resume ${id}". No finished step is repeated.`;
  const kept = outputsOf(steps, "writer").length > 0 ? ` Its last approved batch is kept: "planbound diff ${id}".` : "";
  return `Read the details with "planbound report ${id}".${kept}`;
}
