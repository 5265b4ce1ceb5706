import { lookUp } from "../kernel/table.ts";
import type { Decision } from "../kernel/types.ts";
import { conclusionOf } from "../review/advice.ts";
import { CRITERIA } from "../review/rubric.ts";
import { maskSecrets } from "../review/source/secrets.ts";
import { asText } from "../review/values.ts";
import { REHEARSAL_NOTICE } from "../runtime/casting/notices.ts";
import { isBroken } from "../runtime/record/comparison.ts";
import { describeAttempt, describeResult, describeTests, titleOf } from "../runtime/record/outcomes.ts";
import { adviceIn } from "../runtime/record/pipeline-result.ts";
import type { LiveRun } from "../runtime/record/stored.ts";
import type { Attempt } from "../runtime/record/summary.ts";
import type { Trace } from "../runtime/record/trace.ts";
import { inWords, reviewsOf } from "../runtime/report/review.ts";
import { describeTestVerdicts, testRunsIn } from "../runtime/report/tests.ts";
import { abridge } from "../text/markdown.ts";
import { graphOf } from "./graph.ts";

// What the viewer is sent of a run. All that is bulky is left for a request of its own.

const SUMMARY_LENGTH = 300;
const CONCLUSION_LENGTH = 50_000;
const MAX_FINDINGS = 50;

function attemptsOf(trace: Trace, run: LiveRun) {
  const counts = new Map<string, number>();
  // The result's own records say what became of attempts that the run's end cut short.
  const settled = run.steps.values();
  return trace.summary.attempts().map((attempt) => {
    const { step, startedAtMs, first, last } = attempt;
    const record = (attempt.record.stage !== "baseline" && settled.next().value) || attempt.record;
    const { id, stage, outcome, agent, costUsd, inputTokens, cachedTokens, outputTokens, tokens, durationMs } = record;
    const pairings = trace.batches.get(attempt)?.pairings;
    counts.set(id, (counts.get(id) ?? 0) + 1);
    return {
      ...{ step, id, stage, agent, startedAtMs, durationMs, first, last },
      ...{ costUsd, tokens, inputTokens, cachedTokens, outputTokens },
      /** Counts the attempts at this step from 1, as `fork` does. */
      number: counts.get(id) as number,
      outcome: run.isOrphaned && outcome === "running" ? ("abandoned" as const) : outcome,
      isReused: record.reused === true,
      summary: maskSecrets(describeAttempt(record)).slice(0, SUMMARY_LENGTH),
      findings: record.findings.slice(0, MAX_FINDINGS),
      batch: pairings ? (pairings.some(isBroken) ? ("rejected" as const) : ("passed" as const)) : null,
    };
  });
}

function callsOf(trace: Trace) {
  const places = new Map<Attempt, number>(trace.summary.attempts().map((attempt, index) => [attempt, index]));
  return [...trace.errands.values()].flatMap((errand) => {
    const { key, request, attempt } = errand;
    if (!("paid" in request)) return [];
    const { result, usage } = trace.resultOf(errand) ?? {};
    const place = places.get(attempt) as number;
    return { key, attempt: place, number: request.call, result: result?.type ?? null, usage: usage ?? null };
  });
}

/** What a workflow came to, where that is more than its one line of result. */
function describeConclusion(run: LiveRun): string | null {
  const advice = conclusionOf(adviceIn(run));
  const text = advice ? `${advice.decision_rationale}\n\n${advice.final_implementation}` : asText(run.output ?? "");
  return ["", run.summary, describeResult(run)].includes(text) ? null : maskSecrets(abridge(text, CONCLUSION_LENGTH));
}

export function detailOf(trace: Trace, run: LiveRun) {
  const { steps, findings, output, artifacts, ...facts } = run;
  return {
    ...facts,
    title: titleOf(run.task),
    result: maskSecrets(describeResult(run)),
    notice: run.rehearsal ? REHEARSAL_NOTICE : null,
    conclusion: describeConclusion(run),
    testing: { outcome: describeTests(run), verdicts: describeTestVerdicts(run), runs: testRunsIn(trace, run) },
    artifacts: Object.entries(artifacts).map(([path, id]) => ({ path, id })),
    /** How many entries its journal has, and when the last was made. */
    length: trace.entries.length,
    latestAtMs: trace.entries.at(-1)?.event.atMs as number,
    graph: graphOf(trace),
    attempts: attemptsOf(trace, run),
    calls: callsOf(trace),
    criteria: CRITERIA.map((key) => ({ key, label: inWords(key) })),
    reviews: Array.from(reviewsOf(run), ([id, reviews]) => ({ id, reviews })),
  };
}

export type RunDetail = ReturnType<typeof detailOf>;

const stepsIn = (decisions: readonly Decision[]) => decisions.flatMap((made) => ("step" in made ? made.step : []));

/** One entry, and the state that it led to, with only the steps that it concerns or that are under way. */
export function momentOf({ entries, states }: Trace, position: number) {
  const [entry, state] = [entries[position], states[position]];
  if (!entry || !state) return undefined;
  const { steps, queues, ...rest } = state;
  const concerned = new Set([...stepsIn(entry.decisions), ...state.running, ...state.waiting]);
  const shown = Object.fromEntries(Array.from(concerned, (id) => [id, lookUp(steps, id)]));
  return { position, event: entry.event, decisions: entry.decisions, state: { ...rest, steps: shown } };
}

export type Moment = NonNullable<ReturnType<typeof momentOf>>;
