import type { Journal } from "../journal/types.ts";
import { entriesOf, type Plan, type PlanEntry } from "../review/plan.ts";
import { holdsSecret, maskSecrets, SECRET_MASK } from "../review/source/secrets.ts";
import { REHEARSAL_NOTICE } from "./casting/notices.ts";
import { markdownCode as code, formatCost, formatDuration, plain, markdownText as text } from "./display.ts";
import { abridge, codeBlock, list, paragraphs, section, table } from "./markdown.ts";
import { describeAttempt, describeResult, describeTests, describeTokens } from "./outcomes.ts";
import { adviceSections } from "./report-advice.ts";
import { reviewSections, reviewsOf } from "./report-review.ts";
import { outputsOf, type RunResult } from "./summary.ts";

const EVIDENCE_LENGTH = 3000;

/** A run as Markdown. Every figure in it comes from the journal. */
export async function renderReport(journal: Journal, run: RunResult): Promise<string> {
  const report = paragraphs(
    `# ${text(maskSecrets(run.task).trim().split("\n")[0] as string)}`,
    `**${run.status}**${describeResult(run) === "" ? "" : `: ${text(maskSecrets(describeResult(run)))}`}`,
    run.rehearsal && REHEARSAL_NOTICE,
    list([
      `Run: ${code(run.id)}`,
      ...(run.forkedFrom === null ? [] : [`Forked from: ${code(run.forkedFrom)}`]),
      ...(run.workflow === null ? [] : [`Workflow: ${text(run.workflow)}`]),
      `Tests: ${describeTests(run)}${run.testCommand === null ? "" : ` (${code(maskSecrets(run.testCommand))})`}`,
      ...describeEvidence(run),
      ...(run.baseline?.passed === false ? ["The tests already failed before any change."] : []),
      ...(run.tree === null ? [] : [`Tree: ${code(run.tree)}`]),
      `Cost: ${formatCost(run.costUsd)}`,
    ]),
    ...adviceSections(run),
    planSection(run),
    section(
      "Delivered",
      list(run.changed.map(code)),
      describeUntouched(run),
      describeIgnored(run),
      describeLeftovers(run),
    ),
    section("Artifacts", list(Object.keys(run.artifacts).map(code))),
    ...reviewSections(run),
    section("Findings", ...(await describeFindings(journal, run))),
    section(
      "Steps",
      run.dropped.length > 0 && `Taken out of the plan by a step, so not run: ${run.dropped.map(text).join(", ")}`,
      table(
        ["Step", "Result", "Agent", "Tokens", "Cost", "Time"],
        run.steps.map((step) => [
          text(step.id),
          text(describeAttempt(step)),
          ...(step.agent === null ? ["", "", ""] : [text(step.agent), describeTokens(step), formatCost(step.costUsd)]),
          formatDuration(step.durationMs),
        ]),
      ),
    ),
  );
  return `${report}\n`;
}

const ON_OLD_CODE = {
  failed: "The new tests fail on the old code, so they show the change.",
  passed: "The new tests pass on the old code too, so they do not show the change.",
  "timed-out": "On the old code, the new tests ran out of time.",
};

function describeEvidence({ steps }: RunResult): string[] {
  const { originalTests, newTestsOnOldCode } = outputsOf(steps, "tester").at(-1) ?? {};
  const original =
    originalTests &&
    `The original versions of the edited tests ${originalTests === "passed" ? "pass" : "fail"} on the new code.`;
  return [original, newTestsOnOldCode && ON_OLD_CODE[newTestsOnOldCode]].flatMap((line) => line ?? []);
}

const describeEntry = ({ path, action, lockfileOf }: PlanEntry) =>
  code(path) + (lockfileOf ? ` (lockfile of ${code(lockfileOf)})` : action === "edit" ? "" : ` (${action})`);

const describePlan = ({ summary, paths, docs }: Plan) =>
  paragraphs(
    text(summary),
    list([...paths.map(describeEntry), ...docs.map((entry) => `${describeEntry(entry)} (docs)`)]),
  );

function planSection({ steps }: RunResult) {
  // While it waits for approval, a Planner's output is its question.
  const plans = outputsOf(steps, "planner").filter((plan) => "paths" in plan);
  // Where the Planner serves several steps, a later plan need be no amendment of the one before.
  if (steps.some(({ stage }) => stage === "agent")) return section("Plans", ...plans.map(describePlan));
  const [first, ...amended] = plans;
  if (!first) return null;
  return section(
    "Plan",
    describePlan(first),
    ...amended.map((plan, index) => describeAmendment(index + 1, amended[index - 1] ?? first, plan)),
  );
}

function describeAmendment(number: number, before: Plan, after: Plan): string {
  const [old, now] = [before, after].map((plan) => new Set(entriesOf(plan).map(describeEntry))) as [
    Set<string>,
    Set<string>,
  ];
  const changes = [
    ...[...now].filter((entry) => !old.has(entry)).map((entry) => `adds ${entry}`),
    ...[...old].filter((entry) => !now.has(entry)).map((entry) => `drops ${entry}`),
  ];
  return paragraphs(`**Amendment ${number}:** ${text(after.summary)}`, list(changes) || "The paths stay as they were.");
}

function describeUntouched({ steps }: RunResult) {
  const untouched = outputsOf(steps, "reporter").at(-1)?.untouched ?? [];
  return untouched.length > 0 && `Planned but left untouched: ${untouched.map(code).join(", ")}`;
}

function describeIgnored({ steps }: RunResult) {
  const ignored = new Set(outputsOf(steps, "coder").flatMap((output) => output.ignored ?? []));
  return (
    ignored.size > 0 && `Made by the agent but ignored by git, so not delivered: ${[...ignored].map(code).join(", ")}`
  );
}

function describeLeftovers({ steps }: RunResult) {
  const left = new Set(steps.flatMap(({ leftovers }) => leftovers ?? []));
  return left.size > 0 && `Left by commands outside their paths, so not delivered: ${[...left].map(code).join(", ")}`;
}

async function describeFindings(journal: Journal, { steps }: RunResult): Promise<string[]> {
  const described: string[] = [];
  const lastReviews: unknown[] = Array.from(reviewsOf({ steps }).values(), (reviews) => reviews.at(-1));
  for (const { id, findings, output } of steps) {
    const items = [];
    // The last review's remarks are shown with its scores.
    const isLastReview = lastReviews.includes(output);
    for (const { rule, path, message, evidence } of isLastReview ? findings.slice(0, 1) : findings) {
      const where = path === null || message.includes(path) ? "" : ` in ${code(path)}`;
      items.push(`- ${code(rule)} from ${text(id)}${where}: ${text(message)}`);
      const [stored] = evidence ? await journal.objects([evidence]) : [];
      const shown = stored && maskSecrets(plain(Buffer.from(stored.bytes).toString())).trimEnd();
      if (shown) items.push(`\n${codeBlock(holdsSecret(shown) ? SECRET_MASK : abridge(shown, EVIDENCE_LENGTH))}\n`);
    }
    described.push(items.join("\n").trimEnd());
  }
  return described;
}
