import type { Finding } from "../../kernel/types.ts";
import type { Candidate, Commands, ResultOf, Test, TestOutput } from "../types/index.ts";

// How a tree earns its verdict: the tests as they now are, then the tests as they were.

export interface Verdict {
  readonly output: TestOutput;
  readonly findings: readonly Finding[];
}

export const describeExit = (exitCode: number | null) =>
  exitCode === null ? "ran out of time" : `exited with status ${exitCode}`;

/** Null when the run has no test command. */
export const testOf = ({ test, setup, timeoutMs }: Commands, tree: string): Test | null =>
  test === null ? null : { type: "test", tree, command: test, setup, timeoutMs, revert: null };

export const untested = (tree: string): Verdict => ({
  output: { tests: "none", tree, originalTests: null },
  findings: [],
});

/** The verdict that a finished run of the tests gives, or the further run that it calls for. */
export function afterTest(
  request: Test,
  { exitCode, log }: ResultOf<"tested">,
  { change, originalTests }: Candidate,
): Verdict | Test {
  const { tree, revert } = request;
  if (exitCode === 0) {
    if (!revert && originalTests.length > 0) return { ...request, revert: { change, paths: originalTests } };
    return { output: { tests: "passed", tree, originalTests: revert && "passed" }, findings: [] };
  }
  const finding = revert
    ? {
        rule: "original-tests-failed",
        message:
          `The edited tests pass, but with ${revert.paths.join(", ")} as before, the test command ` +
          `${describeExit(exitCode)}. Keep the old behaviour working, or ask for "rewrite" on those files in "needs".`,
      }
    : { rule: "tests-failed", message: `The test command ${describeExit(exitCode)}. Mend the cause that it shows.` };
  return {
    output: { tests: "failed", tree, originalTests: revert && "failed" },
    findings: [{ ...finding, path: null, evidence: log }],
  };
}
