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
}

/** The changes from one tree to another, in order of path. */
export async function changesBetween(git: Git, from: string, to: string): Promise<Change[]> {
  const fields = (await git.fields(["diff-tree", "-r", "-z", "-M", from, to])).values();
  const nextPath = () => fields.next().value as string;
  const changes: Change[] = [];
  // Each record is ":<mode> <mode> <id> <id> <status>", then a path, and for a rename the new path too.
  for (const record of fields) {
    const [oldMode, newMode, , , status = ""] = record.slice(1).split(" ");
    const changesMode = oldMode !== newMode;
    const path = nextPath();
    if (status.startsWith("R")) {
      changes.push({ path, leaves: true, arrives: false, predecessor: null, changesMode });
      changes.push({ path: nextPath(), leaves: false, arrives: true, predecessor: path, changesMode });
    } else {
      const [leaves, arrives] = [status !== "A", status !== "D"];
      changes.push({ path, leaves, arrives, predecessor: leaves && arrives ? path : null, changesMode });
    }
  }
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}
