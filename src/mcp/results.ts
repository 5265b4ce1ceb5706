import type { Journal } from "../journal/types.ts";
import { REHEARSAL_NOTICE } from "../runtime/casting/notices.ts";
import { describeBallot } from "../runtime/record/outcomes.ts";
import { adviceIn, pipelineResult } from "../runtime/record/pipeline-result.ts";
import type { RunResult } from "../runtime/record/result.ts";
import { readLiveRun } from "../runtime/record/stored.ts";
import { shrunk } from "./size.ts";

const KILLED = "The run's process was killed.";
const ABRIDGED = "Long texts and lists are abridged here. Call get_report or get_diff for more.";
const TIMED_OUT = / did not answer within /;
const AFTER_TIMEOUT = 'Try fewer context files or another model, or raise "timeout" in planbound.yaml.';

/** A run as every tool reports it. One whose process died has failed, whatever the journal last heard. */
export async function statusOf(journal: Journal, reference: string, notices: readonly string[] = []) {
  const { isOrphaned, ...stored } = await readLiveRun(journal, reference);
  const run: RunResult = isOrphaned ? { ...stored, status: "failed", reason: KILLED, resumable: true } : stored;
  const { steps, error, ...result } = pipelineResult(run);
  // A pipeline's output is in the fields of its result.
  const whole = { ...(result.final_implementation === null && { output: run.output }), changed: run.changed, steps };
  const bulk = shrunk(whole);
  const told = new Set([
    ...(run.rehearsal ? [REHEARSAL_NOTICE] : []),
    ...describeAbsences(run),
    ...notices,
    ...(bulk === whole ? [] : [ABRIDGED]),
  ]);
  // What matters most comes first, should a client still cut it off.
  return {
    ...(told.size > 0 && { notices: [...told] }),
    run_status: run.status,
    next: describeNext(run),
    error: error && (TIMED_OUT.test(error) ? `${error} ${AFTER_TIMEOUT}` : error),
    waiting: run.waiting,
    tests: run.tests,
    cost_usd: run.costUsd,
    ...result,
    ...bulk,
  };
}

/** A consensus goes on without the members that fail, which a caller who reads only the status would not learn. */
function describeAbsences(run: RunResult): string[] {
  const { ballots = [] } = adviceIn(run).consensus ?? {};
  return ballots.flatMap((ballot) =>
    "error" in ballot ? `The member "${ballot.member}" ${describeBallot(ballot)}` : [],
  );
}

export type Status = Awaited<ReturnType<typeof statusOf>>;

function describeNext({ id, status, resumable, changed }: RunResult): string | null {
  if (status === "running") return "Call workflow_status with wait_seconds until the status changes.";
  if (status === "waiting") {
    return `Only a person can answer. Call ask_user, or have them run "planbound answer ${id} yes", or no.`;
  }
  if (resumable) return "Mend the cause, then call the same tool with continuation_id. No finished step is repeated.";
  if (changed.length === 0) return status === "succeeded" ? null : "Call get_report for the details.";
  return `The user's files are unchanged. Show them get_diff. They take the change with "planbound apply ${id}".`;
}
