import * as v from "valibot";
import { messageOf } from "../refusal.ts";
import { compilePattern, compileSchema } from "../review/matchers.ts";
import { withoutDotSlash } from "../review/paths.ts";
import { closedObject, oneKindOf } from "../schema/errors.ts";
import { command, count, name } from "../schema/values.ts";

// Gates as users write them, in any format.

/** Turns what `compile` throws into an issue, so that no run gets as far as a gate that cannot work. */
const compiles = <Value>(what: string, compile: (value: Value) => unknown) =>
  v.rawCheck<Value>(({ dataset, addIssue }) => {
    try {
      if (dataset.typed) compile(dataset.value);
    } catch (error) {
      addIssue({ message: `this is not ${what}: ${messageOf(error)}` });
    }
  });

export const jsonSchema = v.pipe(
  v.record(v.string(), v.unknown(), "write a JSON Schema, such as { type: object }."),
  compiles("a valid JSON Schema", compileSchema),
);

export const valuePath = v.array(v.union([v.string(), count]), "write a list of keys, such as [files, 0].");

/** YAML reads 1.10 as a number, which would be looked for as "1.1". */
const text = v.string("write it as text, in quotes.");

const pattern = v.pipe(
  v.string("write the pattern as text, in single quotes."),
  v.maxLength(2000, "a pattern may be 2000 characters long."),
  compiles("a pattern that RE2 can run, which rules out look-arounds and back-references", compilePattern),
);

const GATES = [
  closedObject({ type: v.literal("exit_code") }),
  closedObject({ type: v.literal("output_contains"), value: text }),
  closedObject({ type: v.literal("json_schema"), schema: jsonSchema }),
  closedObject({
    type: v.literal("regex_match"),
    pattern,
    flags: v.optional(v.pipe(v.string(), v.regex(/^[ims]*$/, 'the flags are "i", "m" and "s".'))),
    in_output_at: v.optional(valuePath),
  }),
  closedObject({ type: v.literal("word_count_bounds"), min: v.optional(count), max: v.optional(count) }),
  closedObject({ type: v.literal("references_input"), input_key: name, in_output_at: v.optional(valuePath) }),
  closedObject({ type: v.literal("subprocess_gate"), command, from_output: v.optional(valuePath) }),
  closedObject({ type: v.literal("artifact_exists"), path: v.pipe(name, v.transform(withoutDotSlash)) }),
  closedObject({ type: v.literal("steps_green"), ids: v.array(name, "write a list of step ids.") }),
  closedObject({ type: v.literal("verdict") }),
] as const;

export const GateSchema = oneKindOf(GATES);

export type WrittenGate = v.InferOutput<typeof GateSchema>;
