import { match, P } from "ts-pattern";
import { entriesOf, untouchedEntries } from "../review/plan.ts";
import { done, ended } from "./shared/outcomes.ts";
import { defineRole } from "./shared/role.ts";
import type { Outputs, Work, Written } from "./types/index.ts";

/** Runs last, whatever happened, and says what is delivered: a tree whose own tests did not fail, or nothing. */
export const reporter = defineRole<never>(({ ending }, { work }) =>
  match({ ending, written: work.written })
    .with({ ending: P.nonNullable }, () => done(nothingDelivered(work)))
    .with({ written: { tests: P.union("passed", "none") } }, ({ written }) =>
      done(delivery(work, written, written.tests)),
    )
    .with({ written: null }, () => done({ ...nothingDelivered(work), summary: "No file changed.", tree: work.base }))
    .with({ written: { tests: P.union("failed", null) } }, () =>
      ended({ status: "failed", reason: "The run ended without a tested change." }, [], nothingDelivered(work)),
    )
    .exhaustive(),
);

const delivery = ({ plan, task }: Work, { tree, paths }: Written, tests: "passed" | "none"): Outputs["reporter"] => ({
  summary: plan.summary || task,
  tree,
  changed: paths,
  untouched: untouchedEntries(entriesOf(plan), paths),
  tests,
});

const nothingDelivered = ({ written }: Work): Outputs["reporter"] => ({
  summary: "Nothing was delivered.",
  tree: null,
  changed: [],
  untouched: [],
  tests: written?.tests ?? "none",
});
