/** Tells comments and strings from code, which is nearly all the parsing that the rules need. */
import { type Form, GRAMMARS } from "./grammars.ts";
import type { Language } from "./languages.ts";
import { firstOf } from "./patterns.ts";

export interface Token {
  readonly kind: Form["kind"];
  readonly text: string;
  readonly offset: number;
}

export function* tokensIn(text: string, language: Language): Generator<Token> {
  const findOpening = firstOf(GRAMMARS[language], ({ opening }) => opening);
  let opening = findOpening(text, 0);
  while (opening) {
    const { choice: form, offset } = opening;
    const end = form.findEnd(text, offset + opening.text.length, opening.text);
    yield { kind: form.kind, text: text.slice(offset, end), offset };
    opening = findOpening(text, end);
  }
}

export const commentsIn = (text: string, language: Language): Token[] =>
  [...tokensIn(text, language)].filter(({ kind }) => kind === "comment");

/** Turns comments to spaces and passes strings through `replaceString`. */
function blankOut(text: string, language: Language, replaceString: (string: string) => string): string {
  let result = "";
  for (const { kind, text: token, offset } of tokensIn(text, language)) {
    result += text.slice(result.length, offset);
    result += kind === "string" ? replaceString(token) : token.replace(/[^\n]+/g, ({ length }) => " ".repeat(length));
  }
  return result + text.slice(result.length);
}

/** The text with comments turned to spaces. Offsets and lines stay as they were. */
export const withoutComments = (text: string, language: Language) => blankOut(text, language, (string) => string);

/** The text with comments turned to spaces and strings to runs of quotation marks. Offsets stay as they were. */
export const codeOnly = (text: string, language: Language) =>
  blankOut(text, language, ({ length }) => '"'.repeat(length));

/** For the offset of an opening bracket in `codeOnly` text, gives that of its partner, or else the text's length. */
export function pairBrackets(code: string): (open: number) => number {
  const partners = new Uint32Array(code.length);
  const unclosed: number[] = [];
  for (const { 0: bracket, index } of code.matchAll(/[()[\]{}]/g)) {
    if ("([{".includes(bracket)) unclosed.push(index);
    else if (unclosed.length > 0) partners[unclosed.pop() as number] = index;
  }
  return (open) => partners[open] || code.length;
}
