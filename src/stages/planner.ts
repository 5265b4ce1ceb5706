import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Finding, Outcome } from "../kernel/types.ts";
import { entriesOf, type Plan, type PlanEntry, untouchedEntries } from "../review/plan.ts";
import { withLockfiles } from "./shared/lockfiles.ts";
import { askPerson, declined, done } from "./shared/outcomes.ts";
import { ask, assignmentOf } from "./shared/questions.ts";
import { defineRole } from "./shared/role.ts";
import type { Assignment, Desk, Work } from "./types/index.ts";
import type { PlannerTerms } from "./types/terms.ts";

type PlannerDesk = Desk<PlannerTerms, { plan: Plan | null }>;

/** Turns the task into a plan, and answers each request for more with a whole new one. It never sees a proposal. */
export const planner = defineRole<"plan" | "waiting", PlannerTerms, PlannerDesk["notes"]>((event, desk) =>
  match(event)
    .with({ type: "started" }, ({ findings }) => askForPlan(desk, findings))
    .with({ type: "planned" }, (planned) => {
      const { work, terms, notes } = desk;
      const plan = withLockfiles(planned.plan, work, terms.errand ? [] : alreadyUsed(work));
      notes.plan = plan;
      return work.approvesPlans ? askPerson(describeForApproval(plan)) : adoptPlan(desk, plan);
    })
    .with({ type: "answered" }, ({ isYes }) => {
      const plan = desk.notes.plan as Plan;
      return isYes ? adoptPlan(desk, plan) : declined("The plan was not approved.", plan);
    })
    .exhaustive(),
);

function askForPlan(desk: PlannerDesk, findings: readonly Finding[]) {
  const { terms, work } = desk;
  if (!terms.errand) {
    // An amendment is judged from where the first plan was made, so that no written proposal can sway it.
    return ask("plan", desk, { findings, change: null, ...(findings.length > 0 && { tree: work.base }) });
  }
  const { plan, requests, input, cwd } = terms.errand;
  const assignment = { ...(assignmentOf(desk, true) as Assignment), input, cwd, isErrand: true };
  return ask("plan", desk, { assignment, plan, findings: requests, change: null });
}

function adoptPlan({ id, terms, next }: PlannerDesk, plan: Plan): Outcome {
  if (terms.errand) return done(plan);
  next.plan = castDraft(plan);
  next.planner = id;
  // What failed under the old plan may be right under this one.
  next.turnedDown = [];
  return done(plan);
}

const describeForApproval = (plan: Plan) =>
  [
    `Go ahead with this plan? ${plan.summary}`.trim(),
    ...entriesOf(plan).map(({ path, action }) => `  ${action} ${path}`),
  ].join("\n");

/** A new plan cannot unwrite a batch, so it inherits the entries that the written change rests on. */
function alreadyUsed({ plan, written }: Work): PlanEntry[] {
  if (!written) return [];
  const unused = new Set(untouchedEntries(entriesOf(plan), written.paths));
  return entriesOf(plan).filter(({ path }) => !unused.has(path));
}
