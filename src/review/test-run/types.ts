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

/** What lies around a changed file. "Before" is the run's base, and "after" has the whole change. */
export interface Surroundings {
  /** Includes names that the change removes. */
  namesIn(folder: string): readonly string[];
  existsAfter(path: string): boolean;
  isNew(path: string): boolean;
  /** Where a file of the base is afterwards, or null if the change deletes it. */
  destinationOf(path: string): string | null;
  /** Null for a fenced file, which is never read. */
  versionsOf(path: string): Versions | null;
}
