import { type OverrideSchemaContext, toJsonSchema } from "@valibot/to-json-schema";
import type { ModelRequest } from "../../models/types.ts";
import { REPLIES, type ReplyKind } from "../../review/replies.ts";

/** The parser checks this in code, which a schema's converter cannot see. */
const overrideSchema = ({ jsonSchema }: OverrideSchemaContext) =>
  jsonSchema.properties?.edits ? { ...jsonSchema, not: { required: ["content", "edits"] } } : undefined;

const schemas = new Map<string, ModelRequest["schema"]>();

/** Where a provider enforces the schema, leaving a key out is what stops a model from using it. */
export function schemaOf(kind: ReplyKind, canRead: boolean): ModelRequest["schema"] {
  const key = `${kind} ${canRead}`;
  if (!schemas.has(key)) {
    const schema = toJsonSchema(REPLIES[kind].schema, { typeMode: "input", errorMode: "ignore", overrideSchema });
    if (!canRead) delete schema.properties?.read;
    // Anthropic enforces a schema only if few of its keys are optional, and a summary is always welcome.
    if (schema.properties?.summary) schema.required = ["summary"];
    schemas.set(key, { ...schema });
  }
  return schemas.get(key) as ModelRequest["schema"];
}
