import type { JsonSchema, Subject, ValuePath } from "./types.ts";

// The values that steps hand to one another, and to their gates.

export const valueAt = (value: unknown, path: ValuePath = []): unknown =>
  path.reduce((held, key) => (Object.hasOwn(Object(held), key) ? Object(held)[key] : undefined), value);

export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

/** Undefined if the path leads nowhere. */
export const textAt = ({ value, text }: Subject, path?: ValuePath): string | undefined =>
  path ? asText(valueAt(value, path)) : text;

export const VERDICT_SCHEMA: JsonSchema = {
  type: "object",
  properties: { reason: { type: "string" }, verdict: { type: "string", enum: ["approved", "blocked"] } },
  required: ["reason", "verdict"],
};

/** Only the field decides, so no wording around the word can pass for approval. */
export const isApproval = (value: unknown) => /^approved$/i.test(asText(valueAt(value, ["verdict"]) ?? ""));
