import * as v from "valibot";
import { Refusal } from "../refusal.ts";
import { describeIssue } from "./errors.ts";

/** A misspelt key also shows as a missing one, which says less. */
export const tellingIssue = (issues: readonly [v.BaseIssue<unknown>, ...v.BaseIssue<unknown>[]]) =>
  issues.find(({ expected }) => expected === "never") ?? issues[0];

/** The value as the schema reads it, or a refusal that starts with `where`. */
export function checked<Schema extends v.GenericSchema>(schema: Schema, value: unknown, where: string) {
  const result = v.safeParse(schema, value);
  if (!result.success) throw new Refusal(`${where}: ${describeIssue(tellingIssue(result.issues))}`);
  return result.output;
}
