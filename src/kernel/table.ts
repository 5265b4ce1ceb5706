type Level<T> = { readonly [key: string]: T };
type DraftTable<T> = Record<string, Record<string, Record<string, T>>>;

/**
 * A map in plain JSON, spread over two levels of buckets. An immutable update copies every object on its way, so one
 * flat record would make each event cost more as the run grows.
 */
export type Table<T> = Level<Level<Level<T>>>;

const BUCKETS = 32;

function route(key: string): readonly [outer: string, inner: string, leaf: string] {
  let hash = 0;
  for (let index = 0; index < key.length; index++) hash = (Math.imul(hash, 37) + key.charCodeAt(index)) >>> 0;
  // The prefix keeps a key such as "__proto__" an ordinary one.
  return [`#${hash % BUCKETS}`, `#${Math.floor(hash / BUCKETS) % BUCKETS}`, `#${key}`];
}

export function lookUp<T>(table: Table<T>, key: string): T | undefined {
  const [outer, inner, leaf] = route(key);
  return table[outer]?.[inner]?.[leaf];
}

export function insert<T>(table: DraftTable<T>, key: string, value: T): void {
  const [outer, inner, leaf] = route(key);
  table[outer] ??= {};
  table[outer][inner] ??= {};
  table[outer][inner][leaf] = value;
}

/** In no order that means anything. */
export const valuesOf = <T>(table: Table<T>): T[] =>
  Object.values(table).flatMap((outer) => Object.values(outer).flatMap((inner) => Object.values(inner)));
