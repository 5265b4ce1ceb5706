import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { GitObject } from "../objects/store.ts";

// Objects that are stored together are compressed together, since a reply and the files made from it say the same.

export interface Pack {
  /** JSON, with the id, type and size of each object in order. */
  readonly contents: string;
  readonly bytes: Uint8Array;
}

type Contents = (readonly [id: string, type: GitObject["type"], size: number])[];

/** The lowest that looks further back than a few kilobytes. */
const QUALITY = 2;

export function pack(objects: ReadonlyMap<string, GitObject>): Pack {
  const contents: Contents = Array.from(objects, ([id, { type, bytes }]) => [id, type, bytes.length]);
  const whole = Buffer.concat(Array.from(objects.values(), ({ bytes }) => bytes));
  const params = { [constants.BROTLI_PARAM_QUALITY]: QUALITY, [constants.BROTLI_PARAM_SIZE_HINT]: whole.length };
  return { contents: JSON.stringify(contents), bytes: brotliCompressSync(whole, { params }) };
}

export const idsIn = (contents: string) => (JSON.parse(contents) as Contents).map(([id]) => id);

export function unpack({ contents, bytes }: Pack): [id: string, object: GitObject][] {
  const whole = brotliDecompressSync(bytes);
  let end = 0;
  return (JSON.parse(contents) as Contents).map(([id, type, size]) => {
    end += size;
    return [id, { type, bytes: whole.subarray(end - size, end) }];
  });
}
