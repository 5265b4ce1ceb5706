/**
 * A map in plain JSON: a short list of pairs, which splits by the keys' hashes as it grows. An immutable update copies
 * every object on its way, so one flat record would make each event cost more as the run grows.
 */
export type Table<T> =
  | { readonly pairs: readonly (readonly [key: string, value: T])[]; readonly branches?: undefined }
  | { readonly branches: readonly Table<T>[] };

const BITS = 4;
const WIDTH = 2 ** BITS;
/** Keys with the very same hash stay in one list, however long. */
const MAX_DEPTH = 32 / BITS;

export const EMPTY_TABLE: Table<never> = { pairs: [] };

function branchFor(key: string, depth: number): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return (hash >>> (BITS * depth)) % WIDTH;
}

export function lookUp<T>(table: Table<T>, key: string, depth = 0): T | undefined {
  if (table.branches) return lookUp(table.branches[branchFor(key, depth)] as Table<T>, key, depth + 1);
  for (const pair of table.pairs) if (pair[0] === key) return pair[1];
  return undefined;
}

/** The table with these keys set. It shares every branch that none of them falls in. */
export function withEntries<T>(table: Table<T>, entries: readonly (readonly [string, T])[], depth = 0): Table<T> {
  if (entries.length === 0) return table;
  if (table.branches) {
    const branches = [...table.branches];
    for (const [index, group] of Map.groupBy(entries, ([key]) => branchFor(key, depth)))
      branches[index] = withEntries(branches[index] as Table<T>, group, depth + 1);
    return { branches };
  }
  const pairs = [...table.pairs.filter(([key]) => !entries.some(([fresh]) => fresh === key)), ...entries];
  if (pairs.length <= WIDTH || depth === MAX_DEPTH) return { pairs };
  return withEntries({ branches: Array(WIDTH).fill(EMPTY_TABLE) }, pairs, depth);
}

/** In no order that means anything. */
export const valuesOf = <T>(table: Table<T>): T[] =>
  table.branches ? table.branches.flatMap(valuesOf) : table.pairs.map(([, value]) => value);
