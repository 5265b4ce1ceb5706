/** The standard `testing` package, and suites whose tests are methods. */
import { matchFrom, pattern } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import { hasTestName } from "../test-files.ts";
import { findNarrowing } from "./go-constraints.ts";
import { addSkipStatements, type Block, type Dialect, type Source, skipsAt, wholeFile } from "./outline.ts";

const FUNCTION = /^func (?:\([^()]*\) )?(?<name>\w+)/;
const TEST_BODY = /\bfunc\(t \*testing\.T\b[^(){}]*\) \{/;
const SUBTEST = pattern()`\bt\.Run\((?<title>"+)(?:, ${TEST_BODY})?`;
const DECLARATION = pattern("gm")`${FUNCTION}|${SUBTEST}|${TEST_BODY}`;
const TEST_NAME = /^(?:Test(?!Main$)|Fuzz|Example)(?![a-z])/;

/** Subtests are named after their function, so its name is repeated for each. */
const MAX_OWNER_LENGTH = 200;

const STATEMENTS = { guarded: /\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(/g };

const NEVER_BUILT = /^\/\/ ?(?:go:build|\+build) (?:ignore|never|false)\b/gm;

/** A `TestMain` runs its package's tests by using its parameter. */
function idleTestMains(code: string) {
  const main = /^func TestMain\((\w{1,40}) /m.exec(code);
  const isIdle = main && !matchFrom(new RegExp(`\\b${main[1]}(?:\\.Run\\b|[,)])`, "g"), code, main.index);
  return isIdle ? [{ when: "always", offset: main.index } as const] : [];
}

function outline({ text, code }: Source): Block[] {
  const closerOf = pairBrackets(code);
  const preamble = text.slice(0, code.search(/\S|$/));
  // A file has one constraint, which gofmt writes in both the old form and the new.
  const file = wholeFile([...skipsAt(preamble, NEVER_BUILT, "always").slice(0, 1), ...idleTestMains(code)]);
  const blocks = [file];
  let owner = "";
  for (const { 0: heading, index: start, groups } of code.matchAll(DECLARATION)) {
    const { name, title } = groups as Record<"name" | "title", string>;
    if (name) {
      owner = name.slice(0, MAX_OWNER_LENGTH);
      blocks.push({ name, isTest: TEST_NAME.test(name), start, end: Infinity, skips: [] });
    } else if (title) {
      const open = start + heading.indexOf("(");
      const label = text.slice(open, open + title.length);
      blocks.push({ name: `${owner}${label}`, isTest: true, start, end: closerOf(open), skips: [] });
    } else {
      // A body without a title is a case in a table, and its skips leave the other cases alone.
      blocks.push({ name: `${owner}/`, isTest: false, start, end: closerOf(start + heading.length - 1), skips: [] });
    }
  }
  return addSkipStatements(blocks, code, STATEMENTS);
}

export const go: Dialect = { holdsTests: hasTestName, outline, findNarrowing };
