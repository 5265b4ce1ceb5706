import type { Journal } from "../journal/types.ts";
import { isBroken } from "../runtime/record/comparison.ts";
import { titleOf } from "../runtime/record/outcomes.ts";
import type { RunResult } from "../runtime/record/result.ts";
import { markOrphans, readArtifact } from "../runtime/record/stored.ts";
import { oneLine } from "../text/display.ts";
import { inRepository } from "./here.ts";
import { nextAfter, viewNext } from "./next.ts";
import type { Terminal } from "./terminal.ts";
import { atRun, type VenueFlags, withVenue } from "./venue.ts";
import { exitCodeOf, viewEnding, viewStep } from "./views.ts";

const TASK_COLUMN = 60;

const twoDigits = (number: number) => String(number).padStart(2, "0");

function localTime(ms: number): string {
  const date = new Date(ms);
  const day = `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
  return `${day} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

export const list = (terminal: Terminal, flags: VenueFlags) =>
  inRepository(async (journal, root) => {
    const local = await markOrphans(journal, await journal.list());
    const known = local.find(({ temporal }) => temporal)?.temporal;
    const runs = await withVenue({ journal, root }, flags, known, async ({ venue }) => venue?.listWith(local) ?? local);
    terminal.result(
      runs,
      () =>
        runs
          .map(({ id, status, startedAtMs, task, isOrphaned }) =>
            [
              id,
              (isOrphaned ? "killed" : status).padEnd(9),
              localTime(startedAtMs),
              titleOf(task).slice(0, TASK_COLUMN).replaceAll("\t", " "),
            ].join("  "),
          )
          .join("\n") || 'There are no runs here yet. Start one with "planbound run".',
    );
  });

/** The plan beside each batch that the rules rejected, in the order of the run's steps. */
async function rejectionsIn(journal: Journal, { id, findings }: RunResult) {
  if (!findings.some(({ path }) => path !== null)) return [];
  const trace = new (await import("../runtime/record/trace.ts")).Trace(await journal.read(id));
  return trace.stepsWithBatches().map(({ pairings }) => (pairings.some(isBroken) ? pairings : undefined));
}

export const status = (terminal: Terminal, reference: string, flags: VenueFlags) =>
  atRun(reference, flags, async ({ journal, run, trouble }) => {
    if (trouble) terminal.aside(trouble);
    const { isOrphaned, ...stored } = run;
    const { columns, wantsJson } = terminal;
    const rejections = wantsJson ? [] : await rejectionsIn(journal, run);
    terminal.result(isOrphaned ? run : stored, () => {
      const steps = run.steps.map((step, index) => viewStep(step, rejections[index], columns));
      return [...steps, "", viewEnding(run), "", viewNext(nextAfter(run), columns)].join("\n");
    });
    process.exitCode = exitCodeOf(run);
  });

export const artifacts = (terminal: Terminal, reference: string, name: string | undefined, flags: VenueFlags) =>
  atRun(reference, flags, async ({ journal, run }) => {
    const paths = Object.keys(run.artifacts).sort();
    if (name === undefined)
      return terminal.result(paths, () => paths.map(oneLine).join("\n") || `Run ${run.id} has no artifacts.`);
    const bytes = await readArtifact(journal, run, name);
    return terminal.document({ id: run.id, name, text: bytes.toString() }, bytes);
  });
