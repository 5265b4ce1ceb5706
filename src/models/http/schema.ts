import * as v from "valibot";

type Schema = Readonly<Record<string, unknown>>;

const isSchema = (value: unknown): value is Schema => typeof value === "object" && value !== null;
const isNull = (schema: unknown) => isSchema(schema) && schema.type === "null";
const alternativesOf = (schema: Schema): unknown[] => (Array.isArray(schema.anyOf) ? schema.anyOf : [schema]);
const anyOf = (alternatives: unknown[]) => (alternatives.length === 1 ? alternatives[0] : { anyOf: alternatives });

/** Only the keywords that every provider takes. The reply's parser enforces the others, such as a maximum length. */
const Node = v.object({
  type: v.optional(v.union([v.string(), v.array(v.string())])),
  description: v.optional(v.string()),
  enum: v.optional(v.array(v.unknown())),
  const: v.optional(v.unknown()),
  minimum: v.optional(v.number()),
  maximum: v.optional(v.number()),
  anyOf: v.optional(v.array(v.unknown())),
  oneOf: v.optional(v.array(v.unknown())),
  items: v.optional(v.unknown()),
  properties: v.optional(v.record(v.string(), v.unknown())),
  required: v.optional(v.array(v.string())),
  additionalProperties: v.optional(v.literal(false)),
});

/** How a provider wants a key that has no value: left out, or present as null, which OpenAI's strict mode demands. */
export type Absence = "omitted" | "null";

function narrow(given: unknown, absence: Absence): Schema {
  const { anyOf: any, oneOf, items, properties, required = [], ...rest } = v.parse(Node, given);
  const alternatives = any ?? oneOf;
  if (alternatives) return { anyOf: alternatives.map((alternative) => narrow(alternative, absence)) };
  if (!rest.type) throw new Error("The value may be anything.");
  if (rest.type.includes("array")) return { ...rest, items: narrow(items, absence) };
  if (!rest.type.includes("object")) return rest;
  if (!properties) throw new Error("The object may have any keys.");

  const entries = Object.entries(properties).map(([key, property]) => {
    const schema = narrow(property, absence);
    if (required.includes(key)) return [key, schema];
    // A key that is made to be null would break a schema that has no room for null.
    if (absence === "null" && !alternativesOf(schema).some(isNull)) throw new Error("The key may only be left out.");
    // Providers limit the number of unions, and a key that may be left out has no need of null.
    const values = alternativesOf(schema).filter((alternative) => !isNull(alternative));
    return [key, anyOf(absence === "null" || values.length === 0 ? [...values, { type: "null" }] : values)];
  });
  return {
    ...rest,
    properties: Object.fromEntries(entries),
    required: absence === "null" ? Object.keys(properties) : required,
    additionalProperties: false,
  };
}

const Rivalry = v.object({
  properties: v.record(v.string(), v.unknown()),
  not: v.object({ required: v.array(v.string()) }),
});

/** Writes each object whose keys may not all be present as a choice of objects that each lack one. Grammars have no "not". */
export const withRivalsApart = (schema: Schema): Schema =>
  JSON.parse(JSON.stringify(schema), (_, node) => {
    if (!v.is(Rivalry, node)) return node;
    const { not, properties, ...rest } = node;
    const without = (rival: string) => Object.fromEntries(Object.entries(properties).filter(([key]) => key !== rival));
    return { anyOf: not.required.map((rival) => ({ ...rest, properties: without(rival) })) };
  });

/** The schema in the subset that providers can enforce, or null if it does not fit. The prompt alone must then do. */
export function enforceable(schema: Schema, absence: Absence): Schema | null {
  try {
    return schema.type === "object" ? narrow(schema, absence) : null;
  } catch {
    return null;
  }
}
