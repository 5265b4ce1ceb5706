import { MODE } from "./paths.ts";
import { findMisplaced } from "./placement.ts";
import { fileAt, pathsOf, resolveBatch, type Source } from "./resolve.ts";
import { findPlaceholder } from "./source/placeholders.ts";
import { findNewMask, findSecrets } from "./source/secrets.ts";
import { isTestFile } from "./source/test-files.ts";
import { compareTests } from "./source/tests.ts";
import { changesTestRun } from "./test-run/changes.ts";
import { filesAround, surroundingsOf } from "./test-run/surroundings.ts";
import { countBlankLines, countLines, lineAt, textOf } from "./text.ts";
import type { Change, FileChange, PathFacts } from "./types.ts";
import { blobsOf, byPath, extendChange } from "./whole-change.ts";

interface Inspection extends Source {
  readonly changes: readonly Change[];
  /** How the tree that the batch is written against differs from the run's base. */
  readonly written: readonly FileChange[];
  readonly testCommand: string | null;
}

/** The ids of the content that `inspectBatch` will ask for. */
export function blobsToInspect({ changes, written, folders, isFenced }: Inspection): string[] {
  const named = changes.flatMap(pathsOf);
  const read = [...named, ...filesAround([...named, ...written.map(({ path }) => path)])];
  return [
    ...read.flatMap((path) => (isFenced(path) ? [] : (fileAt(folders, path)?.id ?? []))),
    ...changes.flatMap(({ path, blob, mode }) => (isFenced(path) || mode === MODE.submodule ? [] : (blob ?? []))),
    ...blobsOf(written),
  ];
}

/** Resolves a proposal against a tree. Returns the whole change that it leads to, and the facts that rules judge. */
export function inspectBatch(inspection: Inspection): { whole: FileChange[]; paths: PathFacts[] } {
  const { changes, written, folders, blobs } = inspection;
  const batch = [...resolveBatch(changes, inspection).values()].sort(byPath);
  const misplaced = findMisplaced(batch, folders, blobs);
  // A rename that cannot land leaves its old end alone too, which would otherwise look like a deletion.
  const unrealised = new Set(batch.filter(({ path }) => misplaced.has(path)).flatMap(pathsOf));
  const whole = extendChange(
    written,
    batch.filter(({ path }) => !unrealised.has(path)),
    blobs,
  );

  const facts = new Map(measureChange(whole, inspection).map((measured) => [measured.path, measured]));
  const earlier = new Map(written.map((change) => [change.path, change]));
  for (const { path, before, error } of batch) {
    const isInBase = (earlier.get(path) ?? { before }).before !== null;
    const unsafe = misplaced.get(path);
    facts.set(path, {
      ...(facts.get(path) ?? { path, change: isInBase ? "unchanged" : "absent" }),
      ...(unsafe ? { unsafe: { message: unsafe } } : error && { badEdit: { message: error } }),
    });
  }
  const named = new Set(batch.map(({ path }) => path));
  const paths = [...facts.values()].map((known) => (named.has(known.path) ? known : { ...known, earlier: true }));
  return { whole, paths: paths.sort(byPath) };
}

function measureChange(whole: readonly FileChange[], inspection: Inspection): PathFacts[] {
  const { blobs, testCommand } = inspection;
  const around = surroundingsOf(whole, inspection);
  const inBase = new Map(whole.map(({ path, before }) => [path, textOf(before, blobs)]));
  const moved = new Set(whole.map(({ from }) => from));
  const deleted = new Set(whole.filter(({ path, after }) => !after && !moved.has(path)).map(({ path }) => path));
  const isKnownSecret = knownSecretsIn(inBase.values());

  return whole.map(({ path, from, ...entries }) => {
    const change = entries.after ? (entries.before ? "modified" : "added") : moved.has(path) ? "moved" : "deleted";
    if (change === "moved") return { path, change };
    // A renamed file is compared with what it was, and whatever refills its old path is new.
    const oldPath = from ?? path;
    const before = from === undefined && moved.has(path) ? null : (inBase.get(oldPath) as string | null);
    const after = textOf(entries.after, blobs);
    const secret = after && findNewSecret(path, before ?? "", after, isKnownSecret);
    return {
      path,
      change,
      ...(from !== undefined && { from }),
      ...(before !== null && after !== null && measureEdit(path, before, after)),
      ...(secret && { secret }),
      ...compareTests({ path: oldPath, text: before ?? "" }, { path, text: after ?? "" }, deleted),
      ...(before !== null && before !== after && isTestFile(oldPath) && { editsTestFile: true }),
      ...(changesTestRun({ path, oldPath, before, after }, testCommand, around) && { changesTestRun: true }),
    };
  });
}

function findNewSecret(path: string, before: string, after: string, isKnown: (value: string) => boolean) {
  const found = findSecrets(after, path).find(({ value }) => !isKnown(value));
  if (found) return { line: lineAt(after, found.offset), kind: found.kind };
  // The user's own credentials are masked before anything is stored, so here only the mask is left of one.
  const line = findNewMask(before, after);
  return line !== null && { line, kind: "a credential" };
}

function measureEdit(path: string, before: string, after: string): Partial<PathFacts> {
  const padding = Math.max(0, countBlankLines(after) - countBlankLines(before));
  const lines = { before: countLines(before), after: countLines(after) - padding };
  const placeholderLine = findPlaceholder(path, before, after);
  return { ...(lines.after < lines.before && { lines }), ...(placeholderLine !== null && { placeholderLine }) };
}

/** A credential that merely stays or moves is not newly added. Most changes add none, so the old texts go unread. */
function knownSecretsIn(texts: Iterable<string | null>): (value: string) => boolean {
  let known: Set<string> | undefined;
  return (value) => {
    known ??= new Set([...texts].flatMap((text) => findSecrets(text ?? "").map((secret) => secret.value)));
    return known.has(value);
  };
}
