/** A name in a git tree. */
export interface TreeEntry {
  readonly mode: string;
  readonly id: string;
}

/** Some folders of one tree, by path. The root is "". */
export type Folders = ReadonlyMap<string, ReadonlyMap<string, TreeEntry>>;

/** Content by id. */
export interface Blobs {
  get(id: string): Uint8Array;
  put(bytes: Uint8Array): string;
}

export interface Edit {
  readonly search: string;
  readonly replace: string;
}

/** One entry of a proposal. */
export interface Change {
  readonly path: string;
  readonly from?: string;
  readonly content?: string;
  readonly edits?: readonly Edit[];
  readonly delete?: boolean;
  readonly executable?: boolean;
  /** The exact content, and the mode, that a program left on disk. No reply can set these. */
  readonly blob?: string;
  readonly mode?: string;
}

/** How one path differs between two trees. */
export interface FileChange {
  readonly path: string;
  readonly before: TreeEntry | null;
  readonly after: TreeEntry | null;
  /** The path that this file had before, if it was renamed. */
  readonly from?: string;
}

/** All that the rules know about one path. With only `path` set, the batch modifies an existing file harmlessly. */
export interface PathFacts {
  readonly path: string;
  /** The effect of the whole change, this batch included, on the run's base. `moved` is a rename's old end. */
  readonly change?: "added" | "modified" | "deleted" | "moved" | "unchanged" | "absent";
  /** The old end of the rename that led here. */
  readonly from?: string;
  /** An earlier batch changed the path, and this one leaves it alone. */
  readonly earlier?: boolean;
  /** Why the tree cannot safely hold the path. */
  readonly unsafe?: { readonly message: string };
  /** Why the change cannot be carried out. */
  readonly badEdit?: { readonly message: string };
  /** Given when the file gets shorter. */
  readonly lines?: { readonly before: number; readonly after: number };
  readonly placeholderLine?: number;
  readonly secret?: { readonly line: number; readonly kind: string };
  /** Negative when tests are lost. */
  readonly testsGained?: number;
  /** New tests that are skipped outright, less the skipped tests that are gone. */
  readonly skipsGained?: number;
  /** The line that skips a test which used to run. */
  readonly silencedLine?: number;
  /** The content of an existing file of the test suite differs. */
  readonly editsTestFile?: boolean;
  readonly changesTestRun?: boolean;
}

export type JsonSchema = Readonly<Record<string, unknown>>;

/** Keys and indices that lead into a value. */
export type ValuePath = readonly (string | number)[];

/** A gate that needs nothing but the step's result. */
export type CheckableGate =
  | { readonly type: "output_contains"; readonly value: string }
  | { readonly type: "json_schema"; readonly schema: JsonSchema }
  | {
      readonly type: "regex_match";
      readonly pattern: string;
      readonly flags?: string;
      readonly in_output_at?: ValuePath;
    }
  | { readonly type: "word_count_bounds"; readonly min?: number; readonly max?: number }
  | { readonly type: "references_input"; readonly input_key: string; readonly in_output_at?: ValuePath }
  | { readonly type: "artifact_exists"; readonly path: string }
  | { readonly type: "steps_green"; readonly ids: readonly string[] }
  | { readonly type: "verdict" };

/** A step's result, as its gates see it. */
export interface Subject {
  readonly value: unknown;
  /** A command's standard output, or else the value as text. */
  readonly text: string;
  readonly input: unknown;
  /** The files that the step created or changed. */
  readonly produced: readonly string[];
  /** The commands that it depends on which exited with status 0. */
  readonly green: readonly string[];
}
