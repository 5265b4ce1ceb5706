import { countOf, lineAt } from "../text.ts";
import { findSecrets, SECRET_MASK } from "./secrets.ts";
import { type Comment, commentsIn, languageOf, withoutComments } from "./syntax.ts";

/** Real explanations run longer than this. */
const MAX_WORDS = 14;

const THING =
  "(?:code|file|class(?:es)?|functions?|methods?|modules?|implementations?|logic|contents?|components?|imports?|exports?" +
  "|tests?|cases|fields|properties|props|routes|handlers|helpers|lines|body|markup|html|page|template|styles|sections?" +
  "|document(?:ation)?|readme|config(?:uration)?|settings|dependencies|definitions|items|entries|stuff|struct|impl)";
const OLD =
  "(?:(?:the )?rest of(?: the| your| this)?|remainder of(?: the)?|existing|remaining|previous|original|other)";
const KEPT =
  "(?:(?:(?:remains?|stays?|is|are|left|kept) )?(?:unchanged|unmodified|untouched|omitted|elided|the same|same" +
  "|as before|as is|as above)|(?:go(?:es)? |continues? )?(?:here|below|above)|continues?|follows?)";
const OLD_THING = `(?:keep )?(?:all )?(?:the |your )?${OLD}(?: \\S+){0,3} ${THING}`;

/** A comment that is nothing but a claim that something is still there. */
const ELISION = new RegExp(
  `^(?:${OLD_THING}(?: ${KEPT})*|(?:the )?rest(?: of(?: \\S+){1,4})?(?: ${KEPT})+|everything else(?: ${KEPT})+` +
    `|${OLD}(?: \\S+){1,3}(?: ${KEPT})+|(?:keep )?(?:existing|unchanged|same) ${THING})$` +
    "|\\b(?:omitted|truncated|removed|elided|skipped|snipped) for (?:brevity|space|clarity|length)\\b",
);
/** Beside an ellipsis, one telling word is enough. */
const TELLING_WORD = /\b(?:rest|existing|remaining|previous|original|unchanged|omitted|same|other|truncated|snip)\b/;
/** These also have honest uses, so they count only where the code around them got shorter. */
const STUB = new RegExp(
  `^(?:|etc|and so on|snip|truncated|no changes?(?: \\S+){0,3}|same as (?:before|above|(?:the )?original)` +
    `|(?:\\S+ ){0,3}${KEPT}(?<! (?:here|below|above|follows?|continues?))|(?:your |more )?(?:\\S+ )?${THING} (?:go(?:es)? )?here` +
    `|(?:todo|fixme) (?:(?:re ?)?implement|restore|fill in|add back)(?: \\S+)*)$`,
);
const ELLIPSIS = /^[^\p{L}\d]*(?:\.\.\.|…)|(?:\.\.\.|…)[^\p{L}\d]{0,8}$/u;

function classify({ text }: Comment): "elision" | "stub" | null {
  if (text.length > MAX_WORDS * 20) return null;
  const words = text.toLowerCase().match(/[\p{L}\d_]+/gu) ?? [];
  if (words.length > MAX_WORDS) return null;
  const phrase = words.join(" ");
  const hasEllipsis = ELLIPSIS.test(text);
  if (ELISION.test(phrase) || (hasEllipsis && TELLING_WORD.test(phrase))) return "elision";
  // Rules of dashes and empty comments have no words either.
  if (phrase === "") return hasEllipsis ? "stub" : null;
  return STUB.test(phrase) || /^[^\p{L}\d]*(?:\.\.\.|…)/u.test(text) ? "stub" : null;
}

/** The line of a newly added comment that stands where code was dropped, or null. */
export function findPlaceholder(path: string, before: string, after: string): number | null {
  // Prompts mask credentials, and a model that copies the mask back would overwrite the real value.
  if (countOf(after, SECRET_MASK) > countOf(before, SECRET_MASK) && findSecrets(before).length > 0) {
    return lineAt(after, after.indexOf(SECRET_MASK));
  }
  const language = languageOf(path);
  const suspects = commentsIn(after, language).filter(classify);
  if (suspects.length === 0) return null;

  const oldComments = tally(commentsIn(before, language).map(({ text }) => text.trim()));
  const newComments = tally(suspects.map(({ text }) => text.trim()));
  const codeLines = (text: string) => Array.from(withoutComments(text, language).split("\n"), (line) => line.trim());
  const gaps = findGaps(codeLines(before), codeLines(after));
  let [line, offset, gapIndex] = [0, 0, 0];
  for (const comment of suspects) {
    line += countOf(after.slice(offset, comment.offset), "\n");
    offset = comment.offset;
    while ((gaps[gapIndex]?.lastLine ?? line) < line) gapIndex += 1;
    const gap = gaps[gapIndex];
    const text = comment.text.trim();
    if (!gap || gap.firstLine > line || oldComments(text) >= newComments(text)) continue;
    if (gap.isShorter || classify(comment) === "elision") return line + 1;
  }
  return null;
}

function tally(items: readonly string[]): (item: string) => number {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return (item) => counts.get(item) ?? 0;
}

/** A stretch of the new text, counted from 0, in which old lines went missing. */
interface Gap {
  readonly firstLine: number;
  readonly lastLine: number;
  readonly isShorter: boolean;
}

/** Lines that occur once in each version pin the two together, which finds the gaps without the cost of a diff. */
function findGaps(before: readonly string[], after: readonly string[]): Gap[] {
  const [inBefore, inAfter] = [tally(before), tally(after)];
  const isPin = (line: string) => line !== "" && inBefore(line) === 1 && inAfter(line) === 1;
  const oldIndex = new Map(before.map((line, index) => [line, index]));
  const gaps: Gap[] = [];
  let [oldPin, newPin] = [-1, -1];
  for (let index = 0; index <= after.length; index++) {
    const line = after[index];
    if (line !== undefined && !isPin(line)) continue;
    // What followed the last pin in the old text, up to the next pin there.
    let oldEnd = oldPin + 1;
    while (oldEnd < before.length && !isPin(before[oldEnd] as string)) oldEnd += 1;
    const was = before.slice(oldPin + 1, oldEnd).filter(Boolean);
    if (was.some((old) => inAfter(old) < inBefore(old))) {
      const isShorter = after.slice(newPin + 1, index).filter(Boolean).length < was.length;
      gaps.push({ firstLine: newPin, lastLine: index, isShorter });
    }
    [oldPin, newPin] = [oldIndex.get(line ?? "") ?? -1, index];
  }
  return gaps;
}
