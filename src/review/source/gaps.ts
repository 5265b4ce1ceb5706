import { tally } from "./tally.ts";

/** A stretch of the new text in which old lines went missing. */
interface Gap {
  /** The stretch has fewer lines than it had. */
  readonly isShorter: boolean;
}

/**
 * For each line of `after`, the gap that it lies in or borders, if any. Lines that occur once in each version pin the
 * two together, which finds the gaps without the cost of a diff. Empty lines do not count.
 */
export function findGaps(before: readonly string[], after: readonly string[]): (Gap | undefined)[] {
  const inBefore = tally(before);
  const inAfter = tally(after);
  const isPin = (line: string) => line !== "" && inBefore(line) === 1 && inAfter(line) === 1;
  const oldStretches = new Map(splitAtPins(before, isPin).map(({ pin, lines }) => [pin, lines]));

  const gaps = new Array<Gap | undefined>(after.length).fill(undefined);
  for (const { pin, start, end, lines } of splitAtPins(after, isPin)) {
    const oldLines = oldStretches.get(pin) as string[];
    if (!oldLines.some((line) => inAfter(line) < inBefore(line))) continue;
    gaps.fill({ isShorter: lines.length < oldLines.length }, start, end + 1);
  }
  return gaps;
}

/** The lines between one pin, at `start`, and the next, at `end`. The first stretch has no pin. */
interface Stretch {
  readonly pin: string | null;
  readonly start: number;
  end: number;
  readonly lines: string[];
}

function splitAtPins(lines: readonly string[], isPin: (line: string) => boolean): Stretch[] {
  let current: Stretch = { pin: null, start: 0, end: lines.length, lines: [] };
  const stretches = [current];
  for (const [index, line] of lines.entries()) {
    if (isPin(line)) {
      current.end = index;
      current = { pin: line, start: index, end: lines.length, lines: [] };
      stretches.push(current);
    } else if (line !== "") {
      current.lines.push(line);
    }
  }
  return stretches;
}
