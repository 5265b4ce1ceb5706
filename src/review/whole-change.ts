import type { Blobs, FileChange, TreeEntry } from "./types.ts";

export const isSameEntry = (a: TreeEntry | null, b: TreeEntry | null) => a?.id === b?.id && a?.mode === b?.mode;

export const byPath = (a: { readonly path: string }, b: { readonly path: string }) =>
  Number(a.path > b.path) - Number(a.path < b.path);

/** The content that changes hold, before and after. */
export const blobsOf = (changes: readonly FileChange[]): string[] =>
  changes.flatMap(({ before, after }) => [before?.id ?? [], after?.id ?? []].flat());

/**
 * Folds a batch into the change written so far. The result says how each path differs from the run's base, so damage
 * cannot arrive in slices, and equal trees have equal changes.
 */
export function extendChange(written: readonly FileChange[], batch: readonly FileChange[], blobs: Blobs): FileChange[] {
  const earlier = new Map(written.map((change) => [change.path, change]));
  const vacated = new Set(written.map(({ from }) => from));
  const nameInBase = (path: string) => {
    const change = earlier.get(path);
    const isNew = change?.before === null || vacated.has(path);
    return change?.from ?? (isNew ? undefined : path);
  };

  const whole = new Map(earlier);
  for (const { path, before, after, from } of batch) {
    const previous = earlier.get(path);
    const change = { path, before: previous ? previous.before : before, after };
    const origin = from === undefined ? previous?.from : nameInBase(from);
    if (isSameEntry(change.before, after)) whole.delete(path);
    else whole.set(path, after && origin !== path ? { ...change, from: origin } : change);
  }
  // A file whose old path is as it was in the base is a copy, not a rename.
  const changes = [...whole.values()].map(({ from, ...change }) =>
    from !== undefined && whole.has(from) ? { ...change, from } : change,
  );
  return withImpliedRenames(changes.sort(byPath), blobs);
}

/** Deleting a file and adding the same bytes elsewhere is a rename, whether or not it was written as one. */
function withImpliedRenames(changes: readonly FileChange[], blobs: Blobs): FileChange[] {
  const moved = new Set(changes.map(({ from }) => from));
  const deleted = new Map<string, string[]>();
  for (const { path, before, after } of changes) {
    // Empty files are all alike, which says nothing about where one came from.
    if (!before || after || moved.has(path) || blobs.get(before.id).length === 0) continue;
    const twins = deleted.get(before.id);
    if (twins) twins.push(path);
    else deleted.set(before.id, [path]);
  }
  return changes.map((change) => {
    const from = change.after && !change.before && !change.from && deleted.get(change.after.id)?.shift();
    return from ? { ...change, from } : change;
  });
}
