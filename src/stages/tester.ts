import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Ending, Outcome } from "../kernel/types.ts";
import { back, done, ended, failed } from "./outcomes.ts";
import { defineRole } from "./role.ts";
import type { TesterTerms } from "./terms.ts";
import type { Desk, Test, Written } from "./types.ts";
import { afterTest, testOf, untested, type Verdict } from "./verification.ts";

/** Runs the test command on the written tree. A failure goes back to the batch's author, and the tree stays. */
export const tester = defineRole<"test", TesterTerms>((event, desk) => {
  const { written, commands } = desk.work;
  if (desk.terms.isFinal && (!written || written.tests === "passed" || written.tests === "none")) return done(null);
  if (!written) return failed("There is no written tree to test.");
  const next = match(event)
    .with({ type: "started" }, () => testOf(commands, written.tree) ?? untested(written.tree))
    .with({ type: "tested" }, (tested) => afterTest(desk.memory.awaiting as Test, tested, written))
    .exhaustive();
  return "output" in next ? conclude(desk, written, next) : next;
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
