/** Reads shell text far enough to say which programs it starts, and which files they execute. */
import { MAX_PATH_LENGTH, nameOf } from "../paths.ts";
import { anyOf, pattern } from "../source/patterns.ts";

export interface Command {
  /** The program and its arguments, without quotation marks. */
  readonly words: readonly string[];
  /** Where it runs, from the repository's root. */
  readonly folder: string;
  /** The next command compares its output with what is expected. */
  readonly isExamined: boolean;
}

const WORD_PART = anyOf(/"[^"\n]*"/, /'[^'\n]*'/, /\$\([^()\n]*\)/, /[^\s;&|()]/);
const TOKEN = pattern("g")`\|\||[;&|()\n]|${WORD_PART}{1,1024}`;
const SEPARATOR = /^[;&|()\n]/;
const REDIRECTION = /\d?>&\d/g;

/** What may stand before the program: keywords, variables, and launchers with their options. */
const PREAMBLE = anyOf(
  /^(?:[!{]|if|then|else|do|exec|env|time|timeout|nice|xvfb-run)$/,
  /^(?:npx|cross-env|dotenv|c8|nyc|uv|poetry|pipenv|pdm|run)$/,
  /^(?:-|\w+=|\d+[smh]?$)/,
);
const PACKAGE_MANAGER = /^(?:p?npm|yarn|bundle)$/;

const SHELL = /^(?:(?:ba|da|k|z)?sh|source|\.)$/;
const INTERPRETER = /^(?:node|tsx|ts-node|bun|deno|python[\d.]*|coverage|ruby|perl)$/;
const COMPARER = /^(?:grep|diff|cmp)$/;

/** Joins each line that ends in a backslash to the next. */
export const joinContinued = (text: string) => text.replace(/\\\r?\n/g, " ");

/** The path that a word names when it is used in a folder. */
export function pathFrom(folder: string, word: string): string {
  const parts: string[] = [];
  for (const part of `${folder}/${word}`.slice(0, MAX_PATH_LENGTH).split("/")) {
    if (part === "..") parts.pop();
    else if (part !== "" && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

function withoutPreamble(words: readonly string[]): string[] {
  const start = words.findIndex(
    (word, at) => !PREAMBLE.test(word) && !(PACKAGE_MANAGER.test(word) && words[at + 1] === "exec"),
  );
  return start === -1 ? [] : words.slice(start);
}

const unquoted = (word: string) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2");

const WORD = pattern("g")`${anyOf(/"[^"]*"/, /'[^']*'/, /\S/)}{1,1024}`;

/** Splits as a shell would, but knows no operators. */
export const wordsIn = (text: string): string[] => (text.match(WORD) ?? []).map(unquoted);

/** The text that `sh -c` is given. */
function inlineScriptOf([program = "", ...args]: readonly string[]): string | undefined {
  const option = SHELL.test(nameOf(program)) ? args.findIndex((word) => /^-[a-z]{0,8}c$/.test(word)) : -1;
  return option === -1 ? undefined : args[option + 1];
}

/** Each line starts afresh in `home`, as package scripts and the lines of a recipe do. */
export function* commandsIn(text: string, home = ""): Generator<Command> {
  const tokens = `${joinContinued(text).replace(REDIRECTION, " ")}\n`.match(TOKEN) as string[];
  let folder = home;
  let start = 0;
  for (const [at, token] of tokens.entries()) {
    if (!SEPARATOR.test(token)) continue;
    const words = withoutPreamble(tokens.slice(start, at).map(unquoted));
    const script = inlineScriptOf(words);
    if (script) yield* commandsIn(script, folder);
    else if (words[0] === "cd") folder = pathFrom(folder, words[1] ?? "");
    else if (words[0]) yield { words, folder, isExamined: token === "|" && COMPARER.test(String(tokens[at + 1])) };
    if (token === "\n" || token === ")") folder = home;
    start = at + 1;
  }
}

/** The options after which the next word is their value, and those with which no script is run. */
const SHELL_OPTIONS = { valued: /^-[a-z]{0,8}o$/, idle: /^-n$/ };
const INTERPRETER_OPTIONS = {
  valued: /^(?:-[rWX]|--(?:require|import|loader|env-file))$/,
  idle: /^(?:-[cep]|--(?:check|eval|test))$/,
};

function scriptAmong(args: readonly string[], { valued, idle }: typeof SHELL_OPTIONS): string | undefined {
  for (const [at, word] of args.entries()) {
    const previous = args[at - 1] ?? "";
    if (idle.test(word)) break;
    if (previous === "-m") return `${word.replaceAll(".", "/")}.py`;
    const isSubcommand = word === "run" && at + 1 < args.length;
    if (!/^[-<]/.test(word) && !valued.test(previous) && !isSubcommand) return word;
  }
  return undefined;
}

/** The file that a command executes, if any, and whether it hands that file to a shell. */
export function executedBy({ words, folder }: Command): { path: string; byShell: boolean } | null {
  const [program, ...args] = words as [string, ...string[]];
  const byShell = SHELL.test(nameOf(program));
  if (!byShell && !INTERPRETER.test(nameOf(program))) {
    return program.includes("/") ? { path: pathFrom(folder, program), byShell } : null;
  }
  const script = scriptAmong(args, byShell ? SHELL_OPTIONS : INTERPRETER_OPTIONS);
  return script ? { path: pathFrom(folder, script), byShell } : null;
}
