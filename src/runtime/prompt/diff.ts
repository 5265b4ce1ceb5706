import { createTwoFilesPatch } from "diff/lib/patch/create.js";
import type { ObjectStore } from "../../objects/store.ts";
import { isLockfile } from "../../review/lockfiles.ts";
import { blobsOf } from "../../review/whole-change.ts";
import { codeBlock } from "../../text/markdown.ts";
import { readChange } from "../effects/derive.ts";
import { type ChangedFile, filesOf, MAX_DIFF_LINES, textOf } from "../record/patches.ts";
import { type Rendering, withinBounds } from "./files.ts";

export async function loadDiff(objects: ObjectStore, change: string): Promise<Rendering> {
  const changes = await readChange(objects, change);
  await objects.load(blobsOf(changes));

  function render({ path, from, how, before, after }: ChangedFile): string {
    const title = `${path}: ${how}`;
    const [old, now] = [textOf(objects, before), textOf(objects, after)];
    if (old === null || now === null || isLockfile(path)) return `${title}. Its content is not shown.`;
    const patch = createTwoFilesPatch(from ?? path, path, old, now, "", "", {
      context: 8,
      maxEditLength: MAX_DIFF_LINES,
    });
    if (patch === undefined) return `${title}. It now reads:\n${codeBlock(now)}`;
    return patch.includes("\n@@") ? `${title}\n${codeBlock(patch.slice(patch.indexOf("\n@@") + 1), "diff")}` : title;
  }
  return () => withinBounds(filesOf(changes), render);
}
