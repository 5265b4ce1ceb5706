import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import type { Usage } from "../kernel/budget.ts";
import type { Message, ModelAdapter, ModelRequest } from "../models/types.ts";
import type { ObjectStore } from "../objects/store.ts";
import { messageOf } from "../refusal.ts";
import { REPLIES, type ReplyKind } from "../review/replies.ts";
import { describeIssue } from "../review/schema-errors.ts";
import { maskSecrets } from "../review/source/secrets.ts";
import type { Question, Result } from "../stages/types.ts";
import { REPLY_KIND, readReply } from "./derive.ts";
import { abridge } from "./markdown.ts";
import { preparePrompt } from "./prompt.ts";

const MAX_REPLY_LENGTH = 32 * 1024 * 1024;
const ERROR_LENGTH = 2000;

/** An adapter is anyone's code, so a figure that makes no sense counts as unknown. */
const figure = v.fallback(v.nullable(v.pipe(v.number(), v.finite(), v.minValue(0))), null);
const Response = v.object({
  text: v.pipe(v.string(), v.maxLength(MAX_REPLY_LENGTH, `it is over the limit of ${MAX_REPLY_LENGTH} characters.`)),
  finish: v.string(),
  usage: v.nullish(v.object({ inputTokens: figure, outputTokens: figure, costUsd: figure })),
});

const schemas = new Map<ReplyKind, ModelRequest["schema"]>();

function schemaOf(kind: ReplyKind): ModelRequest["schema"] {
  const schema = schemas.get(kind) ?? {
    ...toJsonSchema(REPLIES[kind].schema, { typeMode: "input", errorMode: "ignore" }),
  };
  schemas.set(kind, schema);
  return schema;
}

export const errored = (error: unknown): Result => ({
  type: "errored",
  message: abridge(maskSecrets(messageOf(error)), ERROR_LENGTH),
});

/** Ends at the deadline or on abort, even if `work` ignores its signal. */
async function withDeadline<T>(
  timeoutMs: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  const controller = new AbortController();
  let stop: (reason: unknown) => void = () => {};
  const stopped = new Promise<never>((_, reject) => {
    stop = (reason) => {
      reject(reason);
      controller.abort(reason);
    };
  });
  const forward = () => stop(outer.reason);
  const timer = setTimeout(() => stop(new Error(`The model did not answer within ${timeoutMs / 1000} s.`)), timeoutMs);
  outer.addEventListener("abort", forward);
  try {
    return await Promise.race([work(controller.signal), stopped]);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", forward);
  }
}

export interface Consultation {
  readonly model: ModelAdapter;
  readonly step: string;
  readonly question: Question;
  readonly timeoutMs: number;
}

/** Puts a question to a model. Whatever the adapter does, this ends with a result and an account of the call. */
export async function consult(
  { model, step, question, timeoutMs }: Consultation,
  objects: ObjectStore,
  signal: AbortSignal,
): Promise<{ result: Result; usage: Usage }> {
  // What is only shown to a model is no part of the run's record.
  const render = await preparePrompt(question, objects.fork());
  let messages: Message[] | undefined;
  const request: ModelRequest = {
    step,
    call: question.call,
    get messages() {
      messages ??= render();
      return messages;
    },
    get schema() {
      return schemaOf(REPLY_KIND[question.type]);
    },
  };

  const usageOf = (given?: v.InferOutput<typeof Response>["usage"]): Usage => ({
    agent: String(model.name ?? "custom"),
    inputTokens: given?.inputTokens ?? 0,
    outputTokens: given?.outputTokens ?? 0,
    costUsd: given?.costUsd ?? null,
  });
  try {
    const response = v.safeParse(
      Response,
      await withDeadline(timeoutMs, signal, (inner) => model.complete(request, { signal: inner })),
    );
    if (!response.success) throw new Error(`The adapter's response is unusable. ${describeIssue(response.issues[0])}`);
    const { text, finish, usage } = response.output;
    const result =
      finish === "error" ? errored(text) : readReply(question.type, text.toWellFormed(), finish === "stop", objects);
    return { result, usage: usageOf(usage) };
  } catch (error) {
    return { result: errored(error), usage: usageOf() };
  }
}
