import type { Journal } from "../../journal/types.ts";
import { holdsSecret, maskSecrets, SECRET_MASK } from "../../review/source/secrets.ts";
import { isTestFile } from "../../review/source/test-files.ts";
import { shownId } from "../../stages/shared/names.ts";
import { describeExit } from "../../stages/shared/verification.ts";
import type { Test } from "../../stages/types/index.ts";
import { markdownCode as code, plain, markdownText as text } from "../../text/display.ts";
import { abridge, codeBlock, folded, section, table } from "../../text/markdown.ts";
import { outputsOf, type RunResult } from "../record/result.ts";
import type { Trace } from "../record/trace.ts";

const EVIDENCE_LENGTH = 3000;
const MAX_ROWS = 30;
/** The way to a scratch checkout says nothing to a reader, and gives away the user's name. */
const SCRATCH_PATH = /(?:file:\/\/)?(?:\/[^\s/'"(]+){1,30}\/[\da-f]{16}\/\d+\/checkout\/[^/\n]+\//g;

/** A stored log or reply, folded away. */
export async function describeEvidence(
  journal: Journal,
  run: RunResult,
  id: string,
  caption: string,
): Promise<string | false> {
  const [stored] = await journal.objects(run.id, [id]);
  const whole = maskSecrets(plain(Buffer.from(stored?.bytes ?? []).toString()))
    .replace(/^\n+/, "")
    .trimEnd();
  const shown = holdsSecret(whole) ? SECRET_MASK : abridge(whole, EVIDENCE_LENGTH).replace(SCRATCH_PATH, "");
  return shown !== "" && folded(caption, codeBlock(shown));
}

function describeSubject({ tree, revert, triesNewTests }: Test, { base }: RunResult): string {
  if (revert) return triesNewTests ? "The new tests on the old code" : "The original tests on the new code";
  return tree === base ? "Before any change" : "With the change";
}

/** Every run of the tests, oldest first. */
export const testRunsIn = (trace: Trace, run: RunResult) =>
  [...trace.errands.values()].flatMap((errand) => {
    const { request, step } = errand;
    const result = trace.resultOf(errand)?.result;
    if (request.type !== "test" || result?.type !== "tested") return [];
    const { exitCode, log, tree = request.tree } = result;
    const isOfDelivery = !request.revert && tree === run.tree && run.changed.length > 0;
    const subject = isOfDelivery ? "The delivered tree" : describeSubject(request, run);
    return { step: shownId(step), subject, tree, isOfDelivery, exitCode, log, command: maskSecrets(request.command) };
  });

const ON_OLD_CODE = {
  failed: "The new tests fail on the old code, so they show the change.",
  passed: "The new tests pass on the old code too, so they do not show the change.",
  "timed-out": "On the old code, the new tests ran out of time.",
};

/** What it means for this run that its tests failed before it began. */
export function describeRedSuite({ baseline, changed, steps, tests }: RunResult): string | null {
  if (baseline?.passed !== false) return null;
  const said = "The tests already failed before any change.";
  if (tests === "failed") return `${said} If that is no part of the task, leave those out with --test.`;
  const isUnchecked = changed.some(isTestFile) && !outputsOf(steps, "tester").at(-1)?.originalTests;
  return isUnchecked ? `${said} The change touches them, so see that they still test as much.` : said;
}

export function describeTestVerdicts(run: RunResult): string[] {
  const { originalTests, newTestsOnOldCode } = outputsOf(run.steps, "tester").at(-1) ?? {};
  return [
    originalTests &&
      `The original versions of the edited tests ${originalTests === "passed" ? "pass" : "fail"} on the new code.`,
    newTestsOnOldCode && ON_OLD_CODE[newTestsOnOldCode],
    describeRedSuite(run),
  ].filter((line) => typeof line === "string");
}

export async function testSection(journal: Journal, run: RunResult, trace: Trace) {
  const all = testRunsIn(trace, run);
  const rows = all
    .slice(-MAX_ROWS)
    .map(({ step, subject, command, tree, exitCode }) => [
      text(step),
      subject + (command === maskSecrets(run.testCommand ?? "") ? "" : ` (${code(command)})`),
      code(tree.slice(0, 12)),
      exitCode === 0 ? "passed" : `failed: it ${describeExit(exitCode)}`,
    ]);
  const proof = all.findLast(({ isOfDelivery }) => isOfDelivery);
  return section(
    "Tests",
    all.length > MAX_ROWS && `These are the last ${MAX_ROWS} of ${all.length} runs.`,
    table(["Step", "Tested", "Tree", "Result"], rows),
    run.baseline?.passed === false &&
      (await describeEvidence(journal, run, run.baseline.log, "Output before any change")),
    proof && (await describeEvidence(journal, run, proof.log, "Output on the delivered tree")),
  );
}
