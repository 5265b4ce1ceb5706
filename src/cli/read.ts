import { oneLine } from "../runtime/display.ts";
import { readArtifact, readLiveRun, readRun } from "../runtime/stored.ts";
import { inRepository } from "./here.ts";
import type { Terminal } from "./terminal.ts";
import { exitCodeOf, viewEnding, viewNextStep, viewStep } from "./views.ts";

const TASK_COLUMN = 60;

const twoDigits = (number: number) => String(number).padStart(2, "0");

function localTime(ms: number): string {
  const date = new Date(ms);
  const day = `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
  return `${day} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

export const list = (terminal: Terminal) =>
  inRepository(async (journal) => {
    const runs = await journal.list();
    terminal.result(
      runs,
      () =>
        runs
          .map(({ id, status, startedAtMs, task }) =>
            [id, status.padEnd(9), localTime(startedAtMs), oneLine(task.slice(0, TASK_COLUMN))].join("  "),
          )
          .join("\n") || 'There are no runs here yet. Start one with "planbound run".',
    );
  });

export const status = (terminal: Terminal, reference: string) =>
  inRepository(async (journal) => {
    const run = await readLiveRun(journal, reference);
    const { isOrphaned, ...stored } = run;
    terminal.result(isOrphaned ? run : stored, () =>
      [...run.steps.map(viewStep), "", viewEnding(run), "", viewNextStep(run)].join("\n"),
    );
    process.exitCode = exitCodeOf(run);
  });

export const report = (terminal: Terminal, reference: string) =>
  inRepository(async (journal) => {
    const { renderReport } = await import("../runtime/report.ts");
    const run = await readRun(journal, reference);
    const markdown = await renderReport(journal, run);
    terminal.result({ id: run.id, report: markdown }, () => markdown);
  });

export const artifacts = (terminal: Terminal, reference: string, name: string | undefined) =>
  inRepository(async (journal) => {
    const run = await readRun(journal, reference);
    const paths = Object.keys(run.artifacts).sort();
    if (name === undefined)
      return terminal.result(paths, () => paths.map(oneLine).join("\n") || `Run ${run.id} has no artifacts.`);
    const bytes = await readArtifact(journal, run, name);
    return terminal.wantsJson
      ? terminal.result({ id: run.id, name, text: bytes.toString() }, String)
      : terminal.data(bytes);
  });
