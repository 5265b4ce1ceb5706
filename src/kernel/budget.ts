/** What one model call consumed. */
export interface Usage {
  readonly agent: string;
  readonly inputTokens: number;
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

/** Describes the first limit that was passed. Reaching a limit exactly is within budget. */
export function describeOverspend(budget: Budget, spent: Spent): string | null {
  for (const measure of ["tokens", "dollars", "wallclockMs"] as const) {
    const limit = budget[measure];
    if (limit !== undefined && spent[measure] > limit + ROUNDING) {
      return `Budget exceeded: ${Number(spent[measure].toFixed(6))} ${UNITS[measure]} spent, of ${limit} allowed.`;
    }
  }
  return null;
}
