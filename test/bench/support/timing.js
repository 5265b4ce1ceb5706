import { size } from "./options.js";

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The milliseconds that `work` takes. What it gives is checked once the clock has stopped. */
export async function timed(work, check) {
  const start = performance.now();
  const result = await work();
  const elapsedMs = performance.now() - start;
  await check(result);
  return elapsedMs;
}

/** The median of that many samples, after one that only warms up. */
export async function warmMedian(count, sample) {
  if (size(true, false)) await sample();
  const samples = [];
  while (samples.length < size(count, 1)) samples.push(await sample());
  return median(samples);
}
