import { idOf, type ObjectStore } from "../../objects/store.ts";
import { readFolders, writeTree } from "../../objects/tree.ts";
import { compileFence } from "../../review/fence.ts";
import { blobsToInspect, inspectBatch } from "../../review/inspect.ts";
import { naming } from "../../review/limits.ts";
import { describeUnsafeName } from "../../review/paths.ts";
import { fileAt, pathsOf } from "../../review/resolve.ts";
import { expandTestCommand } from "../../review/test-run/changes.ts";
import { foldersAround } from "../../review/test-run/surroundings.ts";
import type { Change, CheckableGate, FileChange, Folders } from "../../review/types.ts";
import { byPath } from "../../review/whole-change.ts";
import type { Check, Inspect, ResultOf } from "../../stages/types/index.ts";
import { setArtifactsApart } from "./artifacts.ts";
import { proposalIn } from "./replies.ts";

// The results that follow from stored objects alone. A live run and a replay work them out with this same code.

export const readChange = async (objects: ObjectStore, id: string): Promise<FileChange[]> =>
  JSON.parse(await objects.readText(id));

async function proposedChanges({ reply, captured }: Inspect, objects: ObjectStore): Promise<readonly Change[]> {
  if (captured !== null) return JSON.parse(await objects.readText(captured));
  await objects.load([reply]);
  const parsed = proposalIn(objects.get(reply));
  if ("error" in parsed) throw new Error(parsed.error);
  return parsed.value.changes;
}

/** A test command, with the package scripts and Make recipes that it leads to. */
async function reachOf(command: string, folders: Folders, objects: ObjectStore): Promise<string> {
  const read = async (...names: string[]) => {
    const file = names.map((name) => fileAt(folders, name)).find(Boolean);
    return file ? objects.readText(file.id) : undefined;
  };
  const [packageJson, makefile] = await Promise.all([
    read("package.json"),
    read("GNUmakefile", "makefile", "Makefile"),
  ]);
  return expandTestCommand(command, { packageJson, makefile });
}

export async function inspect(request: Inspect, objects: ObjectStore): Promise<ResultOf<"inspected">> {
  const { proposed, artifacts } = await setArtifactsApart(await proposedChanges(request, objects), request, objects);
  // What the lock command made replaces whatever the model wrote there.
  const locked = new Set(request.locked.map(({ path }) => path));
  const changes = [...proposed.filter(({ path }) => !locked.has(path)), ...request.locked].sort(byPath);
  const reachable = changes.flatMap(pathsOf).filter((path) => describeUnsafeName(path) === null);
  const rewrites = new Set<string | undefined>(request.rewrites);
  const describeFenced = compileFence(request.fence);
  const written = request.written === null ? [] : await readChange(objects, request.written);
  const folders = await readFolders(
    objects,
    request.tree,
    foldersAround([...reachable, ...written.map(({ path }) => path)]),
  );
  const inspection = {
    changes,
    written,
    folders,
    blobs: objects,
    isFenced: (path: string) => describeFenced(path) !== null,
    mayRewrite: (...paths: readonly (string | undefined)[]) => paths.some((path) => rewrites.has(path)),
    testCommand: request.testCommand && (await reachOf(request.testCommand, folders, objects)),
  };
  await objects
    .load(blobsToInspect(inspection))
    .catch(naming(() => reachable.map((path) => [path, fileAt(folders, path)?.id])));
  const { whole, paths } = inspectBatch(inspection);
  const batch = idOf({ type: "blob", bytes: Buffer.from(JSON.stringify([request.tree, changes])) }, objects.hash);
  return {
    type: "inspected",
    batch,
    change: objects.putText(JSON.stringify(whole)),
    paths,
    ...(artifacts && { artifacts }),
  };
}

/** The base with a change made to it. */
export const treeAfter = async (objects: ObjectStore, base: string, change: string): Promise<string> =>
  writeTree(objects, base, await readChange(objects, change));

/** The libraries for patterns and schemas are slow to load, and most runs have no gate. */
export async function checkGate(gate: CheckableGate, { subject }: Check): Promise<ResultOf<"checked">> {
  const miss = (await import("../../review/gates.ts")).describeMiss(gate, subject);
  return { type: "checked", passed: miss === null, message: miss ?? "" };
}
