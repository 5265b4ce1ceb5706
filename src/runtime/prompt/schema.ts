import { type OverrideSchemaContext, toJsonSchema } from "@valibot/to-json-schema";
import type { ModelRequest } from "../../models/types.ts";
import { REPLIES, type ReplyKind } from "../../review/replies.ts";
import type { Question } from "../../stages/types/index.ts";

/** The parser checks this in code, which a schema's converter cannot see. */
const overrideSchema = ({ jsonSchema }: OverrideSchemaContext) =>
  jsonSchema.properties?.edits ? { ...jsonSchema, not: { required: ["content", "edits"] } } : undefined;

const schemas = new Map<string, ModelRequest["schema"]>();

/** Where a provider enforces the schema, leaving a key out is what stops a model from using it. */
function schemaOfKind(kind: ReplyKind, canRead: boolean): ModelRequest["schema"] {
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

const KINDS = {
  plan: "plan",
  code: "proposal",
  score: "review",
  document: "proposal",
  work: "proposal",
  analyse: "analysis",
  brainstorm: "approaches",
  vote: "vote",
  decide: "decision",
  design: "design",
} as const;

/** A step that wants free text has the empty schema. */
export function schemaOf({ type, brief }: Question, canRead: boolean): ModelRequest["schema"] {
  const wanted = brief.assignment?.schema;
  if (type === "answer") return wanted ?? {};
  const schema = schemaOfKind(KINDS[type], canRead);
  if (type !== "work") return schema;
  const { changes, ...others } = Object(schema.properties);
  const output = wanted && { output: { anyOf: [wanted, { type: "null" }] } };
  // The list of changes, even if empty, is what tells such a reply from an answer that happens to be JSON.
  return {
    ...schema,
    properties: { ...others, ...output, changes: changes.anyOf[0] },
    required: ["summary", "changes"],
  };
}
