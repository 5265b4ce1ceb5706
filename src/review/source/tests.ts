import { lineAt } from "../text.ts";
import type { PathFacts } from "../types.ts";
import { codeOnly, languageOf } from "./syntax.ts";
import { DIALECTS, type SkipMarker } from "./test-dialects.ts";
import { hasTestName } from "./test-files.ts";

interface SourceFile {
  readonly path: string;
  readonly text: string;
}

interface Declaration {
  readonly name: string;
  readonly isTest: boolean;
  /** Where the name stands. */
  readonly offset: number;
}

interface Skip {
  /** The name of the test or suite that is skipped. */
  readonly owner: string;
  readonly isConditional: boolean;
  readonly offset: number;
}

const WHOLE_FILE = "";

/** The one way of skipping that is written as a comment. */
const GO_BUILD_CONSTRAINT = /^\/\/ ?(?:go:build|\+build) .*/m;

function readSuite({ path, text }: SourceFile): { declarations: Declaration[]; skips: Skip[] } {
  const language = languageOf(path);
  const dialect = DIALECTS[language];
  if (!dialect?.holdsTests(path)) return { declarations: [], skips: [] };

  const code = codeOnly(text, language);
  const declarations = Array.from(code.matchAll(dialect.declaration), ({ indices }) => {
    const { test, junit3, suite } = (indices as RegExpIndicesArray).groups as Record<
      string,
      [number, number] | undefined
    >;
    const [offset, end] = (test ?? junit3 ?? suite) as [number, number];
    // A formatter may change the quotation marks around a name.
    return { name: text.slice(offset, end).replace(/["'`\\]/g, ""), isTest: !suite, offset };
  });
  const skips = dialect.skips.flatMap((marker) => findSkips(code, marker, declarations));
  const constraint = language === "go" ? GO_BUILD_CONSTRAINT.exec(text) : null;
  if (constraint) skips.push({ owner: WHOLE_FILE, isConditional: true, offset: constraint.index });
  return { declarations, skips };
}

function findSkips(code: string, { pattern, reach, when }: SkipMarker, declarations: readonly Declaration[]): Skip[] {
  let next = 0;
  return Array.from(code.matchAll(pattern), ({ index: offset }) => {
    while ((declarations[next]?.offset ?? Infinity) <= offset) next += 1;
    const owner = reach === "file" ? undefined : declarations[reach === "next" ? next : next - 1];
    const lead = () => code.slice(Math.max(owner?.offset ?? 0, offset - 400), offset);
    const isConditional = when === "conditional" || (when === "guarded" && /\b(?:if|case|except|catch)\b/.test(lead()));
    return { owner: owner?.name ?? WHOLE_FILE, isConditional, offset };
  });
}

const countTests = (declarations: readonly Declaration[]) => declarations.filter(({ isTest }) => isTest).length;

/** What a file's new version does to its tests. A file that is missing on one side has empty text there. */
export function compareTests(before: SourceFile, after: SourceFile): Partial<PathFacts> {
  const old = readSuite(before);
  // A runner that found the file by its name no longer will.
  const isHidden = hasTestName(before.path) && !hasTestName(after.path);
  const now = readSuite(isHidden ? { ...after, text: "" } : after);
  const testsGained = countTests(now.declarations) - countTests(old.declarations);

  const oldNames = new Set(old.declarations.map(({ name }) => name));
  if (countTests(old.declarations) > 0) oldNames.add(WHOLE_FILE);
  const unmatched = new Map<string, number>();
  for (const { owner } of old.skips) unmatched.set(owner, (unmatched.get(owner) ?? 0) + 1);
  const fresh = now.skips.filter(({ owner }) => {
    const left = unmatched.get(owner) ?? 0;
    unmatched.set(owner, left - 1);
    return left <= 0;
  });

  const silenced = fresh.find(({ owner }) => oldNames.has(owner));
  // A new test may skip itself on some platforms, and a skipped test may be renamed or moved.
  const newNames = new Set(now.declarations.map(({ name }) => name));
  const gone = old.skips.filter(
    ({ owner, isConditional }) => !isConditional && !newNames.has(owner) && (unmatched.get(owner) as number) > 0,
  );
  const skipsGained = fresh.filter(({ isConditional }) => !isConditional).length - gone.length;
  return {
    ...(testsGained !== 0 && { testsGained }),
    ...(skipsGained !== 0 && { skipsGained }),
    ...(silenced && { silencedLine: lineAt(after.text, silenced.offset) }),
  };
}
