import { entriesOf, type Plan, type PlanEntry } from "../../review/plan.ts";
import { abridgePairings, isBroken, type Pairing } from "../comparison.ts";
import { abridgeList, markdownCode as code, markdownText as text } from "../display.ts";
import { list, paragraphs, section, table } from "../markdown.ts";
import { outputsOf, type RunResult } from "../summary.ts";
import type { Trace } from "../trace.ts";

// What was planned, and what was touched.

/** The body of a pull request has a limit, and its own list of files. */
const MAX_ROWS = 100;

const describeEntry = ({ path, action, lockfileOf }: PlanEntry) =>
  code(path) + (lockfileOf ? ` (lockfile of ${code(lockfileOf)})` : action === "edit" ? "" : ` (${action})`);

const describePlan = ({ summary, paths, docs }: Plan) =>
  paragraphs(
    text(summary),
    list(abridgeList([...paths.map(describeEntry), ...docs.map((entry) => `${describeEntry(entry)} (docs)`)])),
  );

export function planSection({ steps }: RunResult) {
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
  return paragraphs(
    `**Amendment ${number}:** ${text(after.summary)}`,
    list(abridgeList(changes)) || "The paths stay as they were.",
  );
}

export function pairingsTable(pairings: readonly Pairing[]): string {
  const { shown, more } = abridgePairings(pairings, MAX_ROWS);
  const rows = shown.map((pairing) => [
    code(pairing.path),
    pairing.planned === null ? "**not planned**" : text(pairing.planned),
    `${text(pairing.touched ?? "untouched")}${isBroken(pairing) ? `: **${pairing.rule}**` : ""}`,
  ]);
  return paragraphs(table(["Path", "Planned", "Touched"], rows), more > 0 && `And ${more} more.`);
}

/** Each delivered path under the plan that let it change, and the planned paths that were left alone. */
export function deliverySection(run: RunResult, trace: Trace) {
  const delivered = new Set(run.changed);
  const untouched = new Set(outputsOf(run.steps, "reporter").at(-1)?.untouched);
  const latest = new Map<string, Pairing>();
  for (const [{ record }, { pairings }] of trace.batches) {
    if (pairings.some(isBroken) || Object(record.output).docs === "dropped") continue;
    for (const { path, planned, touched } of pairings) {
      // A later batch says "earlier" of what is simply a part of the delivered change.
      const how = delivered.has(path) ? touched?.replace(/ earlier$/, "") : untouched.has(path) ? null : undefined;
      if (how !== undefined) latest.set(path, { path, planned, touched: how, rule: null });
    }
  }
  const ignored = outputsOf(run.steps, "coder").flatMap((output) => output.ignored ?? []);
  const leftovers = run.steps.flatMap((step) => step.leftovers ?? []);
  return section(
    "Planned and delivered",
    pairingsTable([...latest.values()]),
    undelivered("Made by the agent but ignored by git", ignored),
    undelivered("Left by commands outside their paths", leftovers),
  );
}

const undelivered = (why: string, paths: readonly string[]) =>
  paths.length > 0 && `${why}, so not delivered: ${abridgeList([...new Set(paths)].map(code)).join(", ")}`;
