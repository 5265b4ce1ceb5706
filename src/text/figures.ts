// Numbers in words. The viewer shares these, so they need nothing of Node's.

export const formatCost = (costUsd: number | null) =>
  costUsd === null ? "unknown" : `$${costUsd.toFixed(costUsd > 0 && costUsd < 1 ? 4 : 2)}`;

export const formatDuration = (ms: number) =>
  ms < 1000 ? `${ms} ms` : ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : formatElapsed(ms);

/** For a clock that is watched. */
export function formatElapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export const formatCount = (count: number) => String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
