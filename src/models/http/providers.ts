import type { LanguageModelV4, SharedV4ProviderOptions } from "@ai-sdk/provider";
import type { HttpPreset } from "../types.ts";
import type { Absence } from "./schema.ts";

/** The key and address are always given, since a client would otherwise look for them in `process.env`. */
export interface Connection {
  readonly baseURL: string;
  readonly apiKey: string;
  readonly fetch: typeof fetch;
}

export interface Provider {
  /** A provider with none needs no key. */
  readonly keyVariables: readonly string[];
  readonly urlVariable: string;
  readonly defaultUrl?: string;
  /** Added to an address that does not end in a version, as the provider's own tools do. */
  readonly version?: string;
  readonly absence: Absence;
  /** It enforces a schema by grammar, and so has none of the hosted providers' limits on unions. */
  readonly takesAnyUnion?: boolean;
  /** Left out where the model's own maximum applies. */
  readonly maxOutputTokens?: number;
  readonly options?: SharedV4ProviderOptions;
  connect(model: string, connection: Connection): Promise<LanguageModelV4>;
}

export const HTTP_PROVIDERS: Readonly<Record<HttpPreset["provider"], Provider>> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariable: "ANTHROPIC_BASE_URL",
    defaultUrl: "https://api.anthropic.com",
    version: "v1",
    absence: "omitted",
    maxOutputTokens: 32_000,
    connect: async (model, connection) => (await import("@ai-sdk/anthropic")).createAnthropic(connection)(model),
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    defaultUrl: "https://api.openai.com/v1",
    absence: "null",
    options: { openai: { store: false, strictJsonSchema: true } },
    connect: async (model, connection) => (await import("@ai-sdk/openai")).createOpenAI(connection)(model),
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    defaultUrl: "https://generativelanguage.googleapis.com",
    version: "v1beta",
    absence: "omitted",
    connect: async (model, connection) => (await import("@ai-sdk/google")).createGoogle(connection)(model),
  },
  "openai-compatible": {
    keyVariables: [],
    urlVariable: "OPENAI_BASE_URL",
    // Local servers enforce any schema by grammar, and a small model made to write every key fills them with noise.
    absence: "omitted",
    takesAnyUnion: true,
    // A small model that starts to repeat itself would otherwise go on until the deadline.
    maxOutputTokens: 8192,
    options: { server: { strictJsonSchema: false } },
    async connect(model, connection) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      const settings = { ...connection, name: "server", includeUsage: true, supportsStructuredOutputs: true };
      return createOpenAICompatible(settings)(model);
    },
  },
};
