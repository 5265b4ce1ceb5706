import MarkdownIt from "markdown-it";
import { faultAt, located } from "../../refusal.ts";
import { quote } from "../../text/quote.ts";
import type { StepState } from "../types.ts";

// The structure of a Markdown workflow, without what its comments mean.

export interface Comment {
  /** In lower case. */
  readonly key: string;
  readonly value: string;
  readonly line: number;
}

export interface Entry {
  readonly name: string;
  readonly state: StepState;
  readonly line: number;
  /** Those of the form "key: value" that stand alone on a line. */
  readonly comments: Comment[];
  /** Its other lines. */
  readonly body: string[];
}

export interface Checklist {
  readonly lines: readonly string[];
  readonly entries: readonly Entry[];
  /** All of the text that is in no step. */
  readonly context: string;
  readonly warnings: readonly string[];
}

const MARKS = { pending: " ", done: "x", blocked: "!", skipped: "-" } as const;

const STATES = new Map(Object.entries(MARKS).map(([state, mark]) => [mark.trim(), state as StepState]));

/** A box that a link's target follows is the link's text. */
const STEP = /^###\s*\[\s*([^\s\]]?)\s*\](?!\()(.*)$/u;
const NEAR_STEP = /^\s*(?:#{1,6}\s*\[\s*[^\s\]]?\s*\]\s*step\b|###\s+step\s*:)/i;
const SECTION = /^ {0,3}#{1,2}(?:\s|$)/;
/** The comments that limit or check a step. One that was meant and does not count would go unnoticed. */
export const GUARDS = ["paths", "role", "gate", "attempts", "panel"];
export const CONDITIONS = ["if-input", "unless-input"];
const LEADING_GUARD = new RegExp(`^\\s*<!--\\s*(${[...GUARDS, ...CONDITIONS].join("|")})\\s*:`, "i");
const INLINE_COMMENT = new RegExp(`(?<!\`)<!--\\s*(agent|${[...GUARDS, ...CONDITIONS].join("|")})\\s*:`, "i");
const COMMENT = /^<!--\s*([\w-]+)\s*:(.*)-->$/;

/** A rule under a line of text is a divider to those who write these files, so it must not make a heading. */
const blocks = new MarkdownIt("commonmark").disable(["inline", "lheading", "reference"]);

/** The numbers, from 0, of the lines in fenced code and in comments that span lines, but for a comment's first. */
function quotedLines(text: string): { quoted: Set<number>; unclosed: number | undefined } {
  const quoted = new Set<number>();
  let unclosed: number | undefined;
  for (const { type, map, content } of blocks.parse(text, {})) {
    const [start = 0, end = 0] = map ?? [];
    const isComment = type === "html_block" && content.trimStart().startsWith("<!--");
    if (type === "fence" || isComment) for (let line = start + Number(isComment); line < end; line++) quoted.add(line);
    const runsOn = isComment
      ? !content.includes("-->")
      : content.replace(/\n$/, "").split("\n").length === end - start - 1;
    if ((type === "fence" || isComment) && runsOn && /^###\s*\[/m.test(content)) unclosed = start + 1;
  }
  return { quoted, unclosed };
}

function entryOf([heading, mark = "", title = ""]: RegExpExecArray, source: string, line: number): Entry {
  const state = STATES.get(mark.toLowerCase());
  const name = title
    .trim()
    .replace(/\s#+$/, "")
    .replace(/^step\s*:/i, "")
    .trim();
  const fault = (what: string) => faultAt(source, line, `The heading ${quote(heading, 200)} ${what}`);
  if (!state) throw fault(`has the unknown mark "${mark}". Use [ ], [x], [!] or [-].`);
  if (name === "") throw fault("gives its step no name.");
  return { name, state, line, comments: [], body: [] };
}

export function parseChecklist(given: string, source: string, maxSteps: number): Checklist {
  const text = given.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const lines = text.split("\n");
  const { quoted, unclosed } = quotedLines(text);
  const entries: Entry[] = [];
  const context: string[] = [];
  const warnings: string[] = [];
  let open: Entry | null = null;

  for (const [index, content] of lines.entries()) {
    const line = index + 1;
    const live = quoted.has(index) ? "" : content;
    const warn = (message: string) => warnings.push(located(source, line, message));
    if (line === unclosed) warn("This code block or comment is never closed, so the steps below it are only text.");
    const [, key, value = ""] = COMMENT.exec(live.trim()) ?? [];
    if (open && key && !value.includes("-->")) {
      open.comments.push({ key: key.toLowerCase(), value: value.trim(), line });
      continue;
    }
    const misplaced = INLINE_COMMENT.exec(live)?.[1];
    const advice = `A "${misplaced}" comment counts only on one line of its own, within a step.`;
    if (LEADING_GUARD.test(live) && !/^ {4}/.test(live)) throw faultAt(source, line, advice);
    if (misplaced) warn(advice);
    const heading = STEP.exec(live);
    if (heading) {
      if (entries.length === maxSteps) throw faultAt(source, line, `There are more than ${maxSteps} steps. Split it.`);
      open = entryOf(heading, source, line);
      entries.push(open);
      continue;
    }
    if (SECTION.test(live)) open = null;
    if (NEAR_STEP.test(live)) warn(`${quote(live)} is no step. A step's line starts with "### [ ]".`);
    (open?.body ?? context).push(content);
  }
  return { lines, entries, context: context.join("\n").trim(), warnings };
}

/** The text with each step's box set to its state. */
export function withStates({ lines, entries }: Checklist, states: readonly StepState[]): string {
  const ticked = [...lines];
  for (const [index, { line, state }] of entries.entries()) {
    const now = states[index] as StepState;
    if (now !== state) ticked[line - 1] = (lines[line - 1] as string).replace(/\[[^\]]*\]/, `[${MARKS[now]}]`);
  }
  return ticked.join("\n");
}
