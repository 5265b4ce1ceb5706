import type { Entry, Journal } from "../../journal/types.ts";
import { type Budget, lower } from "../../kernel/budget.ts";
import { Refusal } from "../../refusal.ts";
import { formatCost } from "../../text/figures.ts";
import type { LaunchedWorkflow } from "../record/launch.ts";
import { launchOf } from "../record/launch.ts";

const DAY_MS = 86_400_000;
/** A run that began longer ago is not read, though it may have been answered today. */
const LOOK_BACK_DAYS = 31;

const dollarsIn = (entries: readonly Entry[], sinceMs: number) =>
  entries.reduce(
    (sum, { event }) =>
      sum + (event.type === "result-arrived" && event.atMs >= sinceMs ? (event.usage?.costUsd ?? 0) : 0),
    0,
  );

/** The lower of each limit that the configuration and the workflow set. `own` is what the run has recorded so far. */
export async function budgetFor(
  configured: Budget,
  { name, budget: { dollarsPerDay, ...limits } }: LaunchedWorkflow,
  journal: Journal,
  own: readonly Entry[],
): Promise<Budget> {
  const daily =
    dollarsPerDay === undefined ? undefined : dollarsIn(own, 0) + (await leftToday(name, dollarsPerDay, journal));
  return {
    ...configured,
    ...limits,
    tokens: lower(configured.tokens, limits.tokens),
    dollars: lower(lower(configured.dollars, limits.dollars), daily),
  };
}

async function leftToday(name: string, allowed: number, journal: Journal): Promise<number> {
  const midnightMs = Date.now() - (Date.now() % DAY_MS);
  let spent = 0;
  for (const { id, startedAtMs } of await journal.list()) {
    if (startedAtMs < midnightMs - LOOK_BACK_DAYS * DAY_MS) break;
    const entries = await journal.read(id);
    if (launchOf(entries).workflow?.name === name) spent += dollarsIn(entries, midnightMs);
  }
  if (spent <= allowed) return allowed - spent;
  throw new Refusal(
    `Budget exceeded: "${name}" has spent ${formatCost(spent)} today, of ${formatCost(allowed)}. Raise it, or wait until 00:00 UTC.`,
  );
}
