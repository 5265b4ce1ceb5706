import { createTwoFilesPatch } from "diff/lib/patch/create.js";
import type { ObjectStore } from "../objects/store.ts";
import { listFiles, readFoldersAbove } from "../objects/tree.ts";
import { compileFence } from "../review/fence.ts";
import { isLockfile } from "../review/lockfiles.ts";
import { describeUnsafeName, MODE } from "../review/paths.ts";
import { entriesOf } from "../review/plan.ts";
import { fileAt } from "../review/resolve.ts";
import { decodeText } from "../review/text.ts";
import type { FileChange, TreeEntry } from "../review/types.ts";
import type { Brief } from "../stages/types.ts";
import { readChange } from "./derive.ts";
import { codeBlock, paragraphs } from "./markdown.ts";

// What a model is shown of the repository. Each part is bounded, and says what it leaves out.

const MAX_LISTED_FILES = 2000;
const MAX_SHOWN_LENGTH = 400_000;
/** Past this many changed lines a diff takes long to find, and is no easier to read than the new file. */
const MAX_DIFF_LINES = 2000;

export type Rendering = () => string;

/** Shows each item that still fits, and names the others. */
function withinBounds<Item extends { readonly path: string }>(
  items: readonly Item[],
  render: (item: Item) => string,
): string {
  let room = MAX_SHOWN_LENGTH;
  const shown = items.map((item) => {
    const text = room > 0 ? render(item) : null;
    if (text === null || text.length > room) return `${item.path}: left out, for lack of room.`;
    room -= text.length;
    return text;
  });
  return shown.join("\n\n");
}

export async function loadListing(objects: ObjectStore, { tree }: Brief): Promise<Rendering> {
  const paths = [...(await listFiles(objects, tree, MAX_LISTED_FILES + 1)).keys()];
  const note = paths.length > MAX_LISTED_FILES && `Only the ${MAX_LISTED_FILES} files nearest the root are listed.`;
  return () => paragraphs(codeBlock(paths.slice(0, MAX_LISTED_FILES).sort().join("\n")), note);
}

export async function loadPlannedFiles(
  objects: ObjectStore,
  { plan, tree, fence }: Brief,
  docsOnly: boolean,
): Promise<Rendering> {
  const describeFenced = compileFence(fence);
  const paths = [...new Set((docsOnly ? plan.docs : entriesOf(plan)).map(({ path }) => path))].filter(
    (path) => !describeUnsafeName(path) && !describeFenced(path) && !isLockfile(path),
  );
  const folders = await readFoldersAbove(objects, tree, paths);
  const files = paths.map((path) => ({ path, entry: fileAt(folders, path) }));
  await objects.load(files.flatMap(({ entry }) => entry?.id ?? []));
  return () =>
    withinBounds(files, ({ path, entry }) => {
      if (!entry) return `${path}: does not exist yet.`;
      const text = decodeText(objects.get(entry.id));
      if (text === null) return `${path}: is not UTF-8 text.`;
      return entry.mode === MODE.symlink ? `${path}: is a link to ${text}.` : `${path}:\n${codeBlock(text)}`;
    });
}

export async function loadDiff(objects: ObjectStore, change: string): Promise<Rendering> {
  const changes = await readChange(objects, change);
  await objects.load(changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat()));
  const textOf = (entry: TreeEntry | null | undefined) => (entry ? decodeText(objects.get(entry.id)) : "");

  return () => {
    const inBase = new Map(changes.map(({ path, before }) => [path, before]));
    const moved = new Set(changes.map(({ from }) => from));
    const render = ({ path, from, after }: FileChange) => {
      const before = inBase.get(from ?? path);
      const how = from ? `renamed from ${from}` : before ? (after ? "modified" : "deleted") : "added";
      const title = `${path}: ${how}${before && after && before.mode !== after.mode ? `, mode now ${after.mode}` : ""}`;
      const [old, now] = [textOf(before), textOf(after)];
      if (old === null || now === null || isLockfile(path)) return `${title}. Its content is not shown.`;
      const patch = createTwoFilesPatch(from ?? path, path, old, now, "", "", {
        context: 8,
        maxEditLength: MAX_DIFF_LINES,
      });
      if (patch === undefined) return `${title}. It now reads:\n${codeBlock(now)}`;
      return patch.includes("\n@@") ? `${title}\n${codeBlock(patch.slice(patch.indexOf("\n@@") + 1), "diff")}` : title;
    };
    return withinBounds(
      changes.filter(({ path, after }) => after || !moved.has(path)),
      render,
    );
  };
}
