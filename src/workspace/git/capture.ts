import { readdirSync } from "node:fs";
import { join } from "node:path";
import { foldersAbove, MODE } from "../../review/paths.ts";
import type { FileChange } from "../../review/types.ts";
import { statBeneath } from "../files.ts";
import type { Traces } from "../types.ts";
import { diffTrees } from "./changes.ts";
import { joinFields } from "./git.ts";
import { type Listing, pathsIn } from "./listing.ts";
import type { Slot } from "./slot.ts";

/** Whole folders are given as one path with a closing slash. */
const untrackedIn = ({ git }: Slot) =>
  git.fields(["ls-files", "--others", "--directory", "--no-empty-directory", "-z"]);

/**
 * Finds out what `work` does to a slot that holds a tree. It reads the disk through Planbound's own index, so commits,
 * index flags or a deleted ".git" in the slot hide nothing.
 */
export async function capture<T>(slot: Slot, listing: Listing, work: () => Promise<T>): Promise<{ value: T } & Traces> {
  const { git, dir } = slot;
  // Installed packages and the setup's output are not the agent's doing.
  const provided = new Set(await untrackedIn(slot));
  const isNew = (path: string) =>
    !provided.has(path) && !foldersAbove(path).some((folder) => provided.has(`${folder}/`));
  const value = await work();

  await git.bytes(["add", "--update"]);
  const added = (await git.fields(["ls-files", "--others", "--exclude-standard", "-z"])).filter(isNew);
  const files = added.filter((path) => !path.endsWith("/"));
  await git.bytes(["update-index", "--add", "-z", "--stdin"], { input: joinFields(files) });
  const changes = await diffTrees(git, listing.tree, await git.text(["write-tree"]));

  // Git looks inside neither a new repository nor a submodule, so each is reported as a whole.
  const isFilled = (path: string) => !!statBeneath(dir, path)?.isDirectory() && readdirSync(join(dir, path)).length > 0;
  const repositories = [
    ...added.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
    ...pathsIn(listing, (path, { mode }) => mode === MODE.submodule && isFilled(path)),
  ].map((path): FileChange => ({ path, before: null, after: { mode: MODE.submodule, id: listing.tree } }));
  return { value, changes: [...changes, ...repositories], ignored: (await untrackedIn(slot)).filter(isNew) };
}
