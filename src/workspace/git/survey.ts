import fs from "node:fs";
import { join } from "node:path";
import { parentsOf } from "../../review/paths.ts";
import { filesBeneath, statBeneath, statOf } from "../files.ts";
import type { Change } from "./changes.ts";
import type { Staging } from "./staging.ts";
import type { Swap } from "./swap.ts";

// Holds changes up against the user's disk, where there can be more than git sees: ignored files and fresh edits.

export interface Survey {
  /** What is left to do. */
  readonly swaps: Swap[];
  /** Changes to files that git has but the disk does not, as outside a sparse checkout. */
  readonly absent: Change[];
  /** Changes that would destroy something that the merge did not see. */
  readonly blocked: Change[];
}

export function survey(staging: Staging, changes: readonly Change[]): Survey {
  const { root, startedMs } = staging;
  const found = changes.map((change) => ({ change, present: statBeneath(root, change.path) }));
  // By inode, since on some disks a leaving file also answers to the name of an arriving one, in another case.
  const leaving = new Set(found.flatMap(({ change, present }) => (change.leaves && present ? present.ino : [])));
  const stays = (stats: fs.Stats | undefined) => stats !== undefined && !stats.isDirectory() && !leaving.has(stats.ino);

  /** Whether a new file would have to displace something that is not leaving. */
  function lacksRoom(path: string, present: fs.Stats | undefined): boolean {
    if (present?.isDirectory()) return filesBeneath(join(root, path)).some((file) => stays(statOf(file.path)));
    return present ? stays(present) : parentsOf(path).some((folder) => stays(statBeneath(root, folder)));
  }

  const result: Survey = { swaps: [], absent: [], blocked: [] };
  for (const { change, present } of found) {
    const { path, leaves, arrives } = change;
    if (leaves) {
      if (!present) result.absent.push(change);
      else if (present.isDirectory() || present.ctimeMs > startedMs) result.blocked.push(change);
      else result.swaps.push({ path, displaced: present, arrives });
    } else if (!lacksRoom(path, present)) {
      result.swaps.push({ path, displaced: present?.isDirectory() ? present : null, arrives });
    } else if (!isInPlace(staging, change)) {
      // An ignored file is in no snapshot, so an earlier apply of it shows only in its bytes.
      result.blocked.push(change);
    }
  }
  return result;
}

/** Whether the disk already holds what a change would leave at its path. */
export function isInPlace({ root, incoming }: Staging, { path, arrives }: Change): boolean {
  const present = statBeneath(root, path);
  if (!arrives) return !present || present.isDirectory();
  const [ours, theirs] = [join(root, path), join(incoming, path)];
  const staged = fs.lstatSync(theirs);
  if (staged.isSymbolicLink()) return !!present?.isSymbolicLink() && fs.readlinkSync(ours) === fs.readlinkSync(theirs);
  if (!present?.isFile() || !staged.isFile() || (present.mode & 0o100) !== (staged.mode & 0o100)) return false;
  return present.size === staged.size && fs.readFileSync(ours).equals(fs.readFileSync(theirs));
}
