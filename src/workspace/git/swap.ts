import fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, Refusal } from "../../refusal.ts";
import { nameOf, parentsOf } from "../../review/paths.ts";
import { filesBeneath, statBeneath, statOf } from "../files.ts";

// Changes a set of the user's files all at once. Their files only ever move, by steps that a written plan can reverse.

export interface SwapFolders {
  readonly root: string;
  /** Holds the arriving files, by path. */
  readonly incoming: string;
  /** Holds what has been set aside. */
  readonly outgoing: string;
  /** A file that exists for exactly as long as the swap is incomplete. */
  readonly plan: string;
}

export interface Swap {
  readonly path: string;
  /** What must make way, as it was when checked: a file, or a folder that the other swaps will leave without any. */
  readonly displaced: fs.Stats | null;
  readonly arrives: boolean;
}

type Step =
  | { readonly type: "set-aside"; readonly path: string; readonly identity: string; readonly asideName: string }
  | { readonly type: "make-folder"; readonly path: string }
  | { readonly type: "bring-in"; readonly path: string; readonly identity: string };

/** Survives a rename but not an edit. */
const identityOf = (stats: fs.Stats | undefined) =>
  stats ? `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs}` : "nothing";

/** Carries out all of the swaps, or none. */
export function swapFiles(folders: SwapFolders, swaps: readonly Swap[]): void {
  const { root, plan } = folders;
  const steps = planSteps(folders, swaps);
  fs.writeFileSync(`${plan}.part`, JSON.stringify(steps), { flush: true });
  fs.renameSync(`${plan}.part`, plan);
  try {
    for (const step of steps) take(folders, step);
  } catch (error) {
    undoSwap(folders);
    throw new Error(`The apply failed and was undone, so nothing was written: ${messageOf(error)}`, { cause: error });
  }
  fs.unlinkSync(plan);
  // Git has no empty folders, so those that a deletion emptied go too.
  for (const { path } of swaps.filter(({ arrives }) => !arrives)) {
    for (const folder of parentsOf(path).reverse()) removeIfEmpty(root, folder);
  }
}

/** Deletions go first, to make room. A replacement follows its old file at once, so that a kill leaves one gap at most. */
function planSteps({ root, incoming }: SwapFolders, swaps: readonly Swap[]): Step[] {
  const steps: Step[] = [];
  const seenFolders = new Set<string>();
  const deletionsFirst = swaps.toSorted((a, b) => Number(a.arrives) - Number(b.arrives));
  for (const { path, displaced, arrives } of deletionsFirst) {
    if (displaced) {
      const asideName = `${steps.length}-${nameOf(path).slice(-60).toWellFormed()}`;
      steps.push({ type: "set-aside", path, identity: identityOf(displaced), asideName });
    }
    if (!arrives) continue;
    for (const folder of parentsOf(path).filter((parent) => !seenFolders.has(parent))) {
      seenFolders.add(folder);
      if (!statBeneath(root, folder)?.isDirectory()) steps.push({ type: "make-folder", path: folder });
    }
    steps.push({ type: "bring-in", path, identity: identityOf(statOf(join(incoming, path))) });
  }
  return steps;
}

/** Each step looks once more, since an editor may save a file while the swap is under way. */
function take({ root, incoming, outgoing }: SwapFolders, step: Step): void {
  const target = join(root, step.path);
  if (step.type === "make-folder") {
    fs.mkdirSync(target, { recursive: true });
  } else if (step.type === "set-aside") {
    const aside = join(outgoing, step.asideName);
    fs.renameSync(target, aside);
    const moved = fs.lstatSync(aside);
    const isAsChecked = moved.isDirectory() ? filesBeneath(aside).length === 0 : identityOf(moved) === step.identity;
    if (!isAsChecked) throw new Error(`${step.path} changed meanwhile.`);
  } else {
    if (statOf(target)) throw new Error(`${step.path} appeared meanwhile.`);
    fs.renameSync(join(incoming, step.path), target);
  }
}

/** Never takes away an edit made since. Safe to interrupt and repeat. Returns whether there was anything to undo. */
export function undoSwap(folders: SwapFolders): boolean {
  const { root, outgoing, plan } = folders;
  if (!fs.existsSync(plan)) return false;
  const steps: Step[] = JSON.parse(fs.readFileSync(plan, "utf8"));
  const stranded: string[] = [];
  for (const step of steps.reverse()) {
    if (step.type === "make-folder") {
      removeIfEmpty(root, step.path);
    } else if (step.type === "bring-in") {
      if (identityOf(statBeneath(root, step.path)) === step.identity) fs.unlinkSync(join(root, step.path));
    } else {
      const aside = join(outgoing, step.asideName);
      if (statOf(aside) && !putBack(aside, root, step.path)) stranded.push(`${step.path} was ${aside}`);
    }
  }
  if (stranded.length > 0) {
    throw new Refusal(
      `An apply was interrupted, and some of its paths have been edited since. Before it, ${stranded.join("; ")}. ` +
        "Of each pair, keep the one that you want and delete the other. Then try again.",
    );
  }
  fs.unlinkSync(plan);
  return true;
}

/** Returns false, and moves nothing, if something else has taken the place. */
function putBack(aside: string, root: string, path: string): boolean {
  const isBarred = parentsOf(path).some((folder) => statBeneath(root, folder)?.isDirectory() === false);
  if (isBarred || statBeneath(root, path)) return false;
  fs.mkdirSync(dirname(join(root, path)), { recursive: true });
  fs.renameSync(aside, join(root, path));
  return true;
}

function removeIfEmpty(root: string, folder: string): void {
  try {
    if (statBeneath(root, folder)?.isDirectory()) fs.rmdirSync(join(root, folder));
  } catch {
    // It still holds something.
  }
}
