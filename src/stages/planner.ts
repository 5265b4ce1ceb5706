import { castDraft } from "immer";
import { match } from "ts-pattern";
import { lockfileEntries } from "../review/lockfiles.ts";
import { entriesOf, type Plan, type PlanEntry, untouchedEntries } from "../review/plan.ts";
import { done } from "./outcomes.ts";
import { ask } from "./questions.ts";
import { defineRole } from "./role.ts";
import type { Work } from "./types.ts";

/** Turns the task into a plan, and answers each request for more with a whole new one. It never sees a proposal. */
export const planner = defineRole<"plan">((event, desk) =>
  match(event)
    .with({ type: "started" }, ({ findings }) => ask("plan", desk, { findings, change: null, tree: desk.work.base }))
    .with({ type: "planned" }, (planned) => {
      const plan = completePlan(planned.plan, desk.work);
      desk.next.plan = castDraft(plan);
      desk.next.planner = desk.id;
      // What failed under the old plan may be right under this one.
      desk.next.turnedDown = [];
      return done(plan);
    })
    .exhaustive(),
);

/** Adds the entries that follow from a plan, so that everything which may change can be read in it. */
function completePlan(plan: Plan, work: Work): Plan {
  const lockfiles = lockfileEntries(plan.paths, work.lockfiles, work.commands.lock !== null);
  const keyOf = ({ path, action, lockfileOf }: PlanEntry) => JSON.stringify([path, action, lockfileOf]);
  const entries = new Map([...plan.paths, ...lockfiles, ...alreadyUsed(work)].map((entry) => [keyOf(entry), entry]));
  return { ...plan, paths: [...entries.values()] };
}

/** A new plan cannot unwrite a batch, so it inherits the entries that the written change rests on. */
function alreadyUsed({ plan, written }: Work): PlanEntry[] {
  if (!written) return [];
  const unused = new Set(untouchedEntries(entriesOf(plan), written.paths));
  return entriesOf(plan).filter(({ path }) => !unused.has(path));
}
