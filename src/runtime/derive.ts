import { match } from "ts-pattern";
import { idOf, type ObjectStore } from "../objects/store.ts";
import { readFoldersAbove, writeTree } from "../objects/tree.ts";
import { compileFence } from "../review/fence.ts";
import { blobsToInspect, inspectBatch } from "../review/inspect.ts";
import { describeUnsafeName } from "../review/paths.ts";
import { CUT_OFF, parseAccount, parseReply, type Reply, type ReplyKind } from "../review/replies.ts";
import { fileAt, pathsOf } from "../review/resolve.ts";
import { holdsSecret, SECRET_MASK } from "../review/source/secrets.ts";
import { expandTestCommand } from "../review/source/test-run.ts";
import { quote } from "../review/text.ts";
import type { Change, FileChange, Folders } from "../review/types.ts";
import { byPath } from "../review/whole-change.ts";
import type { Call, Inspect, Question, Result, ResultOf } from "../stages/types.ts";

// The results that follow from stored objects alone. A live run and a replay work them out with this same code.

const EXCERPT_LENGTH = 200;

export const REPLY_KIND = {
  plan: "plan",
  code: "proposal",
  score: "review",
  document: "proposal",
} as const satisfies Record<Question["type"], ReplyKind>;

export function readReply(type: Question["type"], text: string, call: Call, objects: ObjectStore): Result {
  const replied = { reply: objects.putText(text), ...(Object.keys(call).length > 0 && { call }) };
  function parseAs<Kind extends ReplyKind>(kind: Kind, toResult: (value: Reply<Kind>) => Result): Result {
    const parsed = call.isCutOff ? { error: CUT_OFF } : parseReply(kind, text);
    if ("value" in parsed) return toResult(parsed.value);
    const excerpt = holdsSecret(text) ? SECRET_MASK : quote(text.trim(), EXCERPT_LENGTH);
    return { type: "unusable", ...replied, message: parsed.error, excerpt };
  }
  // Models often fill in every key, so a request for files counts only where it stands in place of an answer.
  const wanting = (paths: readonly string[], ...answers: (readonly unknown[])[]): Result | null =>
    paths.length > 0 && answers.every(({ length }) => length === 0)
      ? { type: "files-wanted", ...replied, paths }
      : null;

  if (call.captured !== undefined && !call.isCutOff) return { type: "proposed", ...replied, ...parseAccount(text) };
  return match(REPLY_KIND[type])
    .with("plan", (kind) =>
      parseAs(kind, ({ read, ...plan }) => wanting(read, plan.paths) ?? { type: "planned", ...replied, plan }),
    )
    .with("proposal", (kind) =>
      parseAs(
        kind,
        ({ read, changes, ...rest }) => wanting(read, changes, rest.needs) ?? { type: "proposed", ...replied, ...rest },
      ),
    )
    .with("review", (kind) => parseAs(kind, (review) => ({ type: "scored", ...replied, ...review })))
    .exhaustive();
}

export const readChange = async (objects: ObjectStore, id: string): Promise<FileChange[]> =>
  JSON.parse(await objects.readText(id));

async function proposedChanges({ reply, captured }: Inspect, objects: ObjectStore): Promise<readonly Change[]> {
  if (captured !== null) return JSON.parse(await objects.readText(captured));
  const parsed = parseReply("proposal", await objects.readText(reply));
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
  const proposed = await proposedChanges(request, objects);
  // What the lock command made replaces whatever the model wrote there.
  const locked = new Set(request.locked.map(({ path }) => path));
  const changes = [...proposed.filter(({ path }) => !locked.has(path)), ...request.locked].sort(byPath);
  const reachable = changes.flatMap(pathsOf).filter((path) => describeUnsafeName(path) === null);
  const rewrites = new Set<string | undefined>(request.rewrites);
  const describeFenced = compileFence(request.fence);
  const folders = await readFoldersAbove(objects, request.tree, reachable);
  const inspection = {
    changes,
    written: request.written === null ? [] : await readChange(objects, request.written),
    folders,
    blobs: objects,
    isFenced: (path: string) => describeFenced(path) !== null,
    mayRewrite: (...paths: readonly (string | undefined)[]) => paths.some((path) => rewrites.has(path)),
    testCommand: request.testCommand && (await reachOf(request.testCommand, folders, objects)),
  };
  await objects.load(blobsToInspect(inspection));
  const { whole, paths } = inspectBatch(inspection);
  const batch = idOf({ type: "blob", bytes: Buffer.from(JSON.stringify([request.tree, changes])) }, objects.hash);
  return { type: "inspected", batch, change: objects.putText(JSON.stringify(whole)), paths };
}

/** The base with a change made to it. */
export const treeAfter = async (objects: ObjectStore, base: string, change: string): Promise<string> =>
  writeTree(objects, base, await readChange(objects, change));
