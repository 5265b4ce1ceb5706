import { match, P } from "ts-pattern";
import type { Ballot, Tally } from "../../review/advice.ts";
import { entriesOf } from "../../review/plan.ts";
import { verdictOf } from "../../review/rubric.ts";
import { asText, valueAt } from "../../review/values.ts";
import { describeExit } from "../../stages/shared/verification.ts";
import type { Outputs } from "../../stages/types/index.ts";
import { counted, formatCount } from "../../text/figures.ts";
import type { RunResult, StepRecord } from "./result.ts";

type Attempt =
  | { [Stage in keyof Outputs]: { stage: Stage; output: Outputs[Stage] | null } }[keyof Outputs]
  | { stage: "agent" | "graph" | "checklist" | "flow"; output: unknown }
  | { stage: "command"; output: { exit_code: number | null } | null }
  | { stage: "human"; output: boolean | null };

export function describeBallot(ballot: Ballot): string {
  if ("error" in ballot) return `gave no answer: ${ballot.error}`;
  return `backs ${ballot.approach === 0 ? "no approach" : `approach ${ballot.approach}`}, with confidence ${ballot.confidence} of 10`;
}

export function describeTally({ votes, leader, failed, ballots }: Tally): string {
  const { name, count } = votes[(leader ?? 0) - 1] ?? {};
  const result =
    leader === null
      ? "no approach leads"
      : `${name} leads, with ${count} of ${counted(ballots.length - failed.length, "vote")}`;
  return failed.length > 0 ? `${result}; ${counted(failed.length, "member")} gave no answer` : result;
}

/** What came of an attempt, in a few words. */
export const describeAttempt = (step: Readonly<StepRecord>): string =>
  match(step as Attempt)
    .when(
      () => step.outcome === "waiting",
      () => "waits for an answer",
    )
    .with({ output: null }, () => step.outcome)
    .with({ stage: P.union("agent", "graph", "checklist", "flow") }, ({ output }) => asText(output) || step.outcome)
    .with({ stage: "command", output: { exit_code: P.select() } }, describeExit)
    .with({ stage: "reviewer", output: P.string.select() }, (said) => said)
    .with({ stage: "analyst", output: { concerns: P.select() } }, ({ length }) => counted(length, "concern"))
    .with({ stage: "brainstormer", output: P.nonNullable }, ({ output }) =>
      output.map(({ name }, index) => `${index + 1}. ${name}`).join("  "),
    )
    .with({ stage: "voter", output: P.nonNullable }, ({ output }) => describeBallot(output))
    .with({ stage: "consensus", output: P.nonNullable }, ({ output }) => describeTally(output))
    .with({ stage: "decider", output: { name: P.select() } }, (name) => `chose ${name}`)
    .with({ stage: "architect", output: { steps: P.select() } }, ({ length }) => `planned ${counted(length, "step")}`)
    .with({ stage: "human", output: P.boolean }, ({ output }) => (output ? "yes" : "no"))
    .with({ stage: "panelist", output: { scores: P.select() } }, verdictOf)
    .with({ stage: "baseline", output: { passed: P.select() } }, (passed) =>
      passed ? "the tests pass before any change" : "the tests already fail before any change",
    )
    .with(
      { stage: "planner", output: P.nonNullable },
      ({ output }) => `planned ${counted(entriesOf(output).length, "path")}`,
    )
    .with({ stage: "coder", output: P.nonNullable }, ({ output: { needs, summary } }) =>
      needs.length > 0 ? "asked to amend the plan" : summary || "proposed a batch",
    )
    .with({ stage: P.union("senior-reviewer", "reviewer"), output: { verdict: P.select() } }, (verdict) => verdict)
    .with({ stage: "writer", output: { paths: P.select() } }, (paths) => `wrote ${counted(paths.length, "path")}`)
    .with({ stage: "tester", output: { tests: "none" } }, () => "nothing was tested")
    .with(
      { stage: "tester", output: P.nonNullable },
      ({ output: { tests, originalTests, newTestsOnOldCode } }) =>
        (originalTests ? `tests passed, and their original versions ${originalTests}` : `tests ${tests}`) +
        (newTestsOnOldCode ? `; on the old code, the new ones ${newTestsOnOldCode.replace("-", " ")}` : ""),
    )
    .with({ stage: "documenter", output: { docs: P.select() } }, (docs) => `docs ${docs}`)
    .with({ stage: "reporter", output: P.nonNullable }, ({ output: { tree, changed } }) =>
      tree === null || changed.length === 0 ? "nothing to deliver" : `${counted(changed.length, "path")} to deliver`,
    )
    .exhaustive();

export function describeTests({ tests, testCommand }: Pick<RunResult, "tests" | "testCommand">): string {
  if (tests !== "none") return tests;
  return testCommand === null ? "nothing was tested, since there is no test command" : "no change was tested";
}

export const describeTokens = ({ tokens, cachedTokens }: Pick<StepRecord, "tokens" | "cachedTokens">) =>
  `${formatCount(tokens)}${cachedTokens > 0 ? ` (${formatCount(cachedTokens)} cached)` : ""}`;

const TITLE_LENGTH = 120;

/** The start of a task, which may be a whole Markdown file. */
export function titleOf(task: string): string {
  const [line = ""] = task.trimStart().replace(/^#+ +/, "").split("\n", 1);
  return line.length > TITLE_LENGTH ? `${line.slice(0, TITLE_LENGTH).toWellFormed()}…` : line;
}

const RESULT_LENGTH = 500;

/** Why a run stopped short, or else what it came to. Empty while it goes on. */
export function describeResult({ reason, output, summary, changed }: RunResult): string {
  const isReview = changed.length === 0 && valueAt(output, ["verdict"]) === "merge-ready";
  const said =
    reason ?? (typeof output === "string" ? output : isReview ? "The change is merge-ready." : (summary ?? ""));
  return reason === null && said.length > RESULT_LENGTH ? `${said.slice(0, RESULT_LENGTH).toWellFormed()}…` : said;
}
