/** What the words of a comment say about elided code. Patterns run on its lower-case words, joined by spaces. */
import { anyOf, pattern } from "./patterns.ts";

export interface Wording {
  /** A `claim` says that code is left out. A `hint` may mean that, but has honest uses too. */
  readonly strength: "claim" | "hint";
  readonly hasEllipsis: boolean;
  /** It says that something stays as it was. */
  readonly saysKept: boolean;
  /** It may be about the values that a function lets through. */
  readonly mayDescribeValues: boolean;
}

/** Real explanations run longer than this. */
const MAX_WORDS = 24;
const MAX_LENGTH = 300;

const SOURCE = anyOf("code", "implementations?", "logic", "markup", "html", "jsx", "css");
const PART_OF_SOURCE = anyOf(
  SOURCE,
  "files?|modules?|scripts?|packages?|class(?:es)?|structs?|impls?|interfaces?|types|components?|constructors?",
  "functions?|methods?|helpers|handlers|routes|endpoints|hooks|getters|setters|body|definitions|declarations",
  "imports?|exports?|constants|tests?|test cases|assertions",
  "page|template|styles|form|sections?|document(?:ation)?|readme",
);
/** Comments also say of a program's own data that it is kept. */
const DATA = anyOf(
  "contents?|lines|cases|rules|steps|stuff|items|entries|elements|links|rows",
  "fields|properties|props|attributes|variables|state|config(?:uration)?|settings|options|dependencies",
);
const THING = anyOf(PART_OF_SOURCE, DATA);

const FEW_WORDS = /(?:\S+ ){0,3}/;
const MANY_WORDS = /(?:\S+ ){0,10}/;
const LEAD_IN = /(?:(?:and|note|todo) )?(?:(?:keep|leave|insert|include|copy|paste) )?(?:all )?(?:of )?(?:the |your )?/;
const REST_OF = /(?:rest|remainder) of/;
const OLD = anyOf(REST_OF, "existing|remaining|previous|original|other|unchanged");

const STAYS = /(?:(?:should|will) )?(?:remains?|stays?|is|are|left|kept)/;
const SAME = anyOf(
  "unchanged|unmodified|identical|untouched|intact|omitted|elided|not shown",
  "(?:exactly )?(?:the )?same|as (?:before|is|above|it was|they (?:are|were))",
);
const AS_WHAT = /(?:as|from|to) (?:in )?(?:the |your )?(?:before|above|original|previous)(?: \S+)?/;
const HERE = /(?:go(?:es)? |continues? |remains? )?(?:here|below|above)|continues?|follows?|remains?/;
/** As in "remains exactly the same as before". */
const IS_KEPT = pattern()`(?:${STAYS} )?${SAME}(?: ${anyOf(AS_WHAT, HERE, SAME)})?`;
const IS_THERE = anyOf(IS_KEPT, HERE);

const CLAIM = anyOf(
  pattern()`^${LEAD_IN}${OLD} ${FEW_WORDS}${SOURCE}$`, // existing code
  pattern()`^${LEAD_IN}${REST_OF} ${FEW_WORDS}${PART_OF_SOURCE}$`, // rest of the class
  pattern()`^${LEAD_IN}${OLD} ${FEW_WORDS}${PART_OF_SOURCE} ${MANY_WORDS}${IS_KEPT}$`, // other methods (a, b) unchanged
  pattern()`^${LEAD_IN}${OLD} ${FEW_WORDS}${PART_OF_SOURCE} ${HERE}$`, // previous tests go here
  pattern()`^${LEAD_IN}(?:rest|everything (?:else|below|above)) ${IS_THERE}$`, // the rest is the same
  /^keep existing code\b/,
  /\bfor brevity\b|\b(?:omitted|truncated|elided|snipped) (?:for|to save) (?:space|clarity|length)\b/,
);

const HINT = anyOf(
  pattern()`^${LEAD_IN}${anyOf(OLD, "more|additional|same")} ${FEW_WORDS}${THING}(?: ${IS_THERE})?$`, // other fields
  pattern()`^${LEAD_IN}${REST_OF} ${FEW_WORDS}\S+$`, // rest of UserService
  pattern()`^${FEW_WORDS}${IS_KEPT}$`, // constructor unchanged
  pattern()`^${FEW_WORDS}${THING} (?:go(?:es)? )?here$`, // your code here
  pattern()`^no (?:other |further )?changes?(?: \S+){0,4}$`,
  /^(?:etc|and so on|snip|truncated)$/,
  /^(?:todo|fixme) (?:(?:re ?)?implement|restore|fill in|add back)\b/,
);

const SAYS_KEPT = /\b(?:unchanged|unmodified|identical|same|as before)\b/;
const KEPT_VALUES = pattern()`^(?:${LEAD_IN}(?:any )?other ${FEW_WORDS}|${FEW_WORDS}are )${IS_KEPT}$`;
const NAMES_CODE = pattern()`\b${anyOf(PART_OF_SOURCE, "cases|branches|checks|validations?|steps|rules|lines")}\b`;

const OPENS_WITH_ELLIPSIS = /^[^\p{L}\d]*(?:\.\.\.|…)/u;
const ENDS_WITH_ELLIPSIS = /(?:\.\.\.|…)[^\p{L}\d]*$/u;
/** "...and then flush" carries on from an earlier comment. */
const CARRIES_ON = /^(?:and|then|but|or|so|unless|if|which|except|otherwise|while|because)\b/;

export const wordsOf = (comment: string): string[] => comment.toLowerCase().match(/[\p{L}\d_]{1,80}/gu) ?? [];

/** Null for a comment that does not read like a placeholder. */
export function readWording(comment: string): Wording | null {
  if (comment.length > MAX_LENGTH) return null;
  const words = wordsOf(comment);
  if (words.length > MAX_WORDS) return null;

  const phrase = words.join(" ");
  const opensWithEllipsis = OPENS_WITH_ELLIPSIS.test(comment);
  const hasEllipsis = opensWithEllipsis || ENDS_WITH_ELLIPSIS.test(comment);
  const mayDescribeValues = !hasEllipsis && KEPT_VALUES.test(phrase) && !NAMES_CODE.test(phrase);
  const traits = { hasEllipsis, saysKept: SAYS_KEPT.test(phrase), mayDescribeValues };
  if (CLAIM.test(phrase)) return { strength: "claim", ...traits };
  if (HINT.test(phrase) || (opensWithEllipsis && !CARRIES_ON.test(phrase))) return { strength: "hint", ...traits };
  return null;
}
