/** What every dialect reports about a file, and the steps that they share. */

export interface SourceFile {
  readonly path: string;
  readonly text: string;
}

export interface Source extends SourceFile {
  /** The same text without its comments and strings. */
  readonly code: string;
}

export interface Skip {
  /** `sometimes` also covers a test that is expected to fail. */
  readonly when: "always" | "sometimes";
  readonly offset: number;
}

/** A test, or something that can skip tests: a suite, a helper or the whole file. */
export interface Block {
  readonly name: string;
  readonly isTest: boolean;
  /** It brings in the tests of a file at one of these paths, which do not run without it. */
  readonly linksTo?: readonly string[];
  /** Tests or suites are declared inside it. */
  isGroup?: boolean;
  readonly start: number;
  readonly end: number;
  readonly skips: Skip[];
}

/** How a language's frameworks declare and skip tests. */
export interface Dialect {
  readonly holdsTests: (path: string) => boolean;
  /** The file itself, and then its blocks in the order that they start. */
  readonly outline: (source: Source) => Block[];
  /** Skips that only show when two versions of a file are compared. */
  readonly findNarrowing?: (before: SourceFile, after: SourceFile) => Skip[];
}

/** Global patterns for the ways to skip. `guarded` ones apply always, unless a condition comes first in their block. */
type Markers = Readonly<Partial<Record<Skip["when"] | "guarded", RegExp>>>;

export const wholeFile = (skips: Skip[] = []): Block => ({ name: "", isTest: false, start: 0, end: Infinity, skips });

export const skipsAt = (text: string, marker: RegExp, when: Skip["when"]): Skip[] =>
  Array.from(text.matchAll(marker), ({ index }) => ({ when, offset: index }));

/** For rising offsets, gives the innermost block that started earlier and has not ended. */
export function blockFinder(blocks: readonly Block[]): (offset: number) => Block {
  const open = blocks.slice(0, 1);
  let next = 1;
  return (offset) => {
    while ((blocks[next]?.start ?? Infinity) < offset) open.push(blocks[next++] as Block);
    while ((open.at(-1) as Block).end < offset) open.pop();
    return open.at(-1) as Block;
  };
}

const CONDITION = /\b(?:if(?![ (]{1,2}[Tt]rue\b)|else|switch|case|except|catch)\b|&&|\|\|/g;

/** For rising offsets, gives that of the last condition before each, or -1. */
function conditionFinder(code: string): (offset: number) => number {
  const conditions = code.matchAll(CONDITION);
  let last = -1;
  let next: RegExpExecArray | undefined;
  return (offset) => {
    for (next ??= conditions.next().value; next && next.index < offset; next = conditions.next().value)
      last = next.index;
    return last;
  };
}

/** Gives each skip that is written as a statement to the block that it stands in. */
export function addSkipStatements(blocks: Block[], code: string, markers: Markers): Block[] {
  for (const [kind, marker] of Object.entries(markers)) {
    const blockAt = blockFinder(blocks);
    const conditionBefore = conditionFinder(code);
    for (const { index: offset } of code.matchAll(marker)) {
      const block = blockAt(offset);
      const isConditional = kind === "guarded" ? conditionBefore(offset) >= block.start : kind === "sometimes";
      block.skips.push({ when: isConditional ? "sometimes" : "always", offset });
    }
  }
  return blocks;
}
