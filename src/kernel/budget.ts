import type { Ending } from "./types.ts";

/** What one model call consumed. */
export interface Usage {
  readonly agent: string;
  /** All of the input. `cachedTokens` is the part of it that came from a cache. */
  readonly inputTokens: number;
  readonly cachedTokens: number;
  readonly outputTokens: number;
  /** Null when the price is unknown. */
  readonly costUsd: number | null;
}

export interface Spent {
  readonly tokens: number;
  readonly inputTokens: number;
  readonly outputTokens: number;
  /** Of the calls whose price is known. */
  readonly dollars: number;
  /** The summed duration of attempts, without the time spent waiting for a person. */
  readonly wallclockMs: number;
  /** The same, of metered steps alone. Passing this limit cuts no step short. */
  readonly meteredMs: number;
}

export type Budget = Partial<Spent>;

const UNITS = {
  tokens: "tokens",
  inputTokens: "input tokens",
  outputTokens: "output tokens",
  dollars: "dollars",
  wallclockMs: "ms",
  meteredMs: "ms",
} as const satisfies Record<keyof Spent, string>;

const MEASURES = Object.keys(UNITS) as (keyof Spent)[];

const TICKS_IN_BUDGET = 100;
const SHORTEST_TICK_MS = 100;

/** How often a host tells the kernel that time has passed. Null if no limit depends on that. */
export const tickMsOf = ({ wallclockMs }: Budget) =>
  wallclockMs ? Math.max(wallclockMs / TICKS_IN_BUDGET, SHORTEST_TICK_MS) : null;

export const NOTHING_SPENT = Object.fromEntries(MEASURES.map((measure) => [measure, 0])) as Record<keyof Spent, number>;

export const withTime = (spent: Spent, elapsedMs: number, isMetered: boolean): Spent => ({
  ...spent,
  wallclockMs: spent.wallclockMs + elapsedMs,
  meteredMs: spent.meteredMs + (isMetered ? elapsedMs : 0),
});

export const withUsage = (spent: Spent, { inputTokens, outputTokens, costUsd }: Usage): Spent => ({
  ...spent,
  tokens: spent.tokens + inputTokens + outputTokens,
  inputTokens: spent.inputTokens + inputTokens,
  outputTokens: spent.outputTokens + outputTokens,
  dollars: spent.dollars + (costUsd ?? 0),
});

/** The lower of two limits, either of which may be unset. */
export const lower = (a: number | undefined, b: number | undefined) => (a === undefined ? b : Math.min(a, b ?? a));

/** Sums of prices such as 0.1 + 0.2 land a hair above their true value. */
const ROUNDING = 1e-9;

/** The ending for the first limit that was passed. Reaching a limit exactly is within budget. */
export function overspendOf(budget: Budget, spent: Spent): Ending | null {
  for (const measure of MEASURES) {
    const limit = budget[measure];
    if (limit !== undefined && spent[measure] > limit + ROUNDING) {
      const reason = `Budget exceeded: ${Number(spent[measure].toFixed(6))} ${UNITS[measure]} spent, of ${limit} allowed. Raise the budget to go on.`;
      return { status: "failed", reason, resumable: true };
    }
  }
  return null;
}
