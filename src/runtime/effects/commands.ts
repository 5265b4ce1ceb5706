import { setTimeout } from "node:timers/promises";
import { readFoldersAbove } from "../../objects/tree.ts";
import { redact } from "../../process/credentials.ts";
import { MODE, parentsOf } from "../../review/paths.ts";
import { entryAt } from "../../review/resolve.ts";
import { type Declared, expandDeclared } from "../../review/scope.ts";
import type { FileChange } from "../../review/types.ts";
import { isSameEntry } from "../../review/whole-change.ts";
import type { ResultOf, Run } from "../../stages/types/index.ts";
import { paragraphs } from "../../text/markdown.ts";
import { isFolderMark } from "../../workspace/files.ts";
import type { Host } from "../host/types.ts";
import { captureBatch, refuseCredentialsInNames } from "./capture.ts";
import { readChange } from "./derive.ts";
import { withArtifacts } from "./trees.ts";

const TAIL_LENGTH = 64 * 1024;
const MAX_NAMED = 20;
/** Each layer is stored once, and read for every command. Past this many, they are merged. */
const MAX_LAYERS = 32;
/** Linux starts no program that has a longer variable. */
const MAX_VARIABLE_BYTES = 127 * 1024;

/** How a file that a command left differs from the run's own tree. */
interface Leftover extends FileChange {
  readonly isIgnored?: boolean | undefined;
}

/** Runs a workflow's own command on the latest tree, together with what earlier commands left. */
export async function runStep(request: Run, host: Host): Promise<ResultOf<"ran">> {
  const { command, setup, timeoutMs, setupTimeoutMs, variables, claims } = request;
  for (const [name, text] of Object.entries(variables)) {
    if (text.includes("\0")) throw new Error(`$${name} holds a NUL character, which no variable can.`);
    if (Buffer.byteLength(text) > MAX_VARIABLE_BYTES)
      throw new Error(`$${name} is over ${MAX_VARIABLE_BYTES} bytes. Pass on only a part of the output.`);
  }
  if (request.delayMs > 0) await setTimeout(request.delayMs, undefined, { signal: host.signal });

  const earlier = await leftoversOf(request, host);
  const tree = await withArtifacts(host, request.tree, request.artifacts, [...earlier.values()]);
  const job = { tree, command, setup, timeoutMs, setupTimeoutMs, variables, isKept: claims !== null };
  const { exitCode, changes, ignored, ...streams } = await host.session.execute(job, host.signal);
  const [stdout, stderr] = [tailOf(streams.stdout, host), tailOf(streams.stderr, host)];
  const ran = { type: "ran", exitCode, stdout, stderr, log: host.objects.putText(paragraphs(stdout, stderr)) } as const;
  if (claims === null || exitCode === null) return ran;

  const found: Leftover[] = [...changes, ...ignored.map((change) => ({ ...change, isIgnored: true }))];
  const own = found.flatMap(({ path, before, after, isIgnored }): Leftover[] =>
    after?.mode === MODE.submodule ? [] : [{ path, before, isIgnored, ...earlier.get(path), after }],
  );
  refuseCredentialsInNames(own, host);
  // This keeps their content from garbage collection while the run waits.
  await withArtifacts(host, tree, {}, own);
  const mayClaim = exitCode === 0 || request.recordsFailure;
  return { ...ran, ...(await divide(request, earlier, own, mayClaim ? claims : [], host)) };
}

function tailOf(text: string, { conceal }: Host): string {
  // A credential is masked before the cut can break it.
  const masked = redact(text.slice(-2 * TAIL_LENGTH), conceal);
  if (text.length <= TAIL_LENGTH) return masked;
  return `[${text.length - TAIL_LENGTH} characters left out]\n${masked.slice(-TAIL_LENGTH)}`.toWellFormed();
}

/** By path. Where a later step has written the same path, or put a file in its way, the leftover is dropped. */
async function leftoversOf({ tree, leftovers }: Run, host: Host): Promise<Map<string, Leftover>> {
  const objects = host.objects.fork();
  const left = (await Promise.all(leftovers.map((layer) => readChange(objects, layer)))).flat();
  const folders = await readFoldersAbove(
    objects,
    tree,
    left.map(({ path }) => path),
  );
  const isClear = (folder: string) => (entryAt(folders, folder)?.mode ?? MODE.folder) === MODE.folder;
  const fits = ({ path, before }: Leftover) =>
    isSameEntry(entryAt(folders, path), before) && parentsOf(path).every(isClear);
  return new Map(left.filter(fits).map((leftover) => [leftover.path, leftover]));
}

/** What lies within the step's paths is its batch, even if an earlier command made it. */
async function divide(
  { leftovers }: Run,
  earlier: ReadonlyMap<string, Leftover>,
  own: readonly Leftover[],
  claims: readonly Declared[],
  host: Host,
): Promise<Pick<ResultOf<"ran">, "captured" | "left">> {
  const latest = new Map([...earlier, ...own.map((leftover) => [leftover.path, leftover] as const)]);
  const all = [...latest.values()].filter(({ before, after }) => !isSameEntry(before, after));
  // A glob is not taken to mean the files that git ignores.
  const matchable = all.flatMap(({ path, isIgnored }) => (isIgnored || isFolderMark(path) ? [] : path));
  const claimed = new Set(expandDeclared(claims, matchable).map(({ path }) => path));
  const batch = all.filter(({ path }) => claimed.has(path));
  const isLeft = ({ path }: Leftover) => !claimed.has(path);
  // An earlier layer must not bring a claimed file back, should the file be deleted later.
  const spent = batch
    .filter(({ path }) => earlier.has(path))
    .map((leftover) => ({ ...leftover, after: leftover.before }));
  const layer = [...own.filter(isLeft), ...spent];
  const put = (list: readonly Leftover[]) => host.objects.putText(JSON.stringify(list));
  const merged = () => (leftovers.length < MAX_LAYERS ? null : put(all.filter(isLeft)));
  const paths = own
    .filter((leftover) => isLeft(leftover) && !isFolderMark(leftover.path))
    .slice(0, MAX_NAMED)
    .map(({ path }) => path);
  return {
    ...(batch.length > 0 && { captured: await captureBatch(batch, () => true, host) }),
    ...(layer.length > 0 && { left: { layer: put(layer), merged: merged(), paths } }),
  };
}
