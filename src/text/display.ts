import { stripVTControlCharacters } from "node:util";

// Text from users, models and commands stays text wherever it is shown.

/** Control characters other than tab and line feed, and those that reorder text. */
const CONTROL = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

export const plain = (text: string) =>
  stripVTControlCharacters(text).replaceAll("\r\n", "\n").replace(CONTROL, "\uFFFD");

export const oneLine = (text: string) => plain(text).replace(/\s+/g, " ").trim();

/** One line of Markdown with no markup, link, mention or reference to an issue in it. */
export const markdownText = (text: string) =>
  oneLine(text)
    .replace(/[\\`*[\]<>|~&$]|(?<![a-z\d])_|_(?![a-z\d])|^[#+=-]|(?<=^\d+)[.)]|:(?=\/\/)|(?<=\bwww)\./gi, "\\$&")
    .replace(/@|(?:#|\bGH-)(?=\d)/gi, "$&\u200b");

/** A code span that is safe in a table's cell too. */
export function markdownCode(text: string): string {
  const body = oneLine(text).replaceAll("|", "\\|");
  const longestRun = (body.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
  const fence = "`".repeat(longestRun + 1);
  return longestRun > 0 || body === "" ? `${fence} ${body} ${fence}` : `${fence}${body}${fence}`;
}

export const MAX_LISTED = 20;

export function abridgeList(items: readonly string[]): string[] {
  const more = items.length - MAX_LISTED;
  return more > 0 ? [...items.slice(0, MAX_LISTED), `and ${more} more`] : [...items];
}

/** JSON escapes the first 32 control characters, and leaves the others for a terminal to act on. */
export const inertJson = (value: unknown) =>
  JSON.stringify(value, null, 2).replace(CONTROL, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
