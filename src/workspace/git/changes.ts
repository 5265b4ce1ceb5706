import type { FileChange } from "../../review/types.ts";
import { byPath } from "../../review/whole-change.ts";
import type { Git } from "./git.ts";

/** How one path differs between two trees. A rename is two of these. */
export interface Change {
  readonly path: string;
  /** Whether the first tree has a file at the path, and whether the second has. */
  readonly leaves: boolean;
  readonly arrives: boolean;
  /** The file that the arriving one is a new version of: itself, the one it was renamed from, or none. */
  readonly predecessor: string | null;
  readonly changesMode: boolean;
  /** How git stores the predecessor, and the arriving file. */
  readonly oldId: string | undefined;
  readonly newId: string | undefined;
}

/** How two trees differ, in order of path. A rename is a removal, and an addition that says where it came from. */
export async function diffTrees(git: Git, from: string, to: string): Promise<FileChange[]> {
  const fields = (await git.fields(["diff-tree", "-r", "-z", "-M", "--ignore-submodules=none", from, to])).values();
  const nextPath = () => fields.next().value as string;
  const entryOf = (mode = "", id = "") => (Number(mode) === 0 ? null : { mode, id });
  const changes: FileChange[] = [];
  // Each record is ":<mode> <mode> <id> <id> <status>", then a path, and for a rename the new path too.
  for (const record of fields) {
    const [oldMode, newMode, oldId, newId, status = ""] = record.slice(1).split(" ");
    const [path, before, after] = [nextPath(), entryOf(oldMode, oldId), entryOf(newMode, newId)];
    if (!status.startsWith("R")) changes.push({ path, before, after });
    else changes.push({ path, before, after: null }, { path: nextPath(), before: null, after, from: path });
  }
  return changes.sort(byPath);
}

export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  const changes = await diffTrees(git, from, to);
  const old = new Map(changes.map(({ path, before }) => [path, before]));
  return changes.map(({ path, before, after, from: oldPath }) => ({
    path,
    leaves: before !== null,
    arrives: after !== null,
    predecessor: oldPath ?? (before && after && path),
    changesMode: old.get(oldPath ?? path)?.mode !== after?.mode,
    oldId: old.get(oldPath ?? path)?.id,
    newId: after?.id,
  }));
}
