import { match } from "ts-pattern";
import { type Advice, conclusionOf, type Tally } from "../../review/advice.ts";
import { isAdvising } from "../../stages/adviser.ts";
import { outputsOf, type RunResult, type StepRecord } from "./result.ts";

type Progress = "in_progress" | "completed" | "failed";

export interface PipelineStep {
  readonly step: string;
  /** A plan that has not been carried out is "ready". */
  readonly status: Progress | "ready";
  readonly model?: string;
  readonly result?: unknown;
  readonly plan?: string | undefined;
  /** The stages that carry the plan out. */
  readonly stages?: readonly PipelineStep[];
}

/** A run in the terms that clients of consensus pipelines know. */
export interface PipelineResult {
  readonly workflow_id: string;
  readonly type: string;
  readonly status: Progress;
  readonly task: string;
  readonly steps: readonly PipelineStep[];
  readonly final_implementation: string | null;
  readonly decision_rationale: string | null;
  readonly continuation_id: string;
  readonly started_at: string;
  readonly completed_at: string | null;
  readonly error: string | null;
}

export const adviceIn = ({ steps }: Pick<RunResult, "steps">): Advice => ({
  analysis: outputsOf(steps, "analyst").at(-1),
  approaches: outputsOf(steps, "brainstormer").at(-1),
  consensus: outputsOf(steps, "consensus").at(-1),
  decision: outputsOf(steps, "decider").at(-1),
  design: outputsOf(steps, "architect").at(-1),
});

/** The agent that sat in each place of a consensus. */
export const modelOfMember = ({ steps }: Pick<RunResult, "steps">, member: string) =>
  steps.findLast(({ id, stage }) => stage === "voter" && id.endsWith(`/${member}`))?.agent ?? null;

/** A pipeline's output. A run that carries out an earlier one's plan has this too, but no step that made it. */
export const conclusionIn = ({ output }: RunResult) =>
  "final_implementation" in Object(output) ? (output as ReturnType<typeof conclusionOf>) : null;

export function pipelineResult(run: RunResult): PipelineResult {
  const status = match(run.status)
    .returnType<Progress>()
    .with("running", "waiting", () => "in_progress")
    .with("succeeded", () => "completed")
    .with("rejected", "failed", "declined", "canceled", () => "failed")
    .exhaustive();
  const conclusion = conclusionOf(adviceIn(run)) ?? conclusionIn(run);

  function stepOf({ id, stage, outcome, agent, output }: Readonly<StepRecord>): PipelineStep {
    const isUnderWay = outcome === "running" || outcome === "waiting" || outcome === "back";
    const stepStatus = outcome === "done" ? "completed" : isUnderWay && status === "in_progress" ? status : "failed";
    const tally = stage === "consensus" ? (output as Tally | null) : null;
    const ballots = tally?.ballots.map((ballot) => ({ model: modelOfMember(run, ballot.member), ...ballot }));
    const result = tally ? { ...tally, ballots } : stage === "brainstormer" && output ? { approaches: output } : output;
    return {
      step: id,
      status: stepStatus,
      ...(agent !== null && { model: agent }),
      ...(result !== null && { result }),
    };
  }

  // Each step once, as its latest attempt stands.
  const latest = [...new Map(run.steps.map((step) => [step.id, step])).values()].filter(
    ({ stage }) => !["reporter", "voter", "panelist"].includes(stage),
  );
  const planned = latest.findLastIndex(({ stage, outcome }) => stage === "architect" && outcome === "done");
  const following = planned < 0 ? [] : latest.slice(planned + 1).filter(({ stage }) => !isAdvising(stage));
  const steps = latest
    .filter((step) => !following.includes(step))
    .map((step): PipelineStep => {
      if (step !== latest[planned]) return stepOf(step);
      const carriedOut = following.length > 0 && { status, stages: following.map(stepOf) };
      return { ...stepOf(step), status: "ready", plan: conclusion?.final_implementation, ...carriedOut };
    });

  return {
    workflow_id: run.id,
    type: (run.workflow ?? "seven-stages").replaceAll("-", "_"),
    status,
    task: run.task,
    steps,
    final_implementation: conclusion?.final_implementation ?? null,
    decision_rationale: conclusion?.decision_rationale ?? null,
    continuation_id: run.id,
    started_at: new Date(run.startedAtMs).toISOString(),
    completed_at: run.endedAtMs === null ? null : new Date(run.endedAtMs).toISOString(),
    error: run.reason,
  };
}
