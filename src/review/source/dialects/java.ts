/** JUnit and TestNG, in Java and Kotlin. */
import { anyOf, pattern } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import { isTestFile } from "../test-files.ts";
import { type Item, itemsIn, skipsAmong } from "./annotations.ts";
import { addSkipStatements, type Block, type Dialect, type Source, wholeFile } from "./outline.ts";

const AT = /^@(?:\w+\.){0,6}/;
const KEYWORD = /class|void|fun/;
/** The type that a test factory returns. */
const GENERIC_TYPE = /\w{1,40}<[^;(){}=]{1,80}>/;

const SYNTAX = {
  annotation: /@[\w.]+\(?/,
  // Kotlin names tests in backticks.
  heading: pattern()`(?<![\w.])(?<lead>(?:private |public )?${anyOf(KEYWORD, GENERIC_TYPE)}) (?<name>\w+|${/`[^`\n]+`/})`,
};

const TEST_ANNOTATION = pattern()`${AT}(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b`;
const ANNOTATIONS = {
  always: pattern()`${AT}(?:Disabled\b|Ignore\b|Test\([^()]*\benabled ?= ?false)`,
  sometimes: pattern()`${AT}(?:Disabled|Enabled)(?:On|If|For|In)`,
};
const STATEMENTS = {
  guarded: /\bassumeTrue\(false\b|\bassumeFalse\(true\b|\bAssumptions\.abort\(|\bnew SkipException\(/g,
  sometimes: /\bassume(?:True|False|That|NotNull)\(/g,
};

function isTest({ heading, annotations }: Item, isByName: boolean): boolean {
  const { lead, name } = heading.groups as Record<"lead" | "name", string>;
  // JUnit passes over a private method without a word.
  if (lead.startsWith("private") || lead.endsWith("class")) return false;
  const isJUnit3 = isByName && lead === "public void" && name.startsWith("test");
  return isJUnit3 || annotations.some(({ code }) => TEST_ANNOTATION.test(code));
}

function outline({ code }: Source): Block[] {
  // Only JUnit 3 finds tests by their names, and it alone lives outside these packages.
  const isByName = !/\borg\.(?:junit|testng)\./.test(code);
  const blocks = Array.from(itemsIn(code, pairBrackets(code), SYNTAX), (item) => ({
    name: (item.heading.groups as Record<"name", string>).name,
    isTest: isTest(item, isByName),
    start: item.heading.index,
    end: Infinity,
    skips: skipsAmong(item.annotations, ANNOTATIONS),
  }));
  return addSkipStatements([wholeFile(), ...blocks], code, STATEMENTS);
}

export const java: Dialect = { holdsTests: isTestFile, outline };
