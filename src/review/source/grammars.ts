/**
 * How each language writes comments and strings. A pattern finds only where one opens, and a loop finds its end:
 * a pattern for the whole token would overflow the matcher's stack on a long one.
 */
import type { Language } from "./languages.ts";
import { matchFrom, pattern } from "./patterns.ts";

/** The offset just past a token whose opening ends at `from`. An unclosed token ends with its line or its file. */
type FindEnd = (text: string, from: number, opening: string) => number;

export interface Form {
  readonly kind: "comment" | "string";
  readonly opening: RegExp;
  readonly findEnd: FindEnd;
}

const comment = (opening: RegExp, findEnd: FindEnd): Form => ({ kind: "comment", opening, findEnd });
const string = (opening: RegExp, findEnd: FindEnd): Form => ({ kind: "string", opening, findEnd });

function past(closing: string, text: string, from: number): number {
  const at = text.indexOf(closing, from);
  return at === -1 ? text.length : at + closing.length;
}

const until = (closing: string) => (text: string, from: number) => past(closing, text, from);

function untilUnescaped(closing: RegExp) {
  const stops = pattern("g")`\\(?:\r\n|[^])|${closing}`;
  return (text: string, from: number) => {
    let stop = matchFrom(stops, text, from);
    while (stop?.[0].startsWith("\\")) stop = stops.exec(text);
    return stop ? stops.lastIndex : text.length;
  };
}

const LINE_BREAK = /[\r\n]/g;
const endOfLine: FindEnd = (text, from) => matchFrom(LINE_BREAK, text, from)?.index ?? text.length;
const endOfOpening: FindEnd = (_text, from) => from;

const IN_TEMPLATE = /\\[\s\S]|`|\$\{/g;
const IN_SUBSTITUTION = /[`{}]|"[^"\n]{0,80}"|'[^'\n]{0,80}'|\/`\//g;

/** A template holds code, which may hold templates. */
const endOfTemplate: FindEnd = (text, from) => {
  const awaited = ["`"];
  let at = from;
  while (awaited.length > 0) {
    const stop = matchFrom(awaited.at(-1) === "`" ? IN_TEMPLATE : IN_SUBSTITUTION, text, at);
    if (!stop) return text.length;
    const [mark] = stop;
    if (mark === awaited.at(-1)) awaited.pop();
    else if (mark === "`") awaited.push("`");
    else if (mark.endsWith("{")) awaited.push("}");
    at = stop.index + mark.length;
  }
  return at;
};

const IN_REGEX = /\\.|[[\]/\n]/g;

const endOfRegex: FindEnd = (text, from) => {
  let isInClass = false;
  for (let stop = matchFrom(IN_REGEX, text, from); stop; stop = IN_REGEX.exec(text)) {
    const [mark] = stop;
    if (mark === "\n") return stop.index;
    if (mark === "/" && !isInClass) return stop.index + 1;
    if (mark === "[" || mark === "]") isInClass = mark === "[";
  }
  return text.length;
};

const LINE_START = /(?<![^\n])[ \t]*/;

const LINE_COMMENT = comment(/\/\//, endOfLine);
const BLOCK_COMMENT = comment(/\/\*/, until("*/"));
const HASH_COMMENT = comment(/#/, endOfLine);
const MARKUP_COMMENT = comment(/<!--/, until("-->"));
const DOUBLE_QUOTED = string(/"/, untilUnescaped(/"|(?=\n)/));
const SINGLE_QUOTED = string(/'/, untilUnescaped(/'|(?=\n)/));
const TRIPLE_QUOTED = [string(/"""/, untilUnescaped(/"""/)), string(/'''/, untilUnescaped(/'''/))];

/** A slash divides where a value comes before it. */
const BEFORE_REGEX = /[=(,:;!&|?[{\n]|=>|return/;

const JAVASCRIPT = [
  LINE_COMMENT,
  BLOCK_COMMENT,
  DOUBLE_QUOTED,
  // After a letter it is an apostrophe in JSX text.
  { ...SINGLE_QUOTED, opening: /(?<!\w)'/ },
  string(/`/, endOfTemplate),
  string(pattern()`/(?!>)(?<=${BEFORE_REGEX}[ \t]{0,40}/)`, endOfRegex),
];

const RUST = [
  LINE_COMMENT,
  BLOCK_COMMENT,
  string(/\b[bc]?r#{0,255}"/, (text, from, opening) => past(`"${opening.replace(/[^#]/g, "")}`, text, from)),
  string(/"/, untilUnescaped(/"/)),
  // A lone quotation mark starts a lifetime.
  string(/'(?:\\.|[^'\\\n])'/, endOfOpening),
];

const MARKDOWN = [
  MARKUP_COMMENT,
  string(pattern()`${LINE_START}${/```|~~~/}${/[`~]*/}`, (text, from, fence) => past(`\n${fence}`, text, from)),
  string(/`[^`\n]*`?/, endOfOpening),
  // Prose has no comments of its own, so models elide it with a line in brackets or after an ellipsis.
  comment(/(?<![^\n])[*_]{0,3}(?:[[(]|\.\.\.|…)/, endOfLine),
];

/** Two dashes need their space, or they would take in a command's options. */
const ANY_LINE_MARK = /\/\/|#|-- (?!-)|;|\{[#%{]|<%/;

/** Where strings cannot be told from text, a comment must start its line or stand between spaces. */
const UNKNOWN = [
  MARKUP_COMMENT,
  comment(pattern()`${LINE_START}${ANY_LINE_MARK}`, endOfLine),
  comment(/(?<![^\s{])\/\*(?=[ .*]|\w+ )/, until("*/")),
];

const TOML_LITERAL_END = /'{3,5}/g;

/** Single quotation marks know no escapes. */
const TOML = [
  HASH_COMMENT,
  string(/"""/, untilUnescaped(/"{3,5}/)),
  string(/'{3}/, (text, from) => (matchFrom(TOML_LITERAL_END, text, from) ? TOML_LITERAL_END.lastIndex : text.length)),
  DOUBLE_QUOTED,
  string(/'[^'\n]*'?/, endOfOpening),
];

const RST_EXAMPLE = /\.\. (?:code|code-block|sourcecode|doctest|testcode)::|(?!\.\. ).*::(?=[ \t\r]*\n)/;
const INDENT = /\n[ \t]*(?=\S)/g;

const endOfIndented: FindEnd = (text, from, opening) => {
  const depth = opening.search(/\S/);
  let line = matchFrom(INDENT, text, from);
  while (line && line[0].length - "\n".length > depth) line = INDENT.exec(text);
  return line?.index ?? text.length;
};

/** Of two forms that open at one offset, the earlier wins. */
export const GRAMMARS: Readonly<Record<Language, readonly Form[]>> = {
  javascript: JAVASCRIPT,
  python: [HASH_COMMENT, ...TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED],
  go: [LINE_COMMENT, BLOCK_COMMENT, DOUBLE_QUOTED, SINGLE_QUOTED, string(/`/, until("`"))],
  rust: RUST,
  java: [LINE_COMMENT, BLOCK_COMMENT, ...TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED],
  markup: UNKNOWN,
  markdown: MARKDOWN,
  rst: [...UNKNOWN, string(pattern()`${LINE_START}(?=\S)${RST_EXAMPLE}`, endOfIndented)],
  toml: TOML,
  other: UNKNOWN,
};
