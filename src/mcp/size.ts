import { abridge } from "../text/markdown.ts";

/** Gemini CLI cuts a result off at 40,000 characters of JSON, and Claude Code refuses one that is not much longer. */
const MAX_LENGTH = 30_000;
const SHORTEST_TEXT = 200;
const CHARACTERS_AN_ITEM = 10;

export const asJson = (value: unknown) => JSON.stringify(value, null, 1);

/** As much of a text as fits from an offset on. A page does not end within a character. */
export function pageOf(text: string, offset: number) {
  let page = text.slice(offset, offset + MAX_LENGTH);
  while (asJson(page).length > MAX_LENGTH) page = page.slice(0, page.length * 0.9);
  const end = offset + page.length + Number(!page.isWellFormed());
  return { page: text.slice(offset, end), next_offset: end < text.length ? end : null };
}

/** The value itself if it fits. Otherwise its longest texts lose their middles, and its longest lists their starts. */
export function shrunk<Value>(value: Value): Value {
  let fitted = value;
  for (let length = MAX_LENGTH / 2; asJson(fitted).length > MAX_LENGTH && length >= SHORTEST_TEXT; length >>= 1) {
    const cut = (_key: string, part: unknown) =>
      typeof part === "string"
        ? abridge(part, length)
        : Array.isArray(part)
          ? part.slice(-length / CHARACTERS_AN_ITEM)
          : part;
    fitted = JSON.parse(JSON.stringify(value, cut));
  }
  return fitted;
}
