import type { Outlook } from "../runtime/host/progress.ts";
import { oneLine } from "../text/display.ts";
import { formatElapsed } from "../text/figures.ts";
import { bracketed, viewName, viewSpending, withAccount } from "./views.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_UPCOMING = 7;

interface Moment {
  readonly nowMs: number;
  readonly startedAtMs: number;
  readonly columns: number;
  readonly rows: number;
}

/** The lines beneath the finished steps. `outlook` is null until the run is in the journal. */
export function viewLive(outlook: Outlook | null, { nowMs, startedAtMs, columns, rows }: Moment): string[] {
  const spinner = SPINNER[Math.floor(nowMs / 100) % SPINNER.length];
  const elapsed = formatElapsed(nowMs - startedAtMs);
  if (!outlook) return [`${spinner} Getting a checkout ready  [${elapsed}]`];

  const running = outlook.running.flatMap((step) => {
    const account = bracketed(step.agent, ...viewSpending(step), formatElapsed(nowMs - step.startedAtMs));
    return withAccount(
      `${spinner} ${viewName(step.id, columns)}  ${oneLine(step.doing.slice(0, 1000))}`,
      account,
      columns,
    );
  });
  const upcoming = outlook.upcoming.slice(0, MAX_UPCOMING).map((id) => `· ${oneLine(id)}`);
  const unlisted = outlook.upcoming.length - upcoming.length;
  const steps = [...running, ...upcoming, ...(unlisted > 0 ? [`· and ${unlisted} more`] : [])];
  return [
    ...steps.slice(0, Math.max(rows - 4, 1)),
    "",
    `  ${bracketed(...viewSpending(outlook), `${elapsed} in all`)}`,
  ];
}
