import { quote } from "../text/quote.ts";
import { toLf, usualEnding, withEndingsOf } from "./endings.ts";
import { maskSecrets } from "./source/secrets.ts";
import { lineAt } from "./text.ts";
import type { Edit } from "./types.ts";

const BOM = "\uFEFF";

const withoutBom = (text: string) => (text.startsWith(BOM) ? text.slice(1) : text);
const bomOf = (text: string) => (text.startsWith(BOM) ? BOM : "");

/** New content for a whole file, in the old file's line endings and with its byte order mark. */
export const inStyleOf = (original: string, content: string) =>
  bomOf(original) + withEndingsOf(withoutBom(original), withoutBom(content));

interface Located {
  readonly start: number;
  readonly end: number;
  readonly replace: string;
}

type Failure = { readonly error: string };

function locate(text: string, edit: Edit): Located | Failure {
  const search = toLf(withoutBom(edit.search));
  const replace = edit.search.startsWith(BOM) ? withoutBom(edit.replace) : edit.replace;
  if (search === "") return { error: 'has an edit with an empty search. Search for nearby text, or use "content".' };
  const start = text.indexOf(search);
  if (start === -1) {
    return { error: `does not contain ${quote(maskSecrets(search))}. Copy the text exactly from the current file.` };
  }
  const again = text.indexOf(search, start + 1);
  if (again === -1) return { start, end: start + search.length, replace };
  const where = `lines ${lineAt(text, start)} and ${lineAt(text, again)}`;
  return {
    error: `contains ${quote(maskSecrets(search))} more than once, at ${where}. Search for a longer passage, or send the whole "content".`,
  };
}

/** Maps rising offsets in the text without carriage returns back to offsets in `text`. */
function offsetMapper(text: string): (offset: number) => number {
  let dropped = 0;
  let next = text.indexOf("\r\n");
  return (offset) => {
    while (next !== -1 && next - dropped < offset) {
      dropped += 1;
      next = text.indexOf("\r\n", next + 2);
    }
    return offset + dropped;
  };
}

/** Every edit is located in the original, whatever its line endings, and nothing outside the edits changes. */
export function applyEdits(original: string, edits: readonly Edit[]): { readonly text: string } | Failure {
  const body = withoutBom(original);
  const searchable = toLf(body);
  const located: Located[] = [];
  for (const edit of edits) {
    const found = locate(searchable, edit);
    if ("error" in found) return found;
    located.push(found);
  }

  const usual = usualEnding(body);
  const toBodyOffset = offsetMapper(body);
  let text = bomOf(original);
  let copied = 0;
  let searched = 0;
  for (const { start, end, replace } of located.sort((a, b) => a.start - b.start)) {
    if (start < searched) return { error: `has edits that overlap at line ${lineAt(searchable, start)}. Merge them.` };
    const [from, to] = [toBodyOffset(start), toBodyOffset(end)];
    text += body.slice(copied, from) + withEndingsOf(body.slice(from, to), replace, usual);
    copied = to;
    searched = end;
  }
  return { text: text + body.slice(copied) };
}
