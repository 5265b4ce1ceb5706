import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { GitObject, HashName } from "../../objects/store.ts";
import type { Git } from "./git.ts";

export async function readObjects(git: Git, ids: readonly string[]): Promise<GitObject[]> {
  const output = await git.bytes(["cat-file", "--batch", "--buffer"], { input: ids.map((id) => `${id}\n`).join("") });
  let start = 0;
  return ids.map((id) => {
    const bodyStart = output.indexOf("\n", start) + 1;
    const [, type, size] = output.toString("latin1", start, bodyStart - 1).split(" ");
    if (type !== "blob" && type !== "tree") throw new Error(`The repository lacks object ${id}.`);
    start = bodyStart + Number(size) + 1;
    return { type, bytes: output.subarray(bodyStart, start - 1) };
  });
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
