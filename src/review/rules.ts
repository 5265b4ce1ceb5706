import type { Finding } from "../kernel/types.ts";
import { compileFence, type Fence } from "./fence.ts";
import { describeUnsafeName, withoutDotSlash } from "./paths.ts";
import { type Action, type Permissions, type PlanEntry, permissionsOf, type WrittenEntry } from "./plan.ts";
import type { PathFacts } from "./types.ts";

const SHRINK_GUARD_LINES = 40;

export interface BatchUnderReview {
  readonly plan: { readonly paths: readonly WrittenEntry[]; readonly docs?: readonly WrittenEntry[] };
  /** Every path of the batch and of the batches written before it. A bare path modifies an existing file. */
  readonly batch: readonly (string | PathFacts)[];
  readonly fence?: Fence;
  /** The Documenter is held to the plan's docs. Only the Coder must change something. A person can amend the plan. */
  readonly author?: "coder" | "documenter" | "step" | "person";
  /** The actions that earlier plans granted, and that the batches written under them rest on. */
  readonly granted?: readonly PlanEntry[] | undefined;
}

/** What each rule may know besides the facts of its own path. */
interface Context {
  readonly describeFenced: (path: string) => string | null;
  readonly scope: Permissions;
  readonly plan: Permissions;
  readonly isDocs: boolean;
  readonly isPerson: boolean;
  readonly losesTests: boolean;
  readonly gainsSkips: boolean;
}

/** Says what is wrong and what would pass, continuing a sentence that starts with the path. */
type Rule = (facts: PathFacts, context: Context) => string | null | undefined | false;

const askFor = (action: Action, { isPerson }: Context) =>
  isPerson ? `or give it "action: ${action}" in the plan` : `or ask for "${action}" on this path in "needs"`;

const unsafePath: Rule = ({ path, unsafe }) => {
  const why = describeUnsafeName(path) ?? unsafe?.message;
  return why && `${why}. Name an ordinary file by its plain path from the repository's root.`;
};

const protectedPath: Rule = ({ path, earlier }, { describeFenced, isPerson }) => {
  const why = !earlier && describeFenced(path);
  const remedy = isPerson ? "Commit it apart, without this check" : "Leave it out of the batch";
  return why && `${why}. ${remedy}: only the user can open it, and no plan can.`;
};

const unplannedPath: Rule = ({ path, earlier, change }, { scope, plan, isDocs, isPerson }) => {
  if (earlier || scope.covers(path, change === "added" || change === "absent")) return null;
  if (isDocs && plan.covers(path, false))
    return "is not among the plan's docs, which are all that the Documenter may change.";
  const why = scope.covers(path, true)
    ? "already exists, and a planned folder admits only new files"
    : "is not planned";
  return `${why}. Leave it out of the batch, or ${isPerson ? "add it to the plan" : 'ask for it in "needs"'}.`;
};

const badEdit: Rule = (facts) => facts.badEdit?.message;

const placeholder: Rule = ({ placeholderLine }) =>
  placeholderLine !== undefined &&
  `has a placeholder at line ${placeholderLine} where code was dropped. Write that code out, or use "edits".`;

/** A new file and a planned deletion are no less that for being alike enough to count as a rename. */
const mayReplace = ({ path, from }: PathFacts, plan: Permissions) =>
  plan.grants("rewrite", path, from) || (from !== undefined && plan.grants("delete", from));

const unplannedAction: Rule = (facts, context) => {
  if (facts.change === "deleted") {
    return !context.plan.grants("delete", facts.path) && `is deleted. Keep it, ${askFor("delete", context)}.`;
  }
  const damage = !mayReplace(facts, context.plan) && describeDamage(facts, context);
  return damage && `${damage}, ${askFor("rewrite", context)}.`;
};

