/** The places where a placeholder can be written: comments, docstrings, and lines that hold only an ellipsis. */
import type { Language } from "./languages.ts";
import { codeOnly, commentsIn, type Token, tokensIn } from "./syntax.ts";

/** Python is not among them: there an ellipsis is a body like any other. */
const ELLIPSIS_IS_NO_CODE: readonly Language[] = ["javascript", "go", "rust", "java"];

const BARE_ELLIPSIS = /(?<![^\n])[ \t]*(?:\.\.\.|…)(?=[ \t]*\r?(?:\n|$))/g;
const AFTER_JSX_TAG = /[^=]>\s*$/;
const BEFORE_JSX_TAG = /^\s*</;

const STARTS_LINE = /(?:^|\n)[ \t]*r?$/;
const EXPECTS_VALUE = /[=([{,+%\\]\s*r?$/;

/** How far around an offset its context is read. */
const REACH = 120;
const textBefore = (text: string, offset: number) => text.slice(Math.max(0, offset - REACH), offset);

function bareEllipsesIn(source: string, language: Language): Token[] {
  const code = codeOnly(source, language);
  const isJsxText = ({ text, offset }: Token) =>
    AFTER_JSX_TAG.test(textBefore(code, offset)) ||
    BEFORE_JSX_TAG.test(code.slice(offset + text.length, offset + text.length + REACH));
  return Array.from(
    code.matchAll(BARE_ELLIPSIS),
    ({ 0: text, index }): Token => ({ kind: "comment", text, offset: index }),
  ).filter((token) => !isJsxText(token));
}

function isDocstring(source: string, { text, offset }: Token): boolean {
  const lead = textBefore(source, offset);
  return /^(?:"""|''')/.test(text) && STARTS_LINE.test(lead) && !EXPECTS_VALUE.test(lead);
}

/** In order of position. */
export function asidesIn(source: string, language: Language): Token[] {
  if (language === "python") {
    return [...tokensIn(source, language)].filter((token) => token.kind === "comment" || isDocstring(source, token));
  }
  const ellipses = ELLIPSIS_IS_NO_CODE.includes(language) ? bareEllipsesIn(source, language) : [];
  return [...commentsIn(source, language), ...ellipses].sort((a, b) => a.offset - b.offset);
}
