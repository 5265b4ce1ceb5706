import { createTwoFilesPatch } from "diff/lib/patch/create.js";
import type { ObjectStore } from "../../objects/store.ts";
import { isLockfile } from "../../review/lockfiles.ts";
import { decodeText } from "../../review/text.ts";
import type { FileChange, TreeEntry } from "../../review/types.ts";
import { blobsOf } from "../../review/whole-change.ts";
import { readChange } from "../derive.ts";
import { codeBlock } from "../markdown.ts";
import { type Rendering, withinBounds } from "./files.ts";

/** Past this many changed lines a diff takes long to find, and is no easier to read than the new file. */
const MAX_DIFF_LINES = 2000;

export async function loadDiff(objects: ObjectStore, change: string): Promise<Rendering> {
  const changes = await readChange(objects, change);
  await objects.load(blobsOf(changes));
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
