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
  /** Of the calls whose price is known. */
  readonly dollars: number;
  /** The summed duration of attempts, without the time spent waiting for a person. */
  readonly wallclockMs: number;
}

export type Budget = Partial<Spent>;

const UNITS = { tokens: "tokens", dollars: "dollars", wallclockMs: "ms" } as const;

/** Sums of prices such as 0.1 + 0.2 land a hair above their true value. */
const ROUNDING = 1e-9;

/** The ending for the first limit that was passed. Reaching a limit exactly is within budget. */
export function overspendOf(budget: Budget, spent: Spent): Ending | null {
  for (const measure of ["tokens", "dollars", "wallclockMs"] as const) {
    const limit = budget[measure];
    if (limit !== undefined && spent[measure] > limit + ROUNDING) {
      const reason = `Budget exceeded: ${Number(spent[measure].toFixed(6))} ${UNITS[measure]} spent, of ${limit} allowed.`;
      return { status: "failed", reason, resumable: true };
    }
  }
  return null;
}
