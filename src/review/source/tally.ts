/** Counts the items once, and then says how often any one occurs. */
export function tally(items: readonly string[]): (item: string) => number {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => counts.get(item) ?? 0;
}
