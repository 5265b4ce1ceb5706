import { hash as digest } from "node:crypto";
import type { Blobs } from "../review/types.ts";

/** Content as git stores it. Files, folders, replies and logs all travel as the id of one of these. */
export interface GitObject {
  readonly type: "blob" | "tree";
  readonly bytes: Uint8Array;
}

export type HashName = "sha1" | "sha256";

/** A repository uses one hash throughout, so any of its ids tells which. */
export const hashNameOf = (id: string): HashName => (id.length === 64 ? "sha256" : "sha1");

export const idOf = ({ type, bytes }: GitObject, hash: HashName): string =>
  digest(hash, Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]));

/** Resolves to the objects in the order asked, and rejects if any is missing. */
export type Fetch = (ids: readonly string[]) => Promise<readonly GitObject[]>;

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A run's objects: loaded in batches, then read and written without waiting. */
export class ObjectStore implements Blobs {
  readonly hash: HashName;
  /** Every object that was loaded or put through this store. */
  readonly touched = new Map<string, GitObject>();
  readonly #fetch: Fetch;
  readonly #cache: Map<string, GitObject>;

  constructor(hash: HashName, fetch: Fetch, cache = new Map<string, GitObject>()) {
    this.hash = hash;
    this.#fetch = fetch;
    this.#cache = cache;
  }

  /** The same objects, with a `touched` of its own. */
  fork(): ObjectStore {
    return new ObjectStore(this.hash, this.#fetch, this.#cache);
  }

  async load(ids: readonly string[]): Promise<void> {
    const missing = [...new Set(ids)].filter((id) => !this.#cache.has(id));
    const fetched = missing.length > 0 ? await this.#fetch(missing) : [];
    for (const [index, object] of fetched.entries()) this.#cache.set(missing[index] as string, object);
    for (const id of ids) this.touched.set(id, this.#loaded(id));
  }

  get(id: string): Uint8Array {
    return this.#loaded(id).bytes;
  }

  /** Without fetching it. */
  peek(id: string): Uint8Array | undefined {
    return this.#cache.get(id)?.bytes;
  }

  put(bytes: Uint8Array, type: GitObject["type"] = "blob"): string {
    const object = { type, bytes };
    const id = idOf(object, this.hash);
    this.#cache.set(id, object);
    this.touched.set(id, object);
    return id;
  }

  async readText(id: string): Promise<string> {
    await this.load([id]);
    return utf8.decode(this.get(id));
  }

  putText(text: string): string {
    return this.put(Buffer.from(text));
  }

  #loaded(id: string): GitObject {
    const object = this.#cache.get(id);
    if (!object) throw new Error(`Object ${id} was read before it was loaded.`);
    return object;
  }
}
