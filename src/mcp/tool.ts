import type { CallToolResult, McpServer, ServerContext } from "@modelcontextprotocol/server";
import { type InputRequiredResult, isInputRequiredResult } from "@modelcontextprotocol/server";
import { toJsonSchema } from "@valibot/to-json-schema";
import type * as v from "valibot";
import type { Journal } from "../journal/types.ts";
import { messageOf } from "../refusal.ts";
import type { NamedCasting } from "../runtime/detached/start.ts";
import { closedObject } from "../schema/errors.ts";
import { described, name } from "../schema/values.ts";
import { asJson } from "./size.ts";

/** The repository that a server works in, and the agents that it was started with. */
export interface Site {
  readonly root: string;
  readonly journal: Journal;
  readonly casting: NamedCasting;
}

export interface Call extends Site {
  readonly context: ServerContext;
  readonly server: McpServer;
}

interface Definition<Entries extends v.ObjectEntries> {
  readonly description: string;
  readonly input: Entries;
  /** "spends" starts or continues work that calls models, and "stops" ends it. Neither changes the user's files. */
  readonly effect: "reads" | "spends" | "stops";
  run(input: v.InferOutput<v.ObjectSchema<Entries, undefined>>, call: Call): Promise<object | InputRequiredResult>;
}

export type Tool = (name: string, server: McpServer, open: () => Promise<Site>) => void;

export const WORKFLOW_ID = described(name, 'The id that starting the workflow gave, or "last".');

const resultOf = (value: object, isError = false): CallToolResult => ({
  content: [{ type: "text", text: asJson(value) }],
  structuredContent: { ...value },
  ...(isError && { isError }),
});

export const tool =
  <Entries extends v.ObjectEntries>({ description, input, effect, run }: Definition<Entries>): Tool =>
  (name, server, open) => {
    const schema = closedObject(input);
    // Some providers refuse a tool whose schema names its dialect.
    const { $schema, ...json } = toJsonSchema(schema, { typeMode: "input", errorMode: "ignore" });
    const jsonSchema = { input: () => ({ ...json }), output: () => ({ ...json }) };
    const annotations = {
      readOnlyHint: effect === "reads",
      destructiveHint: false,
      idempotentHint: effect !== "spends",
      openWorldHint: effect === "spends",
    };
    const inputSchema = { "~standard": { ...schema["~standard"], jsonSchema } };
    server.registerTool(name, { description, inputSchema, annotations }, async (given, context) => {
      try {
        const result = await run(given as Parameters<typeof run>[0], { ...(await open()), context, server });
        return isInputRequiredResult(result) ? result : resultOf(result);
      } catch (error) {
        return resultOf({ error: messageOf(error) }, true);
      }
    });
  };
