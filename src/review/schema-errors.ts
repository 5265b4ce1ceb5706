import { closest, distance } from "fastest-levenshtein";
import * as v from "valibot";
import { quote } from "./text.ts";

/** Names the nearest valid word if one is near enough to have been meant, and otherwise all of them. */
export function suggest(word: string, valid: readonly string[]): string {
  const typed = word.slice(0, 40).toLowerCase();
  const nearest = closest(typed, valid);
  const isNear = distance(typed, nearest.toLowerCase()) <= Math.max(2, nearest.length / 3);
  return isNear ? `Did you mean "${nearest}"?` : `The valid ones are ${valid.join(", ")}.`;
}

/** An object with only these keys. The error for any other suggests the nearest. */
export const closedObject = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, ({ expected, input, received }) => {
    if (expected === "never")
      return `unknown key ${quote(String(input))}. ${suggest(String(input), Object.keys(entries))}`;
    return expected === "Object" ? `expected keys and values, but found ${received}.` : "this key is required.";
  });

/** One sentence that says where a value breaks its schema, and how. */
export function describeIssue(issue: v.BaseIssue<unknown>, outerPath: readonly unknown[] = []): string {
  const path = [...outerPath, ...(issue.path ?? []).map(({ key }) => key)];
  // Of a union's failures, the one that got inside the value is the one that was meant.
  const inner = issue.issues?.find((candidate) => candidate.path);
  if (inner) return describeIssue(inner, path);
  const message = issue.type === "object" && issue.input === undefined ? "this key is required." : issue.message;
  return `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`.slice(0, 400).replace(/(?<![.?])$/, ".");
}
