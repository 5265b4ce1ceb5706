import type { Table } from "../../text/toml.ts";

/** Null text is a file that does not exist. */
export interface Versions {
  readonly before: string | null;
  readonly after: string | null;
}

export interface ChangedFile extends Versions {
  readonly path: string;
  readonly oldPath: string;
}

/** Gives what of a settings file decides how tests run. Undefined if its tool passes it over, and looks at the next. */
export type Reader = (document: Table) => Table | undefined;

/** The files that a tool looks at, in its order. It obeys only the first that has anything for it. */
export type Tool = ReadonlyMap<string, Reader>;

/** "Before" is the run's base, and "after" has the whole change. */
export type Side = keyof Versions;

/** What lies around a changed file. */
export interface Surroundings {
  /** Those of either side. */
  namesIn(folder: string): readonly string[];
  /** Whether a file or a link is there. */
  has(path: string, side: Side): boolean;
  /** Null for a link, and for a fenced file, which is never read. */
  read(path: string, side: Side): string | null;
  isNew(path: string): boolean;
  /** Where a file of the base is afterwards, or null if the change deletes it. */
  destinationOf(path: string): string | null;
  movesTests(fromFolder: string, toFolder: string): boolean;
}
