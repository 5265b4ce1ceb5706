import { match } from "ts-pattern";
import { idOf, type ObjectStore } from "../objects/store.ts";
import { readFoldersAbove, writeTree } from "../objects/tree.ts";
import { compileFence } from "../review/fence.ts";
import { blobsToInspect, inspectBatch } from "../review/inspect.ts";
import { describeUnsafeName } from "../review/paths.ts";
import { CUT_OFF, parseReply, type Reply, type ReplyKind } from "../review/replies.ts";
import { pathsOf } from "../review/resolve.ts";
import { holdsSecret, SECRET_MASK } from "../review/source/secrets.ts";
import { quote } from "../review/text.ts";
import type { FileChange } from "../review/types.ts";
import { byPath } from "../review/whole-change.ts";
import type { Inspect, Question, Result, ResultOf } from "../stages/types.ts";

// The results that follow from stored objects alone. A live run and a replay work them out with this same code.

const EXCERPT_LENGTH = 200;

export const REPLY_KIND = {
  plan: "plan",
  code: "proposal",
  score: "review",
  document: "proposal",
} as const satisfies Record<Question["type"], ReplyKind>;

export function readReply(type: Question["type"], text: string, finished: boolean, objects: ObjectStore): Result {
  const reply = objects.putText(text);
  function parseAs<Kind extends ReplyKind>(kind: Kind, toResult: (value: Reply<Kind>) => Result): Result {
    const parsed = finished ? parseReply(kind, text) : { error: CUT_OFF };
    if ("value" in parsed) return toResult(parsed.value);
    const excerpt = holdsSecret(text) ? SECRET_MASK : quote(text.trim(), EXCERPT_LENGTH);
    return { type: "unusable", reply, finished, message: parsed.error, excerpt };
  }
  return match(REPLY_KIND[type])
    .with("plan", (kind) => parseAs(kind, (plan) => ({ type: "planned", reply, plan })))
    .with("proposal", (kind) => parseAs(kind, ({ summary, needs }) => ({ type: "proposed", reply, summary, needs })))
    .with("review", (kind) => parseAs(kind, (review) => ({ type: "scored", reply, ...review })))
    .exhaustive();
}

export const readChange = async (objects: ObjectStore, id: string): Promise<FileChange[]> =>
  JSON.parse(await objects.readText(id));

export async function inspect(request: Inspect, objects: ObjectStore): Promise<ResultOf<"inspected">> {
  const parsed = parseReply("proposal", await objects.readText(request.reply));
  if ("error" in parsed) throw new Error(parsed.error);
  // What the lock command made replaces whatever the model wrote there.
  const locked = new Set(request.locked.map(({ path }) => path));
  const changes = [...parsed.value.changes.filter(({ path }) => !locked.has(path)), ...request.locked].sort(byPath);
  const reachable = changes.flatMap(pathsOf).filter((path) => describeUnsafeName(path) === null);
  const rewrites = new Set<string | undefined>(request.rewrites);
  const describeFenced = compileFence(request.fence);
  const inspection = {
    changes,
    written: request.written === null ? [] : await readChange(objects, request.written),
    folders: await readFoldersAbove(objects, request.tree, reachable),
    blobs: objects,
    isFenced: (path: string) => describeFenced(path) !== null,
    mayRewrite: (...paths: readonly (string | undefined)[]) => paths.some((path) => rewrites.has(path)),
    testCommand: request.testCommand,
  };
  await objects.load(blobsToInspect(inspection));
  const { whole, paths } = inspectBatch(inspection);
  const batch = idOf({ type: "blob", bytes: Buffer.from(JSON.stringify([request.tree, changes])) }, objects.hash);
  return { type: "inspected", batch, change: objects.putText(JSON.stringify(whole)), paths };
}

/** The base with a change made to it. */
export const treeAfter = async (objects: ObjectStore, base: string, change: string): Promise<string> =>
  writeTree(objects, base, await readChange(objects, change));
