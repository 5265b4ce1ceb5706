import { readdirSync } from "node:fs";
import { join } from "node:path";
import { TooLarge } from "../../review/limits.ts";
import { MODE, parentsOf } from "../../review/paths.ts";
import type { FileChange } from "../../review/types.ts";
import { statBeneath, statOf } from "../files.ts";
import type { Traces } from "../types.ts";
import { diffTrees } from "./changes.ts";
import { isPackageFolder } from "./dependencies.ts";
import { joinFields } from "./git.ts";
import { type Listing, pathsIn } from "./listing.ts";
import type { Slot } from "./slot.ts";

const untracked = ({ git }: Slot, ...flags: string[]) => git.fields(["ls-files", "--others", "-z", ...flags]);

/** Gives a folder that is untracked as a whole as one path. */
const IN_BRIEF = ["--directory", "--no-empty-directory"];

/** The tree that a capture found, and the untracked paths that were there before it. */
interface Seen {
  readonly tree: string;
  readonly provided: ReadonlySet<string>;
}

/**
 * Finds out what `work` does to a slot that holds a tree. It reads the disk through Planbound's own index, so commits,
 * index flags or a deleted ".git" in the slot hide nothing.
 */
export async function capture<T>(
  slot: Slot,
  listing: Listing,
  wanted: readonly string[],
  work: () => Promise<T>,
  maxFileBytes = Infinity,
): Promise<{ value: T } & Traces & Seen> {
  const { git, dir } = slot;
  // Installed packages and the setup's output are not the agent's doing.
  const provided = new Set((await Promise.all([untracked(slot), untracked(slot, ...IN_BRIEF)])).flat());
  const isNew = (path: string) => !provided.has(path);
  const value = await work();

  // Refusing a file by its size alone spares git from reading it.
  const touched =
    maxFileBytes === Infinity
      ? []
      : await git.fields(["ls-files", "-z", "--modified", "--others", "--exclude-standard"]);
  for (const path of touched.filter(isNew)) {
    const size = statOf(join(dir, path))?.size ?? 0;
    if (size > maxFileBytes) throw new TooLarge(path, size);
  }
  await git.bytes(["add", "--update"]);
  const wantedFiles = wanted.filter((path) => statBeneath(dir, path)?.isFile());
  const wantedFolders = wanted.filter((path) => path.endsWith("/")).map((path) => `:(literal)${path}`);
  const inFolders = wantedFolders.length > 0 ? await untracked(slot, "--", ...wantedFolders) : [];
  const added = [...(await untracked(slot, "--exclude-standard")), ...wantedFiles, ...inFolders].filter(isNew);
  const files = added.filter((path) => !path.endsWith("/"));
  const tree = await treeWith(slot, files);
  const changes = await diffTrees(git, listing.tree, tree);

  // Git looks inside neither a new repository nor a submodule, so each is reported as a whole.
  const isFilled = (path: string) => !!statBeneath(dir, path)?.isDirectory() && readdirSync(join(dir, path)).length > 0;
  const repositories = [
    ...added.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
    ...pathsIn(listing, (path, { mode }) => mode === MODE.submodule && isFilled(path)),
  ].map((path): FileChange => ({ path, before: null, after: { mode: MODE.submodule, id: listing.tree } }));
  const ignored = (await untracked(slot, ...IN_BRIEF)).filter(isNew);
  return { value, changes: [...changes, ...repositories], ignored, tree, provided };
}

/** The new files that git ignores, after a capture. Those among installed packages are left to the installer. */
export async function captureIgnored(slot: Slot, { tree, provided }: Seen): Promise<FileChange[]> {
  const isInstalled = (path: string) =>
    parentsOf(path).some((folder) => isPackageFolder(folder) && provided.has(`${folder}/`));
  const files = (await untracked(slot)).filter(
    (path) => !provided.has(path) && !path.endsWith("/") && !isInstalled(path),
  );
  return files.length === 0 ? [] : diffTrees(slot.git, tree, await treeWith(slot, files));
}

async function treeWith({ git }: Slot, files: readonly string[]): Promise<string> {
  await git.bytes(["update-index", "--add", "-z", "--stdin"], { input: joinFields(files) });
  return git.text(["write-tree"]);
}
