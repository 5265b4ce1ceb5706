import { abridgePairings, isBroken, type Pairing } from "../runtime/record/comparison.ts";
import { oneLine } from "../text/display.ts";

const MAX_ROWS = 20;
const MIN_COLUMN = 12;
/** The indent, the mark and the gap between the columns. */
const FURNITURE = 8;

const USUAL = ["edit", "modified", "named"];

const noted = (path: string, note: string) => oneLine(USUAL.includes(note) ? path : `${path} (${note})`);

/** The end of a path says more than its start. */
const elide = (text: string, width: number) => (text.length > width ? `…${text.slice(1 - width)}` : text);

/** A plan and a batch in two columns, with each path that broke a rule marked. */
export function viewPairings(pairings: readonly Pairing[], columns: number): string[] {
  const { shown, more } = abridgePairings(pairings, MAX_ROWS);
  const cells = shown.map((pairing) => {
    const { path, planned, touched, isEarlier } = pairing;
    return [
      isBroken(pairing) ? "✗" : touched === null ? "·" : "✓",
      planned === null ? "not planned" : planned.startsWith("new in") ? planned : noted(path, planned),
      touched === null ? "untouched" : noted(path, isEarlier ? `${touched} earlier` : touched),
    ] as const;
  });
  const rows = [[" ", "Plan", "Batch"] as const, ...cells];
  const widest = (column: 1 | 2) => Math.max(...rows.map((row) => row[column].length));
  const room = Math.max(columns - FURNITURE, 2 * MIN_COLUMN);
  const left = Math.min(widest(1), Math.max(room - widest(2), Math.floor(room / 2)));
  return [
    ...rows.map(
      ([mark, plan, batch]) => `    ${mark} ${elide(oneLine(plan), left).padEnd(left)}  ${elide(batch, room - left)}`,
    ),
    ...(more > 0 ? [`      and ${more} more`] : []),
  ];
}
