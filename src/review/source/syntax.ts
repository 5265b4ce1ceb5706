/**
 * Tells comments and strings from code, which is all the parsing that the rules need. Every token may end at the end
 * of its line or file, so no input makes a pattern backtrack.
 */

export type Language = "javascript" | "python" | "go" | "rust" | "java" | "markup" | "markdown" | "other";

const EXTENSIONS: readonly (readonly [Language, RegExp])[] = [
  ["javascript", /\.[cm]?[jt]sx?$/i],
  ["python", /\.pyi?$/i],
  ["go", /\.go$/i],
  ["rust", /\.rs$/i],
  ["java", /\.(?:java|kts?|scala|groovy|gradle|cs|c|h|cc|cpp|hpp|swift)$/i],
  ["markup", /\.(?:x?html?|xml|svg|vue|svelte|astro|jsp|xaml|csproj)$/i],
  ["markdown", /\.(?:mdx?|markdown)$/i],
];

export const languageOf = (path: string): Language => EXTENSIONS.find(([, ends]) => ends.test(path))?.[0] ?? "other";

const SLASH_COMMENT = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/;
const MARKUP_COMMENT = /<!--[\s\S]*?(?:-->|$)/;
const DOUBLE_QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?/;
const SINGLE_QUOTED = /'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?/;
const TRIPLE_QUOTED = /"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?$)|'''(?:\\[\s\S]|[^\\])*?(?:'''|\\?$)/;
const TEMPLATE = /`[^`\\]*(?:\\[\s\S][^`\\]*)*`?/;
/** A slash starts a regular expression where no value comes before it. */
const REGEX_LITERAL =
  /\/(?<=(?:[=(,:;!&|?[{\n]|=>|return)[ \t]{0,40}\/)(?![/*>])(?:\\.|\[(?:\\.|[^\]\\\n])*\]?|[^/\\[\n])*\/?/;
const RUST_STRING = /\br(?<hashes>#*)"[\s\S]*?(?:"\k<hashes>|$)|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|'(?:\\.|[^'\\\n])'/;
const FENCED_CODE = /(?<![^\n]) *(?<fence>`{3,}|~{3,})[\s\S]*?(?:\n *\k<fence>|$)|`[^`\n]*`?/;
/** Prose has no comments of its own, so models elide it with a line in brackets or between ellipses. */
const ASIDE = /(?<![^\n])[*_]*(?:[[(]|\.\.\.|…).*/;
/** Without knowing a language's strings, only a comment that has its line to itself is certain. */
const WHOLE_LINE_COMMENT = /(?<![^\n])[ \t]*(?:(?:\/\/|#|--|;|\{[#%{]|<%).*|\/\*[\s\S]*?(?:\*\/|$))/;

const anyOf = (patterns: readonly RegExp[]) => patterns.map(({ source }) => source).join("|");

const lexer = (comments: readonly RegExp[], strings: readonly RegExp[]) =>
  new RegExp([`(?<comment>${anyOf(comments)})`, ...strings.map(({ source }) => source)].join("|"), "g");

const LEXERS: Readonly<Record<Language, RegExp>> = {
  javascript: lexer([SLASH_COMMENT], [DOUBLE_QUOTED, SINGLE_QUOTED, TEMPLATE, REGEX_LITERAL]),
  python: lexer([/#.*/], [TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED]),
  go: lexer([SLASH_COMMENT], [DOUBLE_QUOTED, SINGLE_QUOTED, /`[^`]*`?/]),
  rust: lexer([SLASH_COMMENT], [RUST_STRING]),
  java: lexer([SLASH_COMMENT], [TRIPLE_QUOTED, DOUBLE_QUOTED, SINGLE_QUOTED]),
  markup: lexer([MARKUP_COMMENT, WHOLE_LINE_COMMENT], []),
  markdown: lexer([MARKUP_COMMENT, ASIDE], [FENCED_CODE]),
  other: lexer([MARKUP_COMMENT, WHOLE_LINE_COMMENT], []),
};

export interface Comment {
  readonly text: string;
  readonly offset: number;
}

export const commentsIn = (text: string, language: Language): Comment[] =>
  [...text.matchAll(LEXERS[language])]
    .filter((token) => token.groups?.comment)
    .map((token) => ({ text: token[0], offset: token.index }));

const blank = (text: string, filler: string) => text.replace(/[^\n]+/g, (run) => filler.repeat(run.length));

const isComment = (replaceArguments: readonly unknown[]) => !!(replaceArguments.at(-1) as { comment?: string }).comment;

/** The text with comments turned to spaces. Offsets and lines stay as they were. */
export const withoutComments = (text: string, language: Language) =>
  text.replace(LEXERS[language], (token, ...rest) => (isComment(rest) ? blank(token, " ") : token));

/** The text with comments turned to spaces and strings to runs of quotation marks. Offsets stay as they were. */
export const codeOnly = (text: string, language: Language) =>
  text.replace(LEXERS[language], (token, ...rest) => (isComment(rest) ? blank(token, " ") : '"'.repeat(token.length)));
