/** pytest and unittest. */
import { anyOf, matchFrom, pattern } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import { isTestFile } from "../test-files.ts";
import { itemsIn, skipsAmong } from "./annotations.ts";
import { addSkipStatements, type Block, type Dialect, type Source, wholeFile } from "./outline.ts";

/** `if False:` hides what is under it, as a function does. */
const KEYWORD = /def|class|if(?= (?:False|0):)/;
const DEFINITION = pattern()`^(?<indent>[ \t]*)(?:async )?(?<keyword>${KEYWORD}) +(?<name>\w+)(?=(?<bases>\((?!object\)|\)))?)`;
const UNINDENTED_LINE = /^\w/gm;

const SYNTAX = { annotation: /^[ \t]*@[\w.]+\(?/, heading: DEFINITION };

const SKIP = /skip\b|skip[Ii]f\(\s*True\b|skipUnless\(\s*False\b/;
const MAY_SKIP = /skip\w+|xfail\b|expectedFailure\b/;
const DECORATORS = {
  always: pattern()`@(?:\w+\.){0,3}${SKIP}`,
  // The second kind marks one of a test's parameters.
  sometimes: anyOf(pattern()`@(?:\w+\.){0,3}${MAY_SKIP}`, /\bmark\.(?:skip|xfail)/),
};

/** The marks of a module or class, alone or in a list. */
const PYTESTMARK = /\bpytestmark ?=[^=]{0,200}?\bmark\./;
const STATEMENTS = {
  always: pattern("g")`${PYTESTMARK}${SKIP}|\b__test__ ?= ?False`,
  sometimes: pattern("g")`${PYTESTMARK}${MAY_SKIP}|\bimportorskip\(`,
  guarded: /\b(?:pytest\.(?:skip|xfail)\(|self\.skipTest\(|raise (?:\w+\.)?SkipTest\b)/g,
};

interface Scope {
  readonly indent: number;
  /** Whether a runner looks for tests directly inside it. */
  readonly isSearched: boolean;
  readonly block: { name: string; isTest: boolean; start: number; end: number };
  readonly parent: Scope | undefined;
}

/** A definition replaces an earlier one of its name in the same scope, along with any tests inside that. */
function dropShadowed(definitions: readonly Scope[]): void {
  const keyOf = ({ parent, indent, block }: Scope) => `${parent?.block.start} ${indent} ${block.name}`;
  const latest = new Map(definitions.map((definition) => [keyOf(definition), definition]));
  const shadowed = new Set<Scope | undefined>();
  for (const definition of definitions) {
    if (latest.get(keyOf(definition)) === definition && !shadowed.has(definition.parent)) continue;
    shadowed.add(definition);
    definition.block.isTest = false;
  }
}

/** pytest goes by a class's name and unittest by its bases. A mixin's tests run in the classes that inherit them. */
const isTestClass = (name: string, hasBases: boolean, inherited: ReadonlySet<string>) =>
  hasBases || /^Test|(?:Mixin|Base)$/.test(name) || inherited.has(name);

function baseClassesIn(code: string): Set<string> {
  const lists = [...code.matchAll(/\bclass \w+\(([^()]*)\)/g)];
  return new Set(lists.flatMap(([, bases = ""]) => bases.split(",").map((base) => base.trim())));
}

function outline({ code }: Source): Block[] {
  const inherited = baseClassesIn(code);
  const blocks = [wholeFile()];
  const scopes: Scope[] = [];
  const definitions: Scope[] = [];
  let unindented = 0;
  for (const { heading, annotations } of itemsIn(code, pairBrackets(code), SYNTAX)) {
    const { indent, keyword, name, bases } = heading.groups as Record<"indent" | "keyword" | "name" | "bases", string>;
    const start = heading.index;
    // A definition ends at the next one that is no deeper, or else where the module's own statements resume.
    if (unindented <= start) unindented = matchFrom(UNINDENTED_LINE, code, start + 1)?.index ?? Infinity;
    while ((scopes.at(-1)?.indent ?? -1) >= indent.length) {
      const { block } = scopes.pop() as Scope;
      block.end = Math.min(block.end, start - 1);
    }
    const isFound = scopes.at(-1)?.isSearched ?? true;
    const isTest = isFound && keyword === "def" && name.startsWith("test");
    const block = { name, isTest, start, end: unindented - 1, skips: skipsAmong(annotations, DECORATORS) };
    const isSearched = isFound && keyword === "class" && isTestClass(name, Boolean(bases), inherited);
    const scope = { indent: indent.length, isSearched, block, parent: scopes.at(-1) };
    scopes.push(scope);
    definitions.push(scope);
    blocks.push(block);
  }
  dropShadowed(definitions);
  return addSkipStatements(blocks, code, STATEMENTS);
}

export const python: Dialect = { holdsTests: isTestFile, outline };
