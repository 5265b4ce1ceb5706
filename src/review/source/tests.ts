import { lineAt } from "../text.ts";
import type { PathFacts } from "../types.ts";
import { go } from "./dialects/go.ts";
import { java } from "./dialects/java.ts";
import { javascript } from "./dialects/javascript.ts";
import type { Block, Dialect, Skip, SourceFile } from "./dialects/outline.ts";
import { python } from "./dialects/python.ts";
import { rust } from "./dialects/rust.ts";
import { type Language, languageOf } from "./languages.ts";
import { codeOnly } from "./syntax.ts";
import { tally } from "./tally.ts";
import { isHiddenByMove } from "./test-files.ts";

const DIALECTS: Partial<Readonly<Record<Language, Dialect>>> = { javascript, python, go, rust, java };

/** Enough of a line to tell one skip from another. */
const WORDING_LENGTH = 80;

function outlineOf({ path, text }: SourceFile): Block[] {
  const language = languageOf(path);
  const dialect = DIALECTS[language];
  return dialect?.holdsTests(path) ? dialect.outline({ path, text, code: codeOnly(text, language) }) : [];
}

const isOutright = ({ when }: Skip) => when === "always";

const countTests = (blocks: readonly Block[]) => blocks.filter(({ isTest }) => isTest).length;
const countLinks = (blocks: readonly Block[]) => blocks.filter(({ linksTo }) => linksTo).length;
const countSkipped = (blocks: readonly Block[]) => blocks.filter(({ skips }) => skips.some(isOutright)).length;

export const declaresTests = (file: SourceFile) => countTests(outlineOf(file)) > 0;

/** How many tests with subtests became suites of the same title, as when a project changes its runner. */
function countRegrouped(before: readonly Block[], after: readonly Block[]): number {
  const titles = (blocks: readonly Block[], ofTests: boolean) =>
    blocks.filter(({ isGroup, isTest }) => isGroup && isTest === ofTests).map(({ name }) => name);
  const gained = (ofTests: boolean) => {
    const [old, now] = [tally(titles(before, ofTests)), tally(titles(after, ofTests))];
    return (title: string) => now(title) - old(title);
  };
  const [tests, suites] = [gained(true), gained(false)];
  const regrouped = [...new Set(titles(before, true))].map((title) => Math.min(-tests(title), suites(title)));
  return regrouped.reduce((sum, count) => sum + Math.max(0, count), 0);
}

/** A link counts as one test, but cannot make up for tests that left the file: those count where they arrive. */
function countGain(before: readonly Block[], after: readonly Block[]): number {
  const tests = countTests(after) - countTests(before) + countRegrouped(before, after);
  const links = countLinks(after) - countLinks(before);
  return tests + (tests < 0 ? Math.min(0, links) : links);
}

/** By name, how many blocks there are, how many of them run, and how many skips they have. */
function census(blocks: readonly Block[], counts: (skip: Skip) => boolean) {
  return {
    all: tally(blocks.map(({ name }) => name)),
    running: tally(blocks.filter(({ skips }) => !skips.some(counts)).map(({ name }) => name)),
    skips: tally(blocks.flatMap(({ name, skips }) => skips.filter(counts).map(() => name))),
  };
}

/** The skips of each old block that has more of them than it had. */
function silencingSkips(before: readonly Block[], after: readonly Block[], counts: (skip: Skip) => boolean): Skip[] {
  const old = census(before, counts);
  const now = census(after, counts);
  // Names repeat, so the extra skips may have come with a new block of the same name.
  const isNamesake = (name: string) => now.all(name) > old.all(name) && now.running(name) >= old.running(name);
  return after
    .filter(({ name }) => now.skips(name) > old.skips(name) && !isNamesake(name))
    .flatMap(({ skips }) => skips.filter(counts));
}

/** The skips of old tests that now run in fewer places than they did. */
function findSilencing(before: readonly Block[], after: readonly Block[]): Skip[] {
  return [...silencingSkips(before, after, isOutright), ...silencingSkips(before, after, () => true)];
}

/** A test may have older skips too, so this points at one that reads like none of them, if there is one. */
function lineToReport(skips: readonly Skip[], text: string, old: readonly Block[], oldText: string): number | null {
  const wording = (source: string, { offset }: Skip) => source.slice(offset, offset + WORDING_LENGTH).split("\n", 1)[0];
  const known = new Set(old.flatMap((block) => block.skips.map((skip) => wording(oldText, skip))));
  const skip = skips.find((candidate) => !known.has(wording(text, candidate))) ?? skips[0];
  return skip ? lineAt(text, skip.offset) : null;
}

/** What a file's new version does to its tests. A file that is missing on one side has empty text there. */
export function compareTests(
  before: SourceFile,
  after: SourceFile,
  deleted: ReadonlySet<string> = new Set(),
): Partial<PathFacts> {
  // A deleted file answers for its own tests, so the link to it may go.
  const blocksOf = (file: SourceFile) =>
    outlineOf(file).filter(({ linksTo }) => !linksTo?.some((path) => deleted.has(path)));
  const old = blocksOf(before);
  const now = isHiddenByMove(before.path, after.path) ? [] : blocksOf(after);

  const testsGained = countGain(old, now);
  // A new test may skip itself on some platforms, so only outright skips are counted.
  const skipsGained = countSkipped(now) - countSkipped(old);
  const narrowing = () => DIALECTS[languageOf(after.path)]?.findNarrowing?.(before, after) ?? [];
  const silencing = countTests(old) + countLinks(old) > 0 ? [...findSilencing(old, now), ...narrowing()] : [];
  const silencedLine = lineToReport(silencing, after.text, old, before.text);
  return {
    ...(testsGained !== 0 && { testsGained }),
    ...(skipsGained !== 0 && { skipsGained }),
    ...(silencedLine && { silencedLine }),
  };
}
