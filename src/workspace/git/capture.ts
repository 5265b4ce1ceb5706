import { readdirSync } from "node:fs";
import { join } from "node:path";
import { MODE } from "../../review/paths.ts";
import type { FileChange } from "../../review/types.ts";
import { statBeneath } from "../files.ts";
import type { Traces } from "../types.ts";
import { diffTrees } from "./changes.ts";
import { joinFields } from "./git.ts";
import { type Listing, pathsIn } from "./listing.ts";
import type { Slot } from "./slot.ts";

const untracked = ({ git }: Slot, ...flags: string[]) => git.fields(["ls-files", "--others", "-z", ...flags]);

/** Gives a folder that is untracked as a whole as one path. */
const IN_BRIEF = ["--directory", "--no-empty-directory"];

/**
 * Finds out what `work` does to a slot that holds a tree. It reads the disk through Planbound's own index, so commits,
 * index flags or a deleted ".git" in the slot hide nothing.
 */
export async function capture<T>(
  slot: Slot,
  listing: Listing,
  wanted: readonly string[],
  work: () => Promise<T>,
): Promise<{ value: T } & Traces> {
  const { git, dir } = slot;
  // Installed packages and the setup's output are not the agent's doing.
  const provided = new Set((await Promise.all([untracked(slot), untracked(slot, ...IN_BRIEF)])).flat());
  const isNew = (path: string) => !provided.has(path);
  const value = await work();

  await git.bytes(["add", "--update"]);
  const wantedFiles = wanted.filter((path) => statBeneath(dir, path)?.isFile());
  const added = [...(await untracked(slot, "--exclude-standard")), ...wantedFiles].filter(isNew);
  const files = added.filter((path) => !path.endsWith("/"));
  await git.bytes(["update-index", "--add", "-z", "--stdin"], { input: joinFields(files) });
  const changes = await diffTrees(git, listing.tree, await git.text(["write-tree"]));

  // Git looks inside neither a new repository nor a submodule, so each is reported as a whole.
  const isFilled = (path: string) => !!statBeneath(dir, path)?.isDirectory() && readdirSync(join(dir, path)).length > 0;
  const repositories = [
    ...added.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
    ...pathsIn(listing, (path, { mode }) => mode === MODE.submodule && isFilled(path)),
  ].map((path): FileChange => ({ path, before: null, after: { mode: MODE.submodule, id: listing.tree } }));
  return { value, changes: [...changes, ...repositories], ignored: (await untracked(slot, ...IN_BRIEF)).filter(isNew) };
}
