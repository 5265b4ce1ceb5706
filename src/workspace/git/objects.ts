import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { GitObject, HashName } from "../../objects/store.ts";
import { inMebibytes, MAX_BATCH_BYTES, MAX_FILE_BYTES, TooLarge } from "../../review/limits.ts";
import type { Git } from "./git.ts";

/** Most loads are smaller than this, and need no second process to ask for their sizes. */
const UNMEASURED_BYTES = 8 * 1024 * 1024;

const QUERY = ["cat-file", "--batch", "--buffer"];

const asLines = (ids: readonly string[]) => ids.map((id) => `${id}\n`).join("");

/** Rejects if they are more than a step may read. */
export async function readObjects(git: Git, ids: readonly string[]): Promise<GitObject[]> {
  const input = asLines(ids);
  // Git streams a large loose object, so asking for one costs little until it is all read.
  const first = await git.attempt(QUERY, { input, maxBytes: UNMEASURED_BYTES });
  if (first.exitCode === 0 && first.stdout.length <= UNMEASURED_BYTES) return splitObjects(first.stdout, ids);
  refuseOversize(await git.text(["cat-file", "--batch-check=%(objectsize)"], { input }), ids);
  return readWithoutLimit(git, ids);
}

export const readWithoutLimit = async (git: Git, ids: readonly string[]) =>
  splitObjects(await git.bytes(QUERY, { input: asLines(ids) }), ids);

function splitObjects(output: Buffer, ids: readonly string[]): GitObject[] {
  let start = 0;
  return ids.map((id) => {
    const bodyStart = output.indexOf("\n", start) + 1;
    const [, type, size] = output.toString("latin1", start, bodyStart - 1).split(" ");
    if (type !== "blob" && type !== "tree") throw new Error(`The repository lacks object ${id}.`);
    start = bodyStart + Number(size) + 1;
    return { type, bytes: output.subarray(bodyStart, start - 1) };
  });
}

function refuseOversize(listed: string, ids: readonly string[]): void {
  const sizes = listed.split("\n").map((size) => Number(size) || 0);
  const index = sizes.findIndex((size) => size > MAX_FILE_BYTES);
  if (index >= 0) throw new TooLarge(ids[index] as string, sizes[index] as number);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (total > MAX_BATCH_BYTES)
    throw new Error(
      `The files come to ${inMebibytes(total)}, and a batch may have ${inMebibytes(MAX_BATCH_BYTES)}. Split the work.`,
    );
}

/** As git does on a fetch, this many objects or more stay in their pack: a file for each is slow to write. */
const UNPACK_LIMIT = 100;

const PACK_TYPE = { tree: 2, blob: 3 } as const;

/** An entry of a pack starts with its type and size: four bits of the size in the first byte, seven in each other. */
function packEntryHeader({ type, bytes }: GitObject): Buffer {
  const header = [(PACK_TYPE[type] << 4) | (bytes.length & 0x0f)];
  for (let rest = bytes.length >>> 4; rest > 0; rest >>>= 7) header.push(rest & 0x7f);
  return Buffer.from(header.map((byte, index) => (index < header.length - 1 ? byte | 0x80 : byte)));
}

/** A pack delivers exactly these bytes in one process. `fast-import` would build the trees again by its own rules. */
export async function storeObjects(git: Git, objects: readonly GitObject[], hash: HashName): Promise<void> {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0");
  header.writeUInt32BE(objects.length, 8);
  const entries = objects.flatMap((object) => [packEntryHeader(object), deflateSync(object.bytes, { level: 0 })]);
  const pack = Buffer.concat([header, ...entries]);
  const command = objects.length < UNPACK_LIMIT ? ["unpack-objects", "-q"] : ["index-pack", "--stdin"];
  await git.bytes(command, { input: Buffer.concat([pack, createHash(hash).update(pack).digest()]) });
}
