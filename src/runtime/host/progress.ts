import { match, P } from "ts-pattern";
import type { Entry } from "../../journal/types.ts";
import type { Budget, Usage } from "../../kernel/budget.ts";
import { lookUp } from "../../kernel/table.ts";
import type { RunState, StepSpec } from "../../kernel/types.ts";
import { shownId } from "../../stages/shared/names.ts";
import type { Awaited, Memory, Result, Roles } from "../../stages/types/index.ts";
import { comparisonIn, isBroken, type Pairing } from "../record/comparison.ts";
import { outputOf, type StepRecord } from "../record/result.ts";
import type { Attempt, Summary } from "../record/summary.ts";

const BASELINE_TAIL = { lines: 8, length: 1500 };
const IF_GREEN_AT_HOME = 'If they pass in your own checkout, this clean one lacks something. See "setup" and "copy".';

export type Progress =
  /** The run, or its resumption, is in the journal. From now on, `look` tells how it stands at any moment. */
  | { readonly type: "started"; readonly id: string; readonly look: () => Outlook }
  | { readonly type: "notice"; readonly message: string }
  | {
      readonly type: "step-ended";
      readonly step: Readonly<StepRecord>;
      /** The plan beside the batch, if the rules have just rejected that. */
      readonly rejected?: readonly Pairing[];
    };

export interface Outlook {
  readonly running: readonly (Readonly<StepRecord> & { readonly startedAtMs: number; readonly doing: string })[];
  /** The steps that are known to be still to come. */
  readonly upcoming: readonly string[];
  /** Of the calls that have come back. */
  readonly tokens: number;
  readonly costUsd: number | null;
}

interface Audience {
  readonly budget: Budget;
  readonly foreseen: readonly StepSpec[];
  readonly redact: (text: string) => string;
  /** Empty if it is on another machine. */
  readonly logOf: (id: string) => string;
  readonly tell: (progress: Progress) => void;
}

/** Adds each new entry to the summary, and tells the user what is worth telling. */
export function narrate(summary: Summary, { budget, foreseen, redact, logOf, tell }: Audience) {
  const told = new Set<string>();
  /** What an agent last said that it is doing, by the key of its call. */
  const activities = new Map<string, string>();
  let latest: RunState<Roles>;

  function hear(entry: Entry<Roles>, state: RunState<Roles>): void {
    const { event } = entry;
    latest = state;
    if (event.type === "result-arrived") {
      activities.delete(event.key);
      const usage = event.result.type !== "errored" && event.usage;
      for (const message of [usage && describeUncounted(usage, budget), ...describeUnrun(event.result)]) {
        if (!message || told.has(message)) continue;
        told.add(message);
        tell({ type: "notice", message });
      }
    }
    for (const step of summary.add(entry)) {
      const batch = step.findings.length > 0 ? comparisonIn(entry, state) : null;
      tell({ type: "step-ended", step, ...(batch?.pairings.some(isBroken) && { rejected: batch.pairings }) });
      const baseline = outputOf(step, "baseline");
      if (baseline?.passed === false) tell({ type: "notice", message: describeRedBaseline(logOf(baseline.log)) });
    }
  }

  function look(): Outlook {
    const running = latest.running.map((id) => {
      const { record, startedAtMs } = summary.latestAttemptAt(id) as Attempt;
      const { openKeys: [key = ""] = [], memory } = lookUp(latest.steps, id) ?? {};
      const doing = activities.get(key) ?? describeAwaited((memory as Memory).awaiting as Awaited);
      return { ...record, startedAtMs, doing: redact(doing) };
    });
    const upcoming = foreseen.filter(({ id }) => (lookUp(latest.steps, id)?.phase ?? "pending") === "pending");
    return { running, upcoming: upcoming.map(({ id }) => shownId(id)), ...summary.spending() };
  }

  return { hear, look, onActivity: (key: string, text: string) => void activities.set(key, text) };
}

const describeAwaited = (request: Awaited): string =>
  match(request)
    .with({ retry: P.nonNullable }, ({ retry }) => `calling again after an error (${retry.count})`)
    .with({ paid: true }, ({ followUps }) => (followUps.length > 0 ? "thinking again" : "thinking"))
    .with({ type: "test", triesNewTests: true }, () => "trying the new tests on the old code")
    .with({ type: "test", revert: P.nonNullable }, () => "running the original tests")
    .with({ type: P.union("test", "lock", "run") }, ({ command }) => `running ${command}`)
    .with({ type: P.union("inspect", "check", "survey") }, () => "checking")
    .with({ type: "write" }, () => "writing")
    .with({ type: P.union("tick", "advance", "waiting", "delegated") }, () => "finding the next step")
    .exhaustive();

/** The user may know them to pass, and then should learn of this before anything is spent. */
function describeRedBaseline(log: string): string {
  const lines = log
    .slice(-BASELINE_TAIL.length)
    .split("\n")
    .filter((line) => line.trim() !== "");
  return [...lines.slice(-BASELINE_TAIL.lines).map((line) => `| ${line}`), IF_GREEN_AT_HOME]
    .join("\n")
    .replace(/^/gm, "    ");
}

/** Says if a call escaped a limit that the user set. */
function describeUncounted({ agent, inputTokens, outputTokens, costUsd }: Usage, budget: Budget): string | null {
  const escapesDollars = budget.dollars !== undefined && costUsd === null;
  if (inputTokens + outputTokens === 0 && (budget.tokens !== undefined || escapesDollars)) {
    return `${agent} reports no usage, so only a budget in time can limit it.`;
  }
  if (!escapesDollars) return null;
  return `The price of ${agent} is unknown, so the dollar budget does not count it. Set its "prices".`;
}

function describeUnrun(result: Result): string[] {
  if (!("skipped" in result)) return [];
  return [
    ...result.skipped.map((name) => `The step "${name}" is marked [-], so it is passed over.`),
    ...result.dropped.map((name) => `The plan was rewritten, and the step "${name}" will not run.`),
  ];
}
