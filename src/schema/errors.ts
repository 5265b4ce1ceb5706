import { closest, distance } from "fastest-levenshtein";
import * as v from "valibot";
import { quote } from "../text/quote.ts";

const MAX_LISTED = 30;

/** The valid word that is near enough to have been meant, if any is. */
export function nearest(word: string, valid: readonly string[]): string | undefined {
  const typed = word.slice(0, 40).toLowerCase();
  const found: string | undefined = closest(typed, valid);
  return found && distance(typed, found.toLowerCase()) <= Math.max(2, found.length / 3) ? found : undefined;
}

/** Names the nearest valid word, or else all of them. */
export function suggest(word: string, valid: readonly string[]): string {
  const meant = nearest(word, valid);
  if (meant) return `Did you mean "${meant}"?`;
  return `The valid ones are ${valid.slice(0, MAX_LISTED).join(", ")}${valid.length > MAX_LISTED ? " and more" : ""}.`;
}

/** An object with only these keys. The error for any other suggests the nearest. */
export const closedObject = <Entries extends v.ObjectEntries>(entries: Entries) =>
  v.strictObject(entries, ({ expected, input, received }) => {
    if (expected === "never")
      return `unknown key ${quote(String(input))}. ${suggest(String(input), Object.keys(entries))}`;
    return expected === "Object" ? `expected keys and values, but found ${received}.` : "this key is required.";
  });

/** One of several objects, told apart by their `type`. The error for any other type suggests the nearest. */
export function oneKindOf<const Kinds extends readonly Kind[]>(kinds: Kinds) {
  const types = kinds.map(({ entries }) => entries.type.literal);
  return v.variant("type", kinds, ({ input, expected, received }) => {
    if (expected === "Object") return `expected keys and values, but found ${received}.`;
    const problem = input === undefined ? "this key is required." : `${received} is unknown.`;
    return `${problem} ${suggest(String(input), types)}`;
  });
}

type Kind = v.VariantOptions<"type">[number] & { readonly entries: { readonly type: { readonly literal: string } } };

/** Of a union's failures, the one that was meant is the one that got inside the value, or past its type. */
function innermost(
  issue: v.BaseIssue<unknown>,
  outerPath: readonly unknown[] = [],
): { issue: v.BaseIssue<unknown>; path: unknown[] } {
  const path = [...outerPath, ...(issue.path ?? []).map(({ key }) => key)];
  const inner = issue.issues?.find((candidate) => candidate.path ?? candidate.kind === "validation");
  return inner ? innermost(inner, path) : { issue, path };
}

export const pathOfIssue = (issue: v.BaseIssue<unknown>): unknown[] => innermost(issue).path;

/** One sentence that says where a value breaks its schema, and how. */
export function describeIssue(outer: v.BaseIssue<unknown>): string {
  const { issue, path } = innermost(outer);
  const message = issue.type === "object" && issue.input === undefined ? "this key is required." : issue.message;
  return `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}`.slice(0, 400).replace(/(?<![.?])$/, ".");
}
