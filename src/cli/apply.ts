import { type ApplyOptions, type ApplyResult, applyRun, diffRun } from "../runtime/deliver.ts";
import type { RunResult } from "../runtime/record/result.ts";
import { abridgeList, oneLine } from "../text/display.ts";
import { counted } from "../text/figures.ts";
import { viewNext } from "./next.ts";
import type { Terminal } from "./terminal.ts";
import { atRun, type VenueFlags } from "./venue.ts";

export const diff = (terminal: Terminal, reference: string, flags: VenueFlags) =>
  atRun(reference, flags, async ({ root, run }) => {
    const patch = await diffRun(root, run);
    if (patch.length === 0) terminal.aside(`Run ${run.id} wrote nothing. See why with "planbound report ${run.id}".`);
    else if (run.status !== "succeeded")
      terminal.aside(`Run ${run.id} did not succeed. This is its last approved batch.`);
    terminal.document({ id: run.id, diff: patch.toString() }, patch);
  });

export function viewApplied(run: RunResult, { written, branch, tested }: ApplyResult, columns: number): string {
  if (written.length === 0 && branch === null) return "Your files already have this change.";
  const paths = counted(written.length, "path");
  const caution =
    run.status === "succeeded" && run.tests === "passed"
      ? "The result differs from the tree that was tested, since your own changes differ. Run your tests."
      : "No tests have passed on this change.";
  return [
    branch === null ? `Wrote ${paths}:` : `Committed ${paths} to the new branch ${branch}:`,
    ...abridgeList(written).map((path) => `  ${oneLine(path)}`),
    ...(tested ? [] : [caution]),
    "",
    viewNext([[`report ${run.id}`, "describe it for a pull request"]], columns),
  ].join("\n");
}

export const apply = (terminal: Terminal, reference: string, options: ApplyOptions & VenueFlags) =>
  atRun(reference, options, async ({ root, run }) => {
    const applied = await applyRun(root, run, options);
    terminal.result(applied, () => viewApplied(run, applied, terminal.columns));
  });
