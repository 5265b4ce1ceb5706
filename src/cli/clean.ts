import { Refusal } from "../refusal.ts";
import { clean, type Unapplied } from "../runtime/clean.ts";
import { oneLine } from "../text/display.ts";
import { counted } from "../text/figures.ts";
import { inRepository } from "./here.ts";
import type { Terminal } from "./terminal.ts";

const TASK_COLUMN = 50;

interface Flags {
  readonly olderThan: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

export const cleanUp = (terminal: Terminal, { olderThan, force, dryRun }: Flags) =>
  inRepository(async (journal, root) => {
    const days = /^(\d+(?:\.\d+)?) ?d?$/i.exec(olderThan.trim())?.[1];
    if (days === undefined)
      throw new Refusal(`--older-than takes a number of days, such as 7, and not "${olderThan}".`);
    function onUnapplied(runs: readonly Unapplied[]): void {
      const lines = runs.map(({ id, task, holds }) => `  ${id}  ${oneLine(task.slice(0, TASK_COLUMN))}: ${holds}`);
      if (lines.length > 0)
        terminal.progress(
          [`These old runs hold work that ${force && !dryRun ? "is now" : "would be"} lost:`, ...lines, ""].join("\n"),
        );
    }
    const result = await clean(root, journal, { days: Number(days), force, dryRun, onUnapplied });
    const { removed, checkouts, unapplied } = result;
    const kept = unapplied.length > 0 && !force ? " Those above are kept. To remove them too, add --force." : "";
    terminal.result(
      result,
      () =>
        `${dryRun ? "Would remove" : "Removed"} ${counted(removed.length, "run")} and ${counted(checkouts, "scratch checkout")}.${kept}`,
    );
  });
