import fs from "node:fs";
import { join } from "node:path";
import { hashNameOf, idOf } from "../../objects/store.ts";
import { withEndingsOf } from "../../review/endings.ts";
import { nameOf } from "../../review/paths.ts";
import { statBeneath } from "../files.ts";
import type { Change } from "./changes.ts";
import { joinFields } from "./git.ts";
import { gitInFolder, type Repository } from "./repository.ts";
import type { Staging } from "./staging.ts";

/** Writes the arriving files into the staging folder. Git does it, so that they get the user's line endings. */
export async function writeIncoming(
  repository: Repository,
  { root, incoming, index }: Staging,
  tree: string,
  changes: readonly Change[],
): Promise<void> {
  const arriving = changes.filter(({ arrives }) => arrives);
  if (arriving.length === 0) return;
  // With an empty checkout, git takes its attributes from the new tree rather than from the files being replaced.
  const git = await gitInFolder(repository, incoming, index);
  await git.bytes(["read-tree", tree]);
  await git.bytes(["checkout-index", "-z", "--stdin"], { input: joinFields(arriving.map(({ path }) => path)) });
  const changesRules = changes.some(({ path }) => nameOf(path) === ".gitattributes");
  for (const change of arriving) {
    const { path, predecessor, changesMode } = change;
    const old = predecessor === null ? undefined : statBeneath(root, predecessor);
    if (predecessor === null || !old?.isFile() || !fs.lstatSync(join(incoming, path)).isFile()) continue;
    if (!changesRules) inheritEndings(join(incoming, path), join(root, predecessor), change);
    inheritAccess(join(incoming, path), old, changesMode);
  }
}

/** Where git converts line endings, it would rewrite every line of a file that has the other kind on disk. */
function inheritEndings(file: string, oldFile: string, { oldId, newId }: Change): void {
  const [old, written] = [fs.readFileSync(oldFile), fs.readFileSync(file)];
  if (!(old.includes("\r\n") || written.includes("\r\n")) || written.includes(0)) return;
  const isAsStored = (bytes: Buffer, id = "") => idOf({ type: "blob", bytes }, hashNameOf(id)) === id;
  if (isAsStored(old, oldId) && isAsStored(written, newId)) return;
  // Latin-1 carries any bytes through unchanged.
  fs.writeFileSync(file, withEndingsOf(old.toString("latin1"), written.toString("latin1")), "latin1");
}

/** Git knows only whether a file is executable. Who may read it, and who owns it, come from its earlier version. */
function inheritAccess(file: string, old: fs.Stats, changesMode: boolean): void {
  const written = fs.lstatSync(file);
  if (written.uid !== old.uid || written.gid !== old.gid) {
    try {
      fs.chownSync(file, old.uid, old.gid);
    } catch {
      // Only root may give a file away. For others it changes hands, as it does when git writes it.
    }
  }
  const executeForReaders = (old.mode & 0o444) >> 2;
  const changed = written.mode & 0o100 ? old.mode | executeForReaders : old.mode & ~0o111;
  const mode = changesMode ? changed : old.mode;
  if (mode !== written.mode) fs.chmodSync(file, mode);
}
