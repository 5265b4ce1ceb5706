import { entriesOf, type Plan, type PlanEntry } from "../../review/plan.ts";
import { abridgeList, markdownCode as code, markdownText as text } from "../../text/display.ts";
import { list, paragraphs, section, table } from "../../text/markdown.ts";
import { abridgePairings, isBroken, type Pairing } from "../record/comparison.ts";
import { outputOf, outputsOf, type RunResult } from "../record/result.ts";
import type { Trace } from "../record/trace.ts";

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

/** A plan amends the last one of its Planner only if a step asked for that. Otherwise it is for other work. */
export function planSection({ steps }: RunResult) {
  const latest = new Map<string, Plan>();
  const parts: string[] = [];
  let [isAskedFor, amendments] = [false, 0];
  for (const step of steps) {
    isAskedFor ||= step.findings.some(({ rule }) => rule === "amendment-requested");
    const [before, plan] = [latest.get(step.id), outputOf(step, "planner")];
    if (!plan) continue;
    parts.push(before && isAskedFor ? describeAmendment(++amendments, before, plan) : describePlan(plan));
    latest.set(step.id, plan);
    isAskedFor = false;
  }
  return section(parts.length - amendments > 1 ? "Plans" : "Plan", ...abridgeList(parts));
}

function describeAmendment(number: number, before: Plan, after: Plan): string {
  const [old, now] = [before, after].map((plan) => new Set(entriesOf(plan).map(describeEntry))) as [
    Set<string>,
    Set<string>,
  ];
  const changes = [
    ...Array.from(now.difference(old), (entry) => `adds ${entry}`),
    ...Array.from(old.difference(now), (entry) => `drops ${entry}`),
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
    `${text(pairing.touched ?? "untouched")}${pairing.isEarlier ? " earlier" : ""}${isBroken(pairing) ? `: **${pairing.rule}**` : ""}`,
  ]);
  return paragraphs(table(["Path", "Planned", "Touched"], rows), more > 0 && `And ${more} more.`);
}

/** Each delivered path under the plan that let it change, and the planned paths that were left alone. */
export function deliverySection(run: RunResult, trace: Trace) {
  const delivered = new Set(run.changed);
  const untouched = new Set(outputsOf(run.steps, "reporter").at(-1)?.untouched);
  const latest = new Map<string, Pairing>();
  for (const [{ record }, { pairings }] of trace.batches) {
    if (pairings.some(isBroken) || outputOf(record, "documenter")?.docs === "dropped") continue;
    for (const pairing of pairings) {
      const { path, touched, isEarlier } = pairing;
      if (touched === null ? untouched.has(path) : delivered.has(path) && !isEarlier) latest.set(path, pairing);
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
