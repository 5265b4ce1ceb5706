import type { Journal } from "../../journal/types.ts";
import { maskSecrets } from "../../review/source/secrets.ts";
import { abridgeList, markdownCode as code, plain, markdownText as text } from "../../text/display.ts";
import { formatCost, formatDuration } from "../../text/figures.ts";
import { abridge, codeBlock, folded, list, paragraphs, section, table } from "../../text/markdown.ts";
import { REHEARSAL_NOTICE } from "../casting/notices.ts";
import { isBroken } from "../record/comparison.ts";
import { describeAttempt, describeResult, describeTests, describeTokens, titleOf } from "../record/outcomes.ts";
import type { RunResult, StepRecord } from "../record/result.ts";
import type { LiveRun } from "../record/stored.ts";
import { Trace } from "../record/trace.ts";
import { adviceSections } from "./advice.ts";
import { deliverySection, pairingsTable, planSection } from "./paths.ts";
import { reviewSections, reviewsOf } from "./review.ts";
import { describeEvidence, describeTestVerdicts, testSection } from "./tests.ts";

const MAX_STEP_ROWS = 100;
const TASK_LENGTH = 10_000;
const RESULT_CELL_LENGTH = 200;

/** A run as Markdown. Every figure in it comes from the journal. */
export async function renderReport(
  journal: Journal,
  run: RunResult & Partial<LiveRun>,
  known?: Trace,
): Promise<string> {
  const trace = known ?? new Trace(await journal.read(run.id));
  const task = maskSecrets(run.task).trim();
  const report = paragraphs(
    `# ${text(titleOf(task))}`,
    `**${run.isOrphaned ? "killed" : run.status}**${describeResult(run) === "" ? "" : `: ${text(maskSecrets(describeResult(run)))}`}`,
    run.rehearsal && REHEARSAL_NOTICE,
    list([
      `Run: ${code(run.id)}`,
      ...(run.forkedFrom === null ? [] : [`Forked from: ${code(run.forkedFrom)}`]),
      ...(run.workflow === null ? [] : [`Workflow: ${text(run.workflow)}`]),
      `Tests: ${describeTests(run)}${run.testCommand === null ? "" : ` (${code(maskSecrets(run.testCommand))})`}`,
      ...describeTestVerdicts(run),
      ...(run.tree === null ? [] : [`Tree: ${code(run.tree)}`]),
      `Cost: ${formatCost(run.costUsd)}`,
    ]),
    titleOf(task) !== task && folded("The whole task", codeBlock(abridge(plain(task), TASK_LENGTH))),
    ...adviceSections(run),
    planSection(run),
    deliverySection(run, trace),
    section("Artifacts", list(Object.keys(run.artifacts).map(code))),
    ...reviewSections(run),
    await testSection(journal, run, trace),
    section("Findings", ...(await describeFindings(journal, run, trace))),
    stepSection(run),
  );
  return `${report}\n`;
}

function describeSpending(step: Readonly<StepRecord>): string[] {
  if (step.reused) return ["", "reused", ""];
  const time = formatDuration(step.durationMs);
  return step.agent === null ? ["", "", time] : [describeTokens(step), formatCost(step.costUsd), time];
}

function stepSection({ steps, dropped, costUsd }: RunResult) {
  const rows = steps
    .slice(-MAX_STEP_ROWS)
    .map((step) => [
      text(step.id),
      text(maskSecrets(describeAttempt(step)).slice(0, RESULT_CELL_LENGTH)),
      text(step.agent ?? ""),
      ...describeSpending(step),
    ]);
  const sum = (key: "tokens" | "cachedTokens") => steps.reduce((total, step) => total + step[key], 0);
  const tokens = describeTokens({ tokens: sum("tokens"), cachedTokens: sum("cachedTokens") });
  return section(
    "Steps",
    steps.length > MAX_STEP_ROWS && `These are the last ${MAX_STEP_ROWS} of ${steps.length}. The total is of them all.`,
    dropped.length > 0 && `Taken out of the plan by a step, so not run: ${dropped.map(text).join(", ")}`,
    table(
      ["Step", "Result", "Agent", "Tokens", "Cost", "Time"],
      [...rows, ["**Total**", "", "", tokens, formatCost(costUsd), ""]],
    ),
  );
}

async function describeFindings(journal: Journal, run: RunResult, trace: Trace): Promise<(string | false)[]> {
  const described: (string | false)[] = [];
  const lastReviews = new Set<unknown>(Array.from(reviewsOf(run).values(), (reviews) => reviews.at(-1)));
  const batches = trace.stepsWithBatches();
  for (const [index, { id, findings, output }] of run.steps.entries()) {
    // The last review's remarks are shown with its scores.
    const shown = lastReviews.has(output) ? findings.slice(0, 1) : findings;
    const items = shown.map(({ rule, path, message }) => {
      const where = path === null || message.includes(path) ? "" : ` in ${code(path)}`;
      return `${code(rule)} from ${text(id)}${where}: ${text(message)}`;
    });
    described.push(list(abridgeList(items)));
    const pairings = batches[index]?.pairings ?? [];
    if (pairings.some(isBroken)) described.push(folded("The plan beside that batch", pairingsTable(pairings)));
    for (const { evidence } of shown)
      if (evidence) described.push(await describeEvidence(journal, run, evidence, "Output"));
  }
  return described;
}
