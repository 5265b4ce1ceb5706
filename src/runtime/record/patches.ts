import { structuredPatch } from "diff/lib/patch/create.js";
import type { ObjectStore } from "../../objects/store.ts";
import { type Conceal, redact } from "../../process/credentials.ts";
import { decodeText } from "../../review/text.ts";
import type { FileChange, TreeEntry } from "../../review/types.ts";
import { holdsCredentials } from "../prompt/files.ts";

// A change as files and hunks, for a model or a person to read.

/** Past this many changed lines a diff takes long to find, and is no easier to read than the new file. */
export const MAX_DIFF_LINES = 2000;
const MAX_SHOWN_LINES = 3000;
const MAX_LINE_LENGTH = 2000;

/** One file of a change, with a rename's two ends as one. */
export interface ChangedFile extends FileChange {
  readonly how: string;
}

export function filesOf(changes: readonly FileChange[]): ChangedFile[] {
  const inBase = new Map(changes.map(({ path, before }) => [path, before]));
  const moved = new Set(changes.map(({ from }) => from));
  return changes
    .filter(({ path, after }) => after || !moved.has(path))
    .map(({ path, from, after }) => {
      const before = inBase.get(from ?? path) ?? null;
      const how = from ? `renamed from ${from}` : before ? (after ? "modified" : "deleted") : "added";
      const mode = before && after && before.mode !== after.mode ? `, mode now ${after.mode}` : "";
      return { path, from, before, after, how: how + mode };
    });
}

/** Null for what is not text. */
export const textOf = (objects: ObjectStore, entry: TreeEntry | null) =>
  entry ? decodeText(objects.get(entry.id)) : "";

export interface PatchLine {
  readonly kind: "context" | "added" | "removed";
  /** Its number before and after, where it has one. */
  readonly old: number | null;
  readonly now: number | null;
  readonly text: string;
}

export interface Patch extends Pick<ChangedFile, "path" | "how"> {
  readonly hunks: readonly (readonly PatchLine[])[];
  /** Of the whole file, shown or not. Null if it was not compared. */
  readonly counts: { readonly added: number; readonly removed: number } | null;
  /** Says what is left out, if anything is. */
  readonly note: string | null;
}

const KINDS = { " ": "context", "+": "added", "-": "removed" } as const;

/** Both versions must be loaded. Credentials are masked first, since one may span lines that a hunk cuts apart. */
export function patchOf(objects: ObjectStore, { path, how, before, after }: ChangedFile, conceal: Conceal): Patch {
  const without = (note: string) => ({ path, how, hunks: [], counts: null, note });
  if (holdsCredentials(path)) return without("It is not shown, since it may hold credentials.");
  const [old, now] = [textOf(objects, before), textOf(objects, after)];
  if (old === null || now === null) return without("It is not text.");
  // A file that is all new or all gone takes no search, however long it is.
  const options = { context: 3, maxEditLength: old === "" || now === "" ? Infinity : MAX_DIFF_LINES };
  const patch = structuredPatch(path, path, redact(old, conceal), redact(now, conceal), "", "", options);
  if (!patch) return without(`Over ${MAX_DIFF_LINES} of its lines change. Read it with "planbound diff".`);

  let room = MAX_SHOWN_LINES;
  const hunks = patch.hunks.map(({ oldStart, newStart, lines }) => {
    const shown = lines.slice(0, Math.max(room, 0));
    room -= lines.length;
    return shown.map((line): PatchLine => {
      const kind = KINDS[line[0] as keyof typeof KINDS];
      // The remark that a file ends without a line break has no number.
      if (!kind) return { kind: "context", old: null, now: null, text: line };
      const text =
        line.slice(1, MAX_LINE_LENGTH).replace(/\r$/, "").replaceAll("\x1b", "␛") +
        (line.length > MAX_LINE_LENGTH ? " […]" : "");
      return { kind, old: kind === "added" ? null : oldStart++, now: kind === "removed" ? null : newStart++, text };
    });
  });
  const note = room < 0 ? `${-room} more lines are left out. Read them with "planbound diff".` : null;
  const count = (sign: string) => patch.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const counts = { added: count("+"), removed: count("-") };
  return { path, how, hunks: hunks.filter(({ length }) => length > 0), counts, note };
}
