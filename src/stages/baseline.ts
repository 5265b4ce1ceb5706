import { match } from "ts-pattern";
import { done } from "./shared/outcomes.ts";
import { defineRole } from "./shared/role.ts";
import { testOf } from "./shared/verification.ts";

/** Tests the untouched tree before any model is called. A failure stops nothing, since mending it may be the task. */
export const baseline = defineRole<"test">((event, { work, next }) =>
  match(event)
    .with({ type: "started" }, () => testOf(work.commands, work.base) ?? done(null))
    .with({ type: "tested" }, ({ exitCode, log }) => {
      const run = { tree: work.base, passed: exitCode === 0, exitCode, log };
      next.baseline = run;
      return done(run);
    })
    .exhaustive(),
);
