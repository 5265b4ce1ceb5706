import { countOf } from "../text.ts";
import { asidesIn } from "./asides.ts";
import { findGaps } from "./gaps.ts";
import { type Language, languageOf } from "./languages.ts";
import { anyOf } from "./patterns.ts";
import { findNewMask, findSecrets } from "./secrets.ts";
import { withoutComments } from "./syntax.ts";
import { tally } from "./tally.ts";
import { readWording, type Wording, wordsOf } from "./wording.ts";

/** Of three signs: an ellipsis, code that got shorter, and no new code that the comment could be describing. */
const SIGNS_NEEDED = { claim: 1, hint: 2 } as const;

/** Comment lines that follow this many words are part of an explanation. */
const PARAGRAPH_WORDS = 8;

const DOCUMENTATION = /^(?:\/\/[/!]|"""|''')/;
const COMMENT_IN_EXAMPLE = /^\/\/[/!]\s*(?:\/[/*]|#)/;

/** A statement that hands a value back as it came. */
const PASSES_VALUE_ON = /^(?:(?:return|yield) [\w.]+;?|\w+)$/;

/** Code that only lets a hollowed-out body compile. */
const FILLER = anyOf(
  /^\W*$/,
  /^(?:pass|return(?: (?:null|nil|None|undefined|true|false|0|\W+))?);?$/,
  /[Nn]ot ?[Ii]mplemented|unimplemented!|UnsupportedOperation|todo!|TODO/,
  /[{[(] +[}\])][,;]?$|: +(?:pass|\.\.\.)$/,
);

interface Suspect extends Wording {
  readonly text: string;
  /** Counted from 0. */
  readonly line: number;
}

/** The line of a newly added comment that stands where code was dropped, or null. */
export const findPlaceholder = (path: string, before: string, after: string): number | null =>
  findCopiedMask(before, after) ?? findElision(languageOf(path), before, after);

/** Prompts mask credentials, and a model that copies the mask back would overwrite the real value. */
function findCopiedMask(before: string, after: string): number | null {
  const line = findNewMask(before, after);
  return line !== null && findSecrets(before).length > 0 ? line : null;
}

function findElision(language: Language, before: string, after: string): number | null {
  const suspects = newSuspects(language, before, after);
  if (suspects.length === 0) return null;

  const oldLines = codeLines(before, language);
  const newLines = codeLines(after, language);
  const gaps = findGaps(oldLines, newLines);
  const known = new Set(oldLines);
  const isNewCode = newLines.map((code) => !known.has(code) && !FILLER.test(code));

  const placeholder = suspects.find(({ line, strength, hasEllipsis, mayDescribeValues }) => {
    const gap = gaps[line];
    if (!gap) return false;
    const described = newLines[line] === "" ? line + 1 : line;
    const code = newLines[described] ?? "";
    if (mayDescribeValues && PASSES_VALUE_ON.test(code) && !FILLER.test(code)) return false;
    const signs = [hasEllipsis, gap.isShorter, !isNewCode[described]];
    return signs.filter(Boolean).length >= SIGNS_NEEDED[strength];
  });
  return placeholder ? placeholder.line + 1 : null;
}

const codeLines = (text: string, language: Language) =>
  withoutComments(text, language)
    .split("\n")
    .map((line) => line.trim());

function newSuspects(language: Language, before: string, after: string): Suspect[] {
  const suspects = suspectsIn(after, language);
  if (suspects.length === 0) return [];
  const inBefore = tally(asidesIn(before, language).map(({ text }) => text.trim()));
  const inAfter = tally(suspects.map(({ text }) => text));
  return suspects.filter(({ text }) => inAfter(text) > inBefore(text));
}

/** Documentation names parts of the code and elides its examples as a matter of course, so only a plain claim counts. */
function readDocumentation(text: string): Wording | null {
  const wording = COMMENT_IN_EXAMPLE.test(text) ? null : readWording(text);
  return wording?.strength === "claim" && (wording.hasEllipsis || wording.saysKept) ? wording : null;
}

function suspectsIn(source: string, language: Language): Suspect[] {
  const suspects: Suspect[] = [];
  let line = 0;
  let read = 0;
  let wordsAbove = 0;
  for (const { text, offset } of asidesIn(source, language)) {
    const between = source.slice(read, offset);
    line += countOf(between, "\n");
    if (!/^\r?\n[ \t]*$/.test(between)) wordsAbove = 0;

    const wording = DOCUMENTATION.test(text) ? readDocumentation(text) : readWording(text);
    const isBlatant = wording?.strength === "claim" && wording.hasEllipsis;
    if (wording && (isBlatant || wordsAbove < PARAGRAPH_WORDS)) suspects.push({ ...wording, text: text.trim(), line });

    line += countOf(text, "\n");
    read = offset + text.length;
    wordsAbove += wordsOf(text).length;
  }
  return suspects;
}
