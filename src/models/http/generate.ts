import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4GenerateResult,
  SharedV4ProviderMetadata,
} from "@ai-sdk/provider";
import * as v from "valibot";

/** Makes the provider's client, with the given way to reach its server. */
export type Client = (fetch: typeof globalThis.fetch) => Promise<LanguageModelV4>;

export interface Generation {
  readonly text: string;
  /** Left out if the stream ended early. */
  readonly end?: Pick<LanguageModelV4GenerateResult, "finishReason" | "usage"> | undefined;
  /** The first error that the server sent within its stream. */
  readonly error?: unknown;
}

const Json = v.pipe(v.string(), v.parseJson());

/** Stops the client's reading of a stream that is none. */
class NotStreamed extends Error {
  readonly body: string;

  constructor(body: string) {
    super("The server did not stream its reply.");
    this.body = body;
  }
}

/** Goes by the body, since servers that ignore `stream` are no more careful with the content type. */
async function asStream(response: Response): Promise<Response> {
  if (!response.ok) return response;
  const body = await response.text();
  const { success, output } = v.safeParse(Json, body);
  // A page is what a wrong address gives.
  if (body.trimStart().startsWith("<")) throw new NotStreamed(body);
  if (!success) return new Response(body);
  if (!Array.isArray(output)) throw new NotStreamed(body);
  // Google's protocol has a third form: the stream's events in one array.
  return new Response(output.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

/** OpenAI's models may say what they are about to do, in a message of its own before the answer. */
const isCommentary = ({ providerMetadata }: { readonly providerMetadata?: SharedV4ProviderMetadata }) =>
  providerMetadata?.openai?.phase === "commentary";

async function readStream(model: LanguageModelV4, call: LanguageModelV4CallOptions): Promise<Generation> {
  let text = "";
  let end: Generation["end"];
  let error: unknown;
  const asides = new Set<string>();
  for await (const part of (await model.doStream(call)).stream) {
    if (part.type === "text-start" && isCommentary(part)) asides.add(part.id);
    if (part.type === "text-delta" && !asides.has(part.id)) text += part.delta;
    if (part.type === "finish") end = part;
    if (part.type === "error") error ??= part.error;
  }
  return { text, end, error };
}

/** Resolves to undefined if the body is not a reply in the provider's form. */
async function readWhole(model: LanguageModelV4, call: LanguageModelV4CallOptions): Promise<Generation | undefined> {
  const result = await Promise.resolve(model.doGenerate(call)).catch(() => undefined);
  if (!result) return undefined;
  const { content, finishReason, usage } = result;
  const text = content.map((part) => (part.type === "text" && !isCommentary(part) ? part.text : "")).join("");
  if (finishReason.raw || finishReason.unified === "content-filter") return { text, end: result };
  // Unlike a stream, a JSON body shows by itself that it is complete.
  return text ? { text, end: { finishReason: { unified: "stop", raw: undefined }, usage } } : undefined;
}

/**
 * One request. This is the SDK's provider layer, which neither retries, logs nor parses the reply.
 * It streams, since proxies and providers drop a connection that stays silent through a long reply.
 * A plain JSON answer is replayed to the client, and not asked for again.
 */
export async function generate(
  client: Client,
  fetch: typeof globalThis.fetch,
  call: LanguageModelV4CallOptions,
): Promise<Generation | { readonly unreadable: string }> {
  try {
    return await readStream(await client(async (url, init) => asStream(await fetch(url, init))), call);
  } catch (error) {
    if (!(error instanceof NotStreamed)) throw error;
    const { body } = error;
    return (await readWhole(await client(async () => new Response(body)), call)) ?? { unreadable: body };
  }
}
