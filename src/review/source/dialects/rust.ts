/** The built-in harness, and the crates that supply a test attribute of their own. */
import { anyOf, matchFrom, pattern } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import { itemsIn, skipsAmong } from "./annotations.ts";
import { type Block, type Dialect, type Source, skipsAt, wholeFile } from "./outline.ts";

const SYNTAX = { annotation: /#\[/, heading: /\b(?<keyword>fn|mod) +(?<name>\w+)/ };

const TEST_ATTRIBUTE = /^#\[(?:\w+::){0,3}(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/;

const NEVER_COMPILED = /cfg\((?:all\(test, ?)?(?:any\(\)|false|FALSE)\)/;
const SOMETIMES_COMPILED = /cfg\((?!test\))/;
const ATTRIBUTES = {
  always: pattern()`^#\[${anyOf(/ignore\b/, NEVER_COMPILED)}`,
  sometimes: pattern()`^#\[${anyOf(/cfg_attr\([^\]]*\bignore\b/, /should_panic\b/, SOMETIMES_COMPILED)}`,
};
const FILE_NEVER_COMPILED = pattern("g")`#!\[${NEVER_COMPILED}`;
const FILE_SOMETIMES_COMPILED = pattern("g")`#!\[${SOMETIMES_COMPILED}`;

/** Unlike `test_utils`, a module of such a name holds tests. */
const TEST_MODULE = /(?:^|_)tests?$|^tests_|^test_(?!util|helper|support|data|fixture|common)/;
const TEST_ONLY = /^#\[cfg\((?:all\()?test\b/;
const NO_BODY = /\s*;/y;

/** These files have their modules beside them. Any other has them in a folder of its own name. */
const MODULE_ROOT = /(?<=^|\/)(?:lib|main|mod)\.rs$|(?<=(?:^|\/)tests\/)[^/]*$/;

function pathsOfModule(name: string, parent: string): string[] {
  const folder = parent.replace(MODULE_ROOT, "").replace(/\.rs$/, "/");
  return [`${folder}${name}.rs`, `${folder}${name}/mod.rs`];
}

function outline({ path, code }: Source): Block[] {
  const blocks = [
    wholeFile([
      ...skipsAt(code, FILE_NEVER_COMPILED, "always"),
      ...skipsAt(code, FILE_SOMETIMES_COMPILED, "sometimes"),
    ]),
  ];
  for (const { heading, annotations } of itemsIn(code, pairBrackets(code), SYNTAX)) {
    const { keyword, name } = heading.groups as Record<"keyword" | "name", string>;
    const isTest = annotations.some((attribute) => TEST_ATTRIBUTE.test(attribute.code));
    // Tests share their files with the program, whose own conditional compilation skips nothing.
    if (!isTest && !(keyword === "mod" && name.includes("test"))) continue;
    const skips = skipsAmong(annotations, ATTRIBUTES);
    const isForTests = name === "tests" || annotations.some((attribute) => TEST_ONLY.test(attribute.code));
    const isLink =
      isForTests && TEST_MODULE.test(name) && matchFrom(NO_BODY, code, heading.index + heading[0].length) !== null;
    const link = isLink && { linksTo: pathsOfModule(name, path) };
    // Modules go unnamed like the file, so that a condition may move from one to the other.
    blocks.push({ name: isTest ? name : "", isTest, ...link, start: heading.index, end: Infinity, skips });
  }
  return blocks;
}

export const rust: Dialect = { holdsTests: () => true, outline };
