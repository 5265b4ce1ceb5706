import {
  APICallError,
  type LanguageModelV4CallOptions,
  type LanguageModelV4Prompt,
  UnsupportedFunctionalityError,
} from "@ai-sdk/provider";
import { messageOf } from "../../refusal.ts";
import { valueAt } from "../../review/values.ts";
import { BROKEN_STREAM, type Fault, failed } from "../failure.ts";
import type { CallOptions, HttpPreset, Message, ModelAdapter, Place } from "../types.ts";
import { type Spend, usageOf } from "../usage.ts";
import { connectionFor } from "./connection.ts";
import { type Client, type Generation, generate } from "./generate.ts";
import { HTTP_PROVIDERS } from "./providers.ts";
import { enforceable, withRivalsApart } from "./schema.ts";

const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };
const ABOUT_SCHEMA = /schema|(?<![a-z])format|grammar|structured|json|tool.choice/i;
/** What some compatible servers say in place of "stop". */
const OTHER_STOPS = ["eos", "eos_token", "stop_sequence"];

type Answer = { readonly spends: readonly Spend[] | null } & (
  | { readonly text: string; readonly finish: "stop" | "length" }
  | { readonly fault: Fault }
);

/** Anthropic caches only up to a mark. The first message is shared by all calls, and all but the last by retries. */
const toPrompt = (messages: readonly Message[]): LanguageModelV4Prompt =>
  messages.map(({ role, content }, index) => ({
    ...(role === "system" ? { role, content } : { role, content: [{ type: "text", text: content }] }),
    ...((index === 0 || index === messages.length - 2) && { providerOptions: CACHED }),
  }));

const isStatus = (code: unknown): code is number => typeof code === "number" && code >= 400 && code < 600;

function faultOf(error: unknown): Fault {
  // The client cannot put every schema into its provider's form.
  if (UnsupportedFunctionalityError.isInstance(error)) return { message: `Bad schema: ${error.message}`, status: 400 };
  if (!APICallError.isInstance(error)) {
    // An error in mid-stream arrives as the provider's own JSON.
    const status = [valueAt(error, ["statusCode"]), valueAt(error, ["code"])].find(isStatus);
    return { message: error instanceof Error ? error.message : JSON.stringify(error), status, presumed: "transient" };
  }
  const { statusCode: status, responseHeaders: headers, responseBody, message } = error;
  if (!status || status < 300) return { message, presumed: "transient" };
  // The body has the codes that tell a spent quota from a rate limit.
  return { message: `HTTP ${status}: ${responseBody || message}`, status, headers };
}

function answerToError(error: unknown): Answer {
  const fault = faultOf(error);
  // A request that was turned away, or never arrived, is not billed.
  const isUnbilled = fault.status || /ECONNREFUSED|ENOTFOUND|EAI_AGAIN/.test(messageOf(error));
  return { fault, spends: isUnbilled ? [] : null };
}

/** The clients write 0 for a count that the server left out, so only a reply that ended with nothing can have no output. */
function spendsOf({ usage, finishReason }: NonNullable<Generation["end"]>, text: string, listed: Spend["listed"]) {
  const { total: input, cacheRead = 0, cacheWrite = 0 } = usage.inputTokens;
  const { total: output = 0 } = usage.outputTokens;
  const isCounted = output > 0 || (text === "" && finishReason.raw !== undefined);
  return input && isCounted ? [{ input, cacheRead, cacheWrite, output, listed }] : null;
}

function answerTo(generation: Awaited<ReturnType<typeof generate>>, listed: Spend["listed"]): Answer {
  if ("unreadable" in generation) {
    const message = `The server's answer is not a reply: ${generation.unreadable}`;
    return { fault: { message }, spends: null };
  }
  const { text, end, error } = generation;
  const spends = end ? spendsOf(end, text, listed) : null;
  if (error !== undefined) return { fault: faultOf(error), spends };
  const { unified, raw } = end?.finishReason ?? {};
  if (unified === "stop" || unified === "length") return { text, finish: unified, spends };
  if (raw && OTHER_STOPS.includes(raw)) return { text, finish: "stop", spends };
  if (unified === "content-filter") {
    const message = `The model or its provider refused (${raw ?? unified}). ${text}`.trim();
    return { fault: { message, kind: "other" }, spends };
  }
  if (raw) return { fault: { message: `The model stopped early, for the reason "${raw}".` }, spends };
  return { fault: BROKEN_STREAM, spends };
}

function refusesSchema(answer: Answer): boolean {
  return (
    "fault" in answer &&
    [400, 422, 500, 501].includes(answer.fault.status ?? 0) &&
    ABOUT_SCHEMA.test(answer.fault.message)
  );
}

export async function httpAdapter(name: string, preset: HttpPreset, { env }: Place): Promise<ModelAdapter> {
  const provider = HTTP_PROVIDERS[preset.provider];
  const connection = connectionFor(name, preset, provider, env);
  const client: Client = (fetch) => provider.connect(preset.model, { ...connection, fetch });
  // Whoever runs a compatible server sets its prices, whatever the model is called.
  const listed = provider.defaultUrl ? { provider: preset.provider, model: preset.model } : undefined;
  const refusedSchemas = new Set<string>();

  async function ask(call: LanguageModelV4CallOptions, { onActivity }: CallOptions): Promise<Answer> {
    const watchedFetch: typeof fetch = (...request) =>
      connection.fetch(...request).finally(() => onActivity?.("replying"));
    try {
      return answerTo(await generate(client, watchedFetch, call), listed);
    } catch (error) {
      call.abortSignal?.throwIfAborted();
      return answerToError(error);
    }
  }

  return {
    name,
    async complete(request, options) {
      const call = {
        prompt: toPrompt(request.messages),
        maxOutputTokens: preset.maxOutputTokens ?? provider.maxOutputTokens,
        providerOptions: provider.options,
        abortSignal: options.signal,
      };
      const asked = provider.takesAnyUnion ? withRivalsApart(request.schema) : request.schema;
      const schema = enforceable(asked, provider.absence);
      const schemaId = JSON.stringify(schema);
      const responseFormat =
        schema && !refusedSchemas.has(schemaId) ? ({ type: "json", name: "reply", schema } as const) : undefined;

      let answer = await ask({ ...call, responseFormat }, options);
      if (responseFormat && refusesSchema(answer)) {
        answer = await ask(call, options);
        if (!("fault" in answer)) refusedSchemas.add(schemaId);
      }
      const usage = await usageOf(answer.spends, preset.prices);
      if ("fault" in answer) return { ...failed(answer.fault, env, connection.apiKey), usage };
      return { text: answer.text, finish: answer.finish, usage };
    },
  };
}
