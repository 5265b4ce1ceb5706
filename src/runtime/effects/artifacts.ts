import type { Finding } from "../../kernel/types.ts";
import type { ObjectStore } from "../../objects/store.ts";
import { readFoldersAbove, writeTree } from "../../objects/tree.ts";
import { describeUnsafeName, MODE, withPlaceholders } from "../../review/paths.ts";
import { findMisplaced } from "../../review/placement.ts";
import { pathsOf, resolveBatch } from "../../review/resolve.ts";
import type { Change } from "../../review/types.ts";
import type { Artifacts, Inspect, ResultOf } from "../../stages/types/index.ts";

// Artifacts are always writable and never delivered, so their part of a proposal is resolved apart from the batch.

export const MAX_ARTIFACTS = 200;

type Inspected = NonNullable<ResultOf<"inspected">["artifacts"]>;

/** A path that only pretends to be in the folder stays in the batch, where the rules reject it. */
export const isArtifact = (path: string, folder: string | undefined) =>
  folder !== undefined && path.startsWith(`${folder}/`) && !describeUnsafeName(path);

export const asFiles = (artifacts: Artifacts) =>
  Object.entries(artifacts).map(([path, id]) => ({ path, after: { mode: MODE.file, id } }));

export async function setArtifactsApart(
  given: readonly Change[],
  { artifacts }: Inspect,
  objects: ObjectStore,
): Promise<{ proposed: readonly Change[]; artifacts?: Inspected }> {
  if (!artifacts) return { proposed: given };
  const { folder, files } = artifacts;
  const changes = given.flatMap(({ path, from, ...rest }): Change[] => {
    const change = { ...rest, path: withPlaceholders(path, folder), from: from && withPlaceholders(from, folder) };
    const crossesOver = from !== undefined && rest.blob && isArtifact(from, folder) !== isArtifact(path, folder);
    return crossesOver
      ? [
          { ...change, from: undefined },
          { path: from, delete: true },
        ]
      : [change];
  });
  const own = changes.filter(({ path }) => isArtifact(path, folder));
  const proposed = changes.filter(({ path }) => !isArtifact(path, folder));
  return { proposed, artifacts: await resolveArtifacts(own, files, objects) };
}

export async function resolveArtifacts(
  changes: readonly Change[],
  files: Artifacts,
  objects: ObjectStore,
): Promise<Inspected> {
  const paths = changes.flatMap(pathsOf).filter((path) => !describeUnsafeName(path));
  // No workspace keeps this tree, so it is no part of the run's record.
  const scratch = objects.fork();
  const folders = await readFoldersAbove(scratch, await writeTree(scratch, null, asFiles(files)), paths);
  const contents = changes.flatMap(({ blob, mode }) => (mode === MODE.submodule ? [] : (blob ?? [])));
  await objects.load([...Object.values(files), ...contents]);
  const source = { folders, blobs: objects, isFenced: () => false, mayRewrite: () => true };
  const resolved = [...resolveBatch(changes, source).values()];
  const misplaced = findMisplaced(resolved, folders, objects);

  const findings = resolved.flatMap(({ path, after, error }): Finding[] => {
    const unsafe = misplaced.get(path) ?? (after?.mode === MODE.symlink && "is a link, which no artifact can be");
    if (unsafe) return [{ rule: "unsafe-path", path, message: `${path} ${unsafe}. Write an ordinary file.` }];
    return error ? [{ rule: "bad-edit", path, message: `${path} ${error}` }] : [];
  });
  if (Object.keys(files).length + resolved.filter(({ before }) => !before).length > MAX_ARTIFACTS) {
    const message = `A workflow may keep ${MAX_ARTIFACTS} artifacts. Write fewer.`;
    return { changes: {}, findings: [{ rule: "bad-edit", path: null, message }] };
  }
  return { changes: Object.fromEntries(resolved.map(({ path, after }) => [path, after?.id ?? null])), findings };
}
