/** Jest, Vitest, Mocha, Jasmine, node:test, AVA, tap, tape, Playwright, QUnit, Bun and Deno. */
import { anyOf, matchFrom, pattern } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import { isTestFile } from "../test-files.ts";
import { type Argument, type Call, CallReader } from "./calls.ts";
import {
  addSkipStatements,
  type Block,
  blockFinder,
  type Dialect,
  type Skip,
  type Source,
  wholeFile,
} from "./outline.ts";

const TEST = /it|test|specify|(?:s?t|tap|Deno|QUnit)\.test/;
const SUITE = /describe|context|suite/;
/** Jasmine's `x` skips and its `f` focuses. */
const CALLEE = pattern("g")`(?<![\w$.]|function )(?<prefix>[xf]?)(?:${TEST}|(?<suite>${SUITE}))(?![\w$])`;

const CURRIED = ["each", "for", "prop", "skipIf", "todoIf", "runIf", "if"];
const SKIPPING = ["skip", "fixme", "todo", "ignore"];
const FAILING = ["fails", "failing", "fail"];
/** Any other member, such as `test.beforeEach`, declares no test. */
const MODIFIERS = new Set(
  [CURRIED, SKIPPING, FAILING, "only", "describe", "concurrent", "sequential", "serial", "parallel", "cb"].flat(),
);

const CONTEXT_SKIP = /(?<![\w$.])(?!test\.todo)(?:t|this|ctx|context|test)\.(?:skip|todo|fixme)\(/;
const ONLY_A_REASON = /\s*(?:true\b[^)]{0,200}|"+\s*)?\)/;
const STATEMENTS = {
  guarded: pattern("g")`${anyOf(CONTEXT_SKIP, /(?<![\w$.])pending\((?=")/)}(?=${ONLY_A_REASON})`,
  // With a title first, it is a declaration.
  sometimes: pattern("g")`${CONTEXT_SKIP}(?!\s*")`,
};

/** Outside a test, this is a note of one to write. */
const TITLE_ALONE = /test\.\w+\(\s*"+\s*\)/y;

const GUARD = /(?<![\w$.])(?:if\s*\(|(?:false|0)\s*&&)/g;
const NEVER = /if\s*\(\s*(?:false|0|null|undefined|!true|!1)\s*(?:\)|&&)|false|0/y;
const SPACE = /\s*/y;

const isString = (argument?: Argument) => argument?.code.startsWith('"') === true;
const isFunction = ({ code }: Argument) => /^(?:async|function)\b|=>/.test(code);

/** A title alone is a note of a test to write, and a condition with a reason is a skip inside a test. */
function isDeclaration({ members, args }: Call, prefix: string): boolean {
  const [first, second] = args;
  if (!first || ![...members.keys()].every((member) => MODIFIERS.has(member))) return false;
  // `fit` is also what one does to a model.
  if (prefix === "f") return isString(first) || members.size > 0;
  return second ? !isString(second) : isFunction(first) && !members.has("skip");
}

/** Modifiers, prefixes and options all say the same things. Gives each with the code of its value. */
function settingsOf({ members, args }: Call, prefix: string, reader: CallReader): Map<string, string> {
  const settings = new Map(Array.from(members, ([name, argument = "true"]) => [name, argument]));
  if (prefix) settings.set(prefix === "x" ? "skip" : "only", "true");
  const options = args.slice(0, 2).find(({ code }) => code.startsWith("{"));
  for (const { code } of options ? reader.partsAt(options.offset) : []) {
    const [, name, value = "unknown"] = /^(\w+)(?:\s*:\s*(.+))?/s.exec(code) ?? [];
    if (name) settings.set(name, value);
  }
  return settings;
}

function whenSkipped(name: string, value: string): Skip["when"] | null {
  const isTrue = /^(?:true|"+)$/.test(value);
  const isFalse = value === "false";
  if (FAILING.includes(name)) return "sometimes";
  if (name === "runIf" || name === "if") return isTrue ? null : isFalse ? "always" : "sometimes";
  if (SKIPPING.includes(name.replace(/If$/, ""))) return isFalse ? null : isTrue ? "always" : "sometimes";
  return null;
}

function outline(source: Source): Block[] {
  const reader = new CallReader(source, new Set(CURRIED));
  const file = wholeFile();
  const blocks = [file];
  for (const { 0: callee, index: start, groups } of source.code.matchAll(CALLEE)) {
    const { prefix, suite } = groups as Record<"prefix" | "suite", string>;
    const call = reader.callAt(start + callee.length);
    if (!call || !isDeclaration(call, prefix)) continue;

    const settings = settingsOf(call, prefix, reader);
    // Focusing on one test skips all the others.
    if (settings.get("only") === "true") file.skips.push({ when: "always", offset: start });
    const skips = [...settings].flatMap((setting) => whenSkipped(...setting) ?? []);
    blocks.push({
      name: titleOf(call, source),
      isTest: !suite && !call.members.has("describe"),
      start,
      end: call.end,
      skips: skips.map((when) => ({ when, offset: start })),
    });
  }
  addGuards(blocks, source.code);
  nest(blocks);
  const isNote = ({ offset }: Skip) => matchFrom(TITLE_ALONE, source.code, offset) !== null;
  return addSkipStatements(blocks, source.code, STATEMENTS).map((block) =>
    block.isTest ? block : { ...block, skips: block.skips.filter((skip) => !isNote(skip)) },
  );
}

/** A test that is declared under a condition is skipped where that fails. */
function addGuards(blocks: readonly Block[], code: string): void {
  const closerOf = pairBrackets(code);
  const guards = Array.from(code.matchAll(GUARD), ({ 0: opening, index: start }): Block => {
    const opened = start + opening.length;
    const afterCondition = opening.endsWith("(") ? closerOf(opened - 1) + 1 : opened;
    const body = afterCondition + (matchFrom(SPACE, code, afterCondition)?.[0].length ?? 0);
    const skip: Skip = { when: matchFrom(NEVER, code, start) ? "always" : "sometimes", offset: start };
    return { name: "", isTest: false, start, end: code[body] === "{" ? closerOf(body) : body, skips: [skip] };
  });
  const guardAt = blockFinder([wholeFile(), ...guards]);
  for (const block of blocks.slice(1)) block.skips.push(...guardAt(block.start).skips);
}

/** A formatter may change the quotation marks around a title. */
function titleOf({ args }: Call, { text }: Source): string {
  const { offset, code } = args[0] as Argument;
  return text.slice(offset, offset + code.length).replace(/["'`\\]/g, "");
}

/** Marks the groups and hands their skips down, since a new suite can wrap old tests. Only it is skipped outright. */
function nest(blocks: readonly Block[]): void {
  const parentAt = blockFinder(blocks);
  for (const block of blocks.slice(1)) {
    const parent = parentAt(block.start);
    if (parent === blocks[0]) continue;
    parent.isGroup = true;
    const [skip] = parent.skips;
    if (skip) block.skips.push({ when: "sometimes", offset: skip.offset });
  }
}

export const javascript: Dialect = { holdsTests: isTestFile, outline };
