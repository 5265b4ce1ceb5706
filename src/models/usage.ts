import type { ModelResponse, Prices } from "./types.ts";

/** The tokens that one model used. */
export interface Spend {
  /** Cache reads and writes included. */
  readonly input: number;
  readonly cacheRead: number;
  readonly cacheWrite: number;
  readonly output: number;
  /** Left out where no price list applies. */
  readonly listed?: { readonly provider: string; readonly model: string } | undefined;
  /** Set when the counts cover many requests. */
  readonly isTotal?: boolean;
  /** The program's own figure, at list prices. */
  readonly costUsd?: number | undefined;
}

/** Below every provider's threshold for dearer long prompts. */
const SHORT_PROMPT_TOKENS = 100_000;

async function listPrice({ listed, isTotal, ...tokens }: Spend): Promise<number | null> {
  if (!listed) return null;
  const { calcPrice } = await import("@pydantic/genai-prices");
  // A total over many requests must not be priced as one very long prompt.
  const shares = isTotal ? Math.max(1, Math.ceil(tokens.input / SHORT_PROMPT_TOKENS)) : 1;
  const share = {
    input_tokens: tokens.input / shares,
    cache_read_tokens: tokens.cacheRead / shares,
    cache_write_tokens: tokens.cacheWrite / shares,
    output_tokens: tokens.output / shares,
  };
  try {
    const total = calcPrice(share, listed.model, { providerId: listed.provider })?.total_price;
    // A model that is listed without prices comes out at zero.
    return total ? total * shares : null;
  } catch {
    return null; // The counts contradict each other.
  }
}

async function costOf(spend: Spend, prices: Prices | undefined): Promise<number | null> {
  if (!prices) return spend.costUsd ?? listPrice(spend);
  const { input, output, cachedInput = input } = prices;
  return ((spend.input - spend.cacheRead) * input + spend.cacheRead * cachedInput + spend.output * output) / 1e6;
}

export const isFree = (prices: Prices | undefined): boolean =>
  prices !== undefined && !prices.input && !prices.output && !prices.cachedInput;

/**
 * Adds up a call. `spends` is empty if it certainly used nothing, and null if its tokens are unknown.
 * `statedUsd` is then the program's own figure for the call, at list prices.
 */
export async function usageOf(
  spends: readonly Spend[] | null,
  prices: Prices | undefined,
  statedUsd?: number,
): Promise<ModelResponse["usage"]> {
  if (!spends && prices) return { costUsd: isFree(prices) ? 0 : null };
  if (!spends) return { costUsd: statedUsd ?? null };
  const sum = (numbers: readonly number[]) => numbers.reduce((total, number) => total + number, 0);
  const costs = await Promise.all(spends.map((spend) => costOf(spend, prices)));
  return {
    inputTokens: sum(spends.map(({ input }) => input)),
    cachedTokens: sum(spends.map(({ cacheRead }) => cacheRead)),
    outputTokens: sum(spends.map(({ output }) => output)),
    costUsd: costs.every((cost) => cost !== null) ? sum(costs) : null,
  };
}
