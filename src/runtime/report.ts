import type { Journal } from "../journal/types.ts";
import { entriesOf, type Plan, type PlanEntry } from "../review/plan.ts";
import { CRITERIA } from "../review/rubric.ts";
import { holdsSecret, maskSecrets, SECRET_MASK } from "../review/source/secrets.ts";
import { markdownCode as code, formatCost, formatDuration, plain, markdownText as text } from "./display.ts";
import { abridge, codeBlock, paragraphs, section } from "./markdown.ts";
import { describeAttempt, describeTests, describeTokens } from "./outcomes.ts";
import { outputsOf, type RunResult } from "./summary.ts";

const EVIDENCE_LENGTH = 3000;

const list = (items: readonly string[]) => items.map((item) => `- ${item}`).join("\n");

const table = (header: readonly string[], rows: readonly (readonly (string | number)[])[]) =>
  rows.length > 0 && [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** A run as Markdown. Every figure in it comes from the journal. */
export async function renderReport(journal: Journal, run: RunResult): Promise<string> {
  const report = paragraphs(
    `# ${text(maskSecrets(run.task).trim().split("\n")[0] as string)}`,
    `**${run.status}**${run.status === "running" ? "" : `: ${text(maskSecrets(run.reason ?? run.output ?? ""))}`}`,
    list([
      `Run: ${code(run.id)}`,
      `Tests: ${describeTests(run)}${run.testCommand === null ? "" : ` (${code(maskSecrets(run.testCommand))})`}`,
      ...(run.baseline?.passed === false ? ["The tests already failed before any change."] : []),
      ...(run.tree === null ? [] : [`Tree: ${code(run.tree)}`]),
      `Cost: ${formatCost(run.costUsd)}`,
    ]),
    planSection(run),
    section("Delivered", list(run.changed.map(code)), describeUntouched(run), describeIgnored(run)),
    reviewSection(run),
    section("Findings", ...(await describeFindings(journal, run))),
    section(
      "Steps",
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

const describeEntry = ({ path, action, lockfileOf }: PlanEntry) =>
  code(path) + (lockfileOf ? ` (lockfile of ${code(lockfileOf)})` : action === "edit" ? "" : ` (${action})`);

function planSection({ steps }: RunResult) {
  const [first, ...amended] = outputsOf(steps, "planner");
  if (!first) return null;
  return section(
    "Plan",
    text(first.summary),
    list([...first.paths.map(describeEntry), ...first.docs.map((entry) => `${describeEntry(entry)} (docs)`)]),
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

function reviewSection({ steps }: RunResult) {
  const reviews = outputsOf(steps, "senior-reviewer").filter(({ scores }) => scores !== null);
  const last = reviews.at(-1);
  if (!last) return null;
  const words = (criterion: string) => criterion.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  // The remarks of a review that sent the batch back are among the findings.
  const remarks = last.verdict === "merge-ready" ? last.remarks : [];
  return section(
    "Review",
    table(
      ["Criterion", ...reviews.map((_, index) => (reviews.length > 1 ? `Review ${index + 1}` : "Score"))],
      [
        ...CRITERIA.map((criterion) => [
          words(criterion),
          ...reviews.map(({ scores }) => `${scores?.[criterion]} of 3`),
        ]),
        ["verdict", ...reviews.map(({ verdict }) => verdict)],
      ],
    ),
    list(remarks.map(({ path, message }) => `${path === null ? "" : `${code(path)}: `}${text(message)}`)),
  );
}

async function describeFindings(journal: Journal, { steps }: RunResult): Promise<string[]> {
  const described: string[] = [];
  for (const { id, findings } of steps) {
    const items = [];
    for (const { rule, path, message, evidence } of findings) {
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
