import type { Blobs, TreeEntry } from "./types.ts";

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const lenientUtf8 = new TextDecoder();
const utf8 = new TextEncoder();

/** Null unless the bytes are UTF-8. A byte order mark is kept, so that encoding gives the same bytes back. */
export function decodeText(bytes: Uint8Array): string | null {
  try {
    return strictUtf8.decode(bytes);
  } catch {
    return null;
  }
}

/** Lenient, so that a stray byte cannot hide the rest of a file from the rules. */
export const textOf = (entry: TreeEntry | null, blobs: Blobs) => entry && lenientUtf8.decode(blobs.get(entry.id));

export const encodeText = (text: string): Uint8Array => utf8.encode(text);

export function countOf(text: string, part: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf(part); at !== -1 && at < end; at = text.indexOf(part, at + 1)) count += 1;
  return count;
}

/** Counted from 1. */
export const lineAt = (text: string, offset: number) => countOf(text, "\n", offset) + 1;

export const countLines = (text: string) => (text === "" ? 0 : lineAt(text, text.length - 1));

export const countBlankLines = (text: string) => text.match(/(?<![^\n])[ \t\r]*\n/g)?.length ?? 0;
