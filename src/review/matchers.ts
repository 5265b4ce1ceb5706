import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { RE2JS } from "re2js";
import type { JsonSchema } from "./types.ts";

// Users' patterns and schemas meet models' text here, so every pattern runs on RE2, in linear time.

const FLAGS: Readonly<Record<string, number>> = { i: RE2JS.CASE_INSENSITIVE, m: RE2JS.MULTILINE, s: RE2JS.DOTALL };

/** Throws if RE2 cannot run the pattern. */
export function compilePattern(pattern: string, flags = "") {
  const bits = [...flags].reduce((all, flag) => all | (FLAGS[flag] as number), 0);
  const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern), bits);
  // Ajv tells patterns apart by their text.
  return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
}

const OPTIONS = {
  // A misspelt keyword would otherwise check nothing.
  strictSchema: true,
  strictTypes: false,
  strictTuples: false,
  validateFormats: false,
  addUsedSchema: false,
  logger: false,
  code: { regExp: Object.assign((pattern: string) => compilePattern(pattern), { code: "re2" }) },
} as const;

const [draft7, draft2020] = [new Ajv(OPTIONS), new Ajv2020(OPTIONS)];

/** Throws if the schema is not a valid one. */
export function compileSchema({ $schema, ...schema }: JsonSchema) {
  const ajv = String($schema).includes("/draft-0") ? draft7 : draft2020;
  const validate = ajv.compile(schema);
  ajv.removeSchema(schema);
  return validate;
}

export function describeSchemaBreach(schema: JsonSchema, value: unknown): string | null {
  const validate = compileSchema(schema);
  return validate(value) ? null : `The ${draft2020.errorsText(validate.errors, { dataVar: "output" })}.`;
}
