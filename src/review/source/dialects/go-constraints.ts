/** Go's build constraints, which decide where the tests of a file run at all. */
import { pattern } from "../patterns.ts";
import { codeOnly } from "../syntax.ts";
import type { Skip, SourceFile } from "./outline.ts";

interface Constraint {
  /** As `//go:build` writes it. */
  readonly expression: string;
  readonly offset: number;
}

/** One bit for each combination of tags, set where something holds. */
type Builds = bigint;

/** Each tag doubles the combinations. Past either limit, any change to the constraints counts. */
const MAX_TAGS = 16;
const MAX_LENGTH = 2000;

const UNIX = /aix|android|darwin|dragonfly|freebsd|hurd|illumos|ios|linux|netbsd|openbsd|solaris/;
const SYSTEM = pattern()`${UNIX}|js|plan9|wasip1|windows|zos`;
const PROCESSOR = /386|amd64|arm(?:64)?|loong64|mips(?:64)?(?:le)?|ppc64(?:le)?|riscv64|s390x|wasm/;
const NAME_SUFFIX = pattern()`(?:_(${SYSTEM}))?(?:_(${PROCESSOR}))?_test\.go$`;

const IS_UNIX = pattern()`^${UNIX}$`;
/** Android also counts as Linux, illumos as Solaris and iOS as Darwin. */
const IS_SOLE_SYSTEM = pattern()`^(?!android|illumos|ios)${SYSTEM}$`;
const RELEASE = /^go1\.(\d+)$/;
const NEVER_SET = /^(?:ignore|never|false)$/;

const LINE = /^[ \t]*\/\/[ \t]*(go:|\+)build[ \t](.*)/gm;
const TAG = /[\w.]+/g;
const TOKEN = pattern("g")`${TAG}|&&|\|\||[!()]`;

const fromOldForm = (options: string) => options.replace(/\s+/g, "||").replaceAll(",", "&&");

function constraintsOf({ path, text }: SourceFile): Constraint[] {
  const preamble = text.slice(0, codeOnly(text, "go").search(/\S|$/));
  const written = Array.from(preamble.matchAll(LINE), ({ 1: form, 2: rest = "", index }) => ({
    expression: form === "+" ? fromOldForm(rest.trim()) : rest,
    offset: index,
  }));
  const inName = NAME_SUFFIX.exec(path)?.slice(1).filter(Boolean) ?? [];
  return [...written, ...inName.map((expression) => ({ expression, offset: 0 }))];
}

/** For each tag, the combinations in which it is set. */
function combine(tags: readonly string[]): Map<string, Builds> {
  const all = (1n << (1n << BigInt(tags.length))) - 1n;
  // This quotient has alternating runs of ones and zeros, which are twice as long for each further tag.
  return new Map(tags.map((tag, at) => [tag, all / ((1n << (1n << BigInt(at))) + 1n)]));
}

const implies = (tag: string, other: string) =>
  (other === "unix" && IS_UNIX.test(tag)) || Number(RELEASE.exec(tag)?.[1]) > Number(RELEASE.exec(other)?.[1]);

const excludes = (tag: string, other: string) =>
  IS_SOLE_SYSTEM.test(tag) && tag !== other && (IS_SOLE_SYSTEM.test(other) || (other === "unix" && !IS_UNIX.test(tag)));

/** No build is for two systems at once, or for a release of Go but not for the earlier ones. */
function impossibleAmong(tags: ReadonlyMap<string, Builds>): Builds {
  let impossible = 0n;
  for (const [tag, set] of tags) {
    if (NEVER_SET.test(tag)) impossible |= set;
    for (const [other, otherSet] of tags) {
      if (implies(tag, other)) impossible |= set & ~otherSet;
      if (excludes(tag, other)) impossible |= set & otherSet;
    }
  }
  return impossible;
}

function evaluate(expression: string, tags: ReadonlyMap<string, Builds>): Builds {
  const tokens = [...expression.matchAll(TOKEN)].map(([token]) => token).reverse();
  const takes = (token: string) => tokens.at(-1) === token && tokens.pop();
  function operand(): Builds {
    if (takes("!")) return ~operand();
    if (!takes("(")) return tags.get(tokens.pop() ?? "") ?? 0n;
    const inner = either();
    takes(")");
    return inner;
  }
  function both(): Builds {
    const first = operand();
    return takes("&&") ? first & both() : first;
  }
  function either(): Builds {
    const first = both();
    return takes("||") ? first | either() : first;
  }
  return either();
}

/** The constraints that keep a file out of some build that used to have it. */
export function findNarrowing(before: SourceFile, after: SourceFile): Skip[] {
  const [old, now] = [constraintsOf(before), constraintsOf(after)];
  const known = new Set(old.map(({ expression }) => expression));
  const added = now.filter(({ expression }) => !known.has(expression));
  const skips = (constraints: Constraint[]) => constraints.map(({ offset }): Skip => ({ when: "sometimes", offset }));

  const wording = [...old, ...added].map(({ expression }) => expression).join(" ");
  const names = [...new Set(wording.match(TAG))];
  if (names.length > MAX_TAGS || wording.length > MAX_LENGTH) return skips(added);

  const tags = combine(names);
  const built = old.reduce((builds, { expression }) => builds & evaluate(expression, tags), ~impossibleAmong(tags));
  return skips(added.filter(({ expression }) => (built & ~evaluate(expression, tags)) !== 0n));
}
