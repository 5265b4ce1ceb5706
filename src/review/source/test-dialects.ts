import type { Language } from "./syntax.ts";
import { isTestFile } from "./test-files.ts";

export interface SkipMarker {
  readonly pattern: RegExp;
  /** Whether the marker applies to the declaration that follows it, the one that it is inside, or the whole file. */
  readonly reach: "next" | "enclosing" | "file";
  /** `guarded` is conditional where a condition comes between the declaration and the marker. */
  readonly when: "always" | "conditional" | "guarded";
}

/** How a language's test frameworks declare and skip tests. Patterns run on code without comments and strings. */
export interface Dialect {
  readonly holdsTests: (path: string) => boolean;
  /** Matches a test, with its name in the group `test`, or a group of tests, with its name in `suite`. */
  readonly declaration: RegExp;
  readonly skips: readonly SkipMarker[];
}

const marker = (reach: SkipMarker["reach"], when: SkipMarker["when"], pattern: RegExp) => ({ pattern, reach, when });

const NOT_A_MEMBER = String.raw`(?<![\w$.]|function\s)`;
const JS_TEST = String.raw`(?:[xf]?it|x?test|specify|(?:t|tap|Deno|QUnit)\.test)`;
const JS_SUITE = String.raw`(?:[xf]?describe|x?context|suite|test\.describe)`;
/** Modifiers, with the arguments of those that take any, as in `.concurrent.each([[1, f(2)]])`. */
const JS_MODIFIERS = String.raw`(?:\s*\.\s*(?:only|skip|todo|fixme|concurrent|sequential|serial|parallel|fails|failing|cb|(?:each|for|skipIf|runIf|if|prop)(?:<[^()]{0,400}>)?(?:"+|\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)))|\["{6}\])*`;
const JS_NAME = String.raw`"+|[\w$.]+(?=\s*[,+(])`;
const javascript = (source: string) => new RegExp(NOT_A_MEMBER + source, "dg");
const jsModified = (by: string) => javascript(String.raw`(?:${JS_TEST}|${JS_SUITE})(?:\.\w+){0,3}?\s*${by}`);

export const DIALECTS: Partial<Readonly<Record<Language, Dialect>>> = {
  javascript: {
    holdsTests: isTestFile,
    declaration: javascript(
      String.raw`(?:${JS_SUITE}${JS_MODIFIERS}\s*\(\s*(?<suite>${JS_NAME})|${JS_TEST}${JS_MODIFIERS}\s*\(\s*(?<test>${JS_NAME}))`,
    ),
    skips: [
      marker(
        "next",
        "always",
        jsModified(String.raw`(?:\.\s*(?:skip|fixme|fails|failing)\b|\["{6}\])(?=\s*(?:\.|\(\s*"))`),
      ),
      marker("next", "always", jsModified(String.raw`\.\s*todo(?=\s*\(\s*"+\s*,)`)),
      marker("next", "always", javascript(String.raw`x(?:it|test|describe|context)(?=\s*[(.])`)),
      marker("next", "conditional", jsModified(String.raw`\.\s*(?:skipIf|runIf|if|todo)\b(?!\s*\(\s*"+\s*,)`)),
      // Focusing on one test skips all the others.
      marker("file", "always", jsModified(String.raw`\.\s*only\b`)),
      marker("file", "always", javascript(String.raw`f(?:it|describe)(?=\s*\(\s*")`)),
      marker(
        "enclosing",
        "always",
        /"\s*,\s*\{(?:[^{}()]{0,200},)?\s*(?:skip|todo)\s*(?::\s*(?:true|"+)\s*)?[,}][^;]{0,200}?(?:=>|function)/dg,
      ),
      marker(
        "enclosing",
        "conditional",
        /"\s*,\s*\{(?:[^{}()]{0,200},)?\s*(?:skip|todo)\s*:(?!\s*(?:true|false|\d+|"+)\s*[,}])/dg,
      ),
      marker("enclosing", "guarded", javascript(String.raw`(?:t|this|ctx|context)\.(?:skip|todo)\s*\(`)),
      marker("enclosing", "conditional", javascript(String.raw`test\.(?:skip|fixme)\s*\((?!\s*")`)),
    ],
  },
  python: {
    holdsTests: isTestFile,
    declaration: /\b(?:def[ \t]+(?<test>test\w*)|class[ \t]+(?<suite>\w+))/dg,
    skips: [
      marker("next", "always", /@(?:\w+\.){0,3}(?:skip|expectedFailure)\b/dg),
      marker("next", "conditional", /@(?:\w+\.){0,3}(?:skipif|skipIf|skipUnless|xfail)\b/dg),
      marker("next", "conditional", /\bmarks\s*=\s*\[?\s*(?:pytest\.)?mark\.(?:skip|xfail)/dg),
      marker(
        "enclosing",
        "guarded",
        /\b(?:pytest\.(?:skip|xfail)\s*\(|self\.skipTest\s*\(|raise[ \t]+(?:\w+\.)?SkipTest)/dg,
      ),
      marker("enclosing", "conditional", /\bpytest\.importorskip\b/dg),
      marker("enclosing", "always", /\b__test__\s*=\s*False/dg),
      marker("file", "always", /\bpytestmark\s*=\s*\[?\s*(?:pytest\.)?mark\.skip\b/dg),
      marker("file", "conditional", /\bpytestmark\s*=\s*\[?\s*(?:pytest\.)?mark\.(?:skipif|xfail)\b/dg),
    ],
  },
  go: {
    holdsTests: (path) => path.endsWith("_test.go"),
    declaration:
      /(?:\bfunc[ \t]+(?:\([^()]*\)[ \t]*)?|\bt\.Run\(\s*)(?:(?<test>(?:Test(?!Main\b)|Fuzz|Example)(?![a-z])\w*|"+)|(?<suite>\w+))/dg,
    skips: [marker("enclosing", "guarded", /\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(/dg)],
  },
  rust: {
    holdsTests: () => true,
    declaration:
      /#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b[^{};]{0,2000}?\bfn\s+(?<test>\w+)|\bmod\s+(?<suite>\w+)/dg,
    skips: [
      marker("next", "always", /#\[(?:ignore\b|cfg\((?:any\(\)|false)\))/dg),
      marker("next", "conditional", /#\[cfg_attr\([^\]]{0,400}\bignore\b/dg),
    ],
  },
  java: {
    holdsTests: () => true,
    declaration:
      /@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b[^;]{0,2000}?\b(?:void|fun|\w+<[^;()]{0,200}>)\s+(?<test>\w+)\s*\(|\bpublic\s+void\s+(?<junit3>test\w+)\s*\(\)|(?<!\.)\bclass\s+(?<suite>\w+)/dg,
    skips: [
      marker("next", "always", /@(?:\w+\.)*(?:Disabled|Ignore)\b|@Test\s*\([^()]{0,200}\benabled\s*=\s*false/dg),
      marker("next", "conditional", /@(?:Disabled|Enabled)(?:On|If|For|In)\w*/dg),
      marker("enclosing", "conditional", /\bassume(?:True|False|That)\s*\(/dg),
    ],
  },
};
