import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Ending, Outcome } from "../kernel/types.ts";
import { back, done, ended, failed } from "./shared/outcomes.ts";
import { defineRole } from "./shared/role.ts";
import { afterTest, testOf, untested, type Verdict } from "./shared/verification.ts";
import type { Desk, Test, Written } from "./types/index.ts";
import type { TesterTerms } from "./types/terms.ts";

/** Runs the test command on the written tree. A failure goes back to the batch's author, and the tree stays. */
export const tester = defineRole<"test", TesterTerms, { verdict?: Verdict }>((event, desk) => {
  const { written, commands } = desk.work;
  const isSettled = written?.tests === "passed" || written?.tests === "none";
  if (desk.terms.isFinal && (!written || isSettled)) return done(null);
  if (!written) return failed("There is no written tree to test.");
  const asked = desk.memory.awaiting as Test;
  if (event.type === "tested" && asked.triesNewTests) {
    const { output, findings } = desk.notes.verdict as Verdict;
    const newTestsOnOldCode = event.exitCode === 0 ? "passed" : event.exitCode === null ? "timed-out" : "failed";
    return conclude(desk, written, { output: { ...output, newTestsOnOldCode }, findings });
  }
  const next = match(event)
    .with({ type: "started" }, () => testOf(commands, written.tree) ?? untested(written.tree))
    .with({ type: "tested" }, (tested) => afterTest(asked, tested, written))
    .exhaustive();
  if (!("output" in next)) return next;
  if (next.output.tests !== "passed" || written.changedCode.length === 0) return conclude(desk, written, next);
  // This only informs the report. A change may well add tests of what already worked.
  desk.notes.verdict = next;
  return { ...asked, revert: { change: written.change, paths: written.changedCode }, triesNewTests: true };
});

function conclude({ next, terms }: Desk<TesterTerms>, written: Written, { output, findings }: Verdict): Outcome {
  next.written = castDraft({ ...written, tests: output.tests });
  if (output.tests !== "failed") return done(output);
  const reason = output.originalTests ? "The original tests fail on the new code." : "The tests fail.";
  const ending: Ending = { status: "failed", reason };
  if (terms.isFinal) return ended(ending, findings, output);
  next.turnedDown.push({ id: written.change, ending });
  return back(written.author, ending, findings, output);
}