function describeDamage(facts: PathFacts, { losesTests, gainsSkips }: Context): string | null {
  const { lines, testsGained = 0, skipsGained = 0, silencedLine } = facts;
  if (lines && lines.before >= SHRINK_GUARD_LINES && lines.after * 2 < lines.before) {
    return `shrinks from ${lines.before} lines to ${lines.after}. Keep what the task does not remove`;
  }
  if (silencedLine !== undefined) return `skips tests that used to run, at line ${silencedLine}. Let them run`;
  if (losesTests && testsGained < 0) return `loses ${-testsGained} of its tests. Keep them`;
  if (gainsSkips && skipsGained > 0) return "adds a test that is skipped. Let it run";
  return facts.changesTestRun ? "changes how the tests are run. Leave that as it was" : null;
}

/** A fixture cannot be told from a real key, so only the user can let one in. */
const secret: Rule = (facts) =>
  facts.secret &&
  `gains ${facts.secret.kind} at line ${facts.secret.line}. Read it from the environment, or have the test generate it. ` +
    "No plan permits it: if it is harmless, the user can commit it beforehand.";

/** In order of precedence: a path gets the first finding that applies to it, and no other. */
const RULES = Object.entries({
  "unsafe-path": unsafePath,
  "protected-path": protectedPath,
  "unplanned-path": unplannedPath,
  "bad-edit": badEdit,
  placeholder,
  "unplanned-action": unplannedAction,
  secret,
});

export const EMPTY_PROPOSAL: Finding = {
  rule: "empty-proposal",
  path: null,
  message: "The batch changes nothing. Make the change that the plan describes.",
};

export const isChanged = ({ change }: PathFacts) => change !== "unchanged" && change !== "absent";

/** Whether the plan lets a file lose tests. */
export const mayLoseTests = ({ path, from, change }: PathFacts, plan: Permissions) =>
  change === "deleted" ? plan.grants("delete", path) : mayReplace({ path, from }, plan);

/** Tests may move between files, so they are counted over the whole change. Planned losses are left out. */
function balanceTests(paths: readonly PathFacts[], plan: Permissions) {
  let tests = 0;
  let skips = 0;
  for (const facts of paths) {
    const { testsGained = 0, skipsGained = 0 } = facts;
    if (testsGained === 0 && skipsGained === 0) continue;
    const isExcused = mayLoseTests(facts, plan);
    tests += isExcused ? Math.max(0, testsGained) : testsGained;
    skips += isExcused ? Math.min(0, skipsGained) : skipsGained;
  }
  return { losesTests: tests < 0, gainsSkips: skips > 0 };
}

function judgePath(facts: PathFacts, context: Context): Finding[] {
  for (const [rule, describe] of RULES) {
    const problem = describe(facts, context);
    if (problem) return [{ rule, path: facts.path, message: `${facts.path} ${problem}` }];
  }
  return [];
}

/** The Senior Reviewer's rules. One finding rejects the whole batch, and every offending path has one. */
export function reviewBatch({ plan, batch, fence = {}, author = "coder", granted = [] }: BatchUnderReview): {
  readonly approved: boolean;
  readonly findings: readonly Finding[];
} {
  // A large batch is judged one path at a time, so that nothing that is made for a path outlives its turn.
  const factsOf = (entry: string | PathFacts) => (typeof entry === "string" ? { path: withoutDotSlash(entry) } : entry);
  const [planned, docs] = [plan.paths, plan.docs ?? []];
  const whole = permissionsOf(planned, docs, granted);
  const isDocs = author === "documenter";
  const context: Context = {
    describeFenced: compileFence(fence),
    scope: isDocs ? permissionsOf(docs) : granted.length > 0 ? permissionsOf(planned, docs) : whole,
    isDocs,
    isPerson: author === "person",
    plan: whole,
    ...balanceTests(
      batch.filter((entry) => typeof entry !== "string"),
      whole,
    ),
  };
  const findings = batch.flatMap((entry) => judgePath(factsOf(entry), context));
  if (author === "coder" && findings.length === 0 && !batch.some((entry) => isChanged(factsOf(entry))))
    findings.push(EMPTY_PROPOSAL);
  return { approved: findings.length === 0, findings };
}
