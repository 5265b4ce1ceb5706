import { setTimeout } from "node:timers/promises";
import * as v from "valibot";
import type { Usage } from "../../kernel/budget.ts";
import type { Effect } from "../../kernel/types.ts";
import { ignoresPrompts } from "../../models/scripted.ts";
import type { CallOptions, Checkout, Message, ModelRequest } from "../../models/types.ts";
import { redact } from "../../process/credentials.ts";
import { messageOf } from "../../refusal.ts";
import { describeIssue } from "../../schema/errors.ts";
import { shownId } from "../../stages/shared/names.ts";
import { mayRead } from "../../stages/shared/questions.ts";
import type { Call, Question, Result, ResultOf, Roles } from "../../stages/types/index.ts";
import { abridge } from "../../text/markdown.ts";
import type { Agent, Host } from "../host/types.ts";
import { type Prompt, preparePrompt } from "../prompt/messages.ts";
import { schemaOf } from "../prompt/schema.ts";
import { inCheckout, Trespass } from "./checkout.ts";
import { Timeout, withDeadline } from "./deadline.ts";
import { readReply } from "./replies.ts";
import { withArtifacts } from "./trees.ts";

const MAX_REPLY_LENGTH = 32 * 1024 * 1024;
const MAX_CONVERSATION_LENGTH = 16 * 1024;
const ERROR_LENGTH = 2000;
/** An agent's processes must be gone before its checkout is used again. */
const WIND_DOWN_MS = 10_000;

const NO_PROMPT: Prompt = { messages: () => [], continuation: () => "" };

/** An adapter is anyone's code, so a detail that makes no sense counts as unknown. */
const ifSound = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);
const figure = ifSound(v.pipe(v.number(), v.finite(), v.minValue(0)));
const Response = v.object({
  text: v.pipe(v.string(), v.maxLength(MAX_REPLY_LENGTH, `it is over the limit of ${MAX_REPLY_LENGTH} characters.`)),
  finish: v.string(),
  failure: ifSound(
    v.object({ kind: v.picklist(["rate-limit", "transient", "quota", "login", "other"]), retryAfterMs: figure }),
  ),
  usage: ifSound(v.object({ inputTokens: figure, cachedTokens: figure, outputTokens: figure, costUsd: figure })),
  conversation: ifSound(v.pipe(v.unknown(), v.stringifyJson(), v.maxLength(MAX_CONVERSATION_LENGTH), v.parseJson())),
});
type Response = v.InferOutput<typeof Response>;

export const errored = (error: unknown, { conceal }: Host): ResultOf<"errored"> => ({
  type: "errored",
  message: abridge(redact(messageOf(error), conceal), ERROR_LENGTH),
  ...(error instanceof Timeout && { rule: "timeout" }),
  ...(error instanceof Trespass && { rule: "read-only" }),
});

const asksForChanges = ({ type, brief }: Question) =>
  type === "code" || type === "document" || brief.assignment?.access === "write";

/** Puts a question to its step's agent. Whatever the adapter does, this ends with a result and an account of the call. */
export async function consult(
  { key, step, request: asked }: Effect<Roles> & { readonly request: Question },
  host: Host,
): Promise<{ result: Result; usage: Usage }> {
  const { seat, brief } = asked;
  const agent = await host.cast.agentFor(step, seat);
  const { adapter, name, isReadOnly } = agent;
  const mayEdit = !!adapter.usesCheckout && !isReadOnly && asksForChanges(asked);
  const artifacts = brief.assignment?.artifacts ?? {};
  const question = { ...asked, brief: { ...brief, tree: await withArtifacts(host, brief.tree, artifacts) } };
  // What is only shown to a model is no part of the run's record.
  const reader = { objects: host.objects.fork(), conceal: host.conceal };
  const prompt = ignoresPrompts(adapter)
    ? NO_PROMPT
    : await preparePrompt(question, { hasCheckout: !!adapter.usesCheckout, mayEdit }, reader);
  if (question.retry) await setTimeout(question.retry.delayMs, undefined, { signal: host.signal });

  // Kept outside the checkout's care, since the call was paid for even if what it did there is refused.
  let usage = usageOf(name, { inputTokens: 0, outputTokens: 0, costUsd: 0 });
  async function call(checkout?: Checkout): Promise<Response> {
    usage = usageOf(name);
    const response = await complete(
      { ...agent, timeoutMs: seat?.timeoutMs ?? agent.timeoutMs },
      requestFor(shownId(step), question, prompt, checkout),
      { signal: host.signal, onActivity: (activity) => host.onActivity?.(key, String(activity)) },
    );
    usage = usageOf(name, response.usage);
    return response;
  }

  const access = adapter.usesCheckout && { checkout: mayEdit ? ("edit" as const) : ("read" as const) };
  const failed = (error: unknown) => ({ ...errored(error, host), ...(access && { call: access }) });
  try {
    const earlier = question.conversation?.agent === name ? question.conversation : null;
    const resume = earlier && { conversation: earlier.state, message: prompt.continuation() };
    const terms = { mayEdit, resume, cwd: brief.assignment?.cwd, isOffline: seat?.isOffline };
    const { response, ...traces } = adapter.usesCheckout
      ? await inCheckout(question.brief, mayEdit, host, (dir) => call({ dir, ...terms }))
      : { response: await call() };
    const { text, finish, failure, conversation } = response;
    if (finish === "error") return { result: { ...failed(text), ...(failure && { failure }) }, usage };
    const known: Call = {
      ...access,
      ...traces,
      ...(finish !== "stop" && { isCutOff: true }),
      ...(conversation !== undefined && { conversation: { agent: name, state: conversation } }),
    };
    return { result: readReply(question, host.conceal(text.toWellFormed()), known, host.objects), usage };
  } catch (error) {
    return { result: failed(error), usage };
  }
}

const usageOf = (agent: string, given: Response["usage"] = {}): Usage => ({
  agent,
  inputTokens: given.inputTokens ?? 0,
  cachedTokens: given.cachedTokens ?? 0,
  outputTokens: given.outputTokens ?? 0,
  costUsd: given.costUsd ?? null,
});

/** An agent that continues its conversation needs no messages, and few need a schema, so each is made on demand. */
function requestFor(step: string, question: Question, prompt: Prompt, checkout?: Checkout): ModelRequest {
  let messages: Message[] | undefined;
  return {
    step,
    call: question.call,
    ...(checkout && { checkout }),
    get messages() {
      messages ??= prompt.messages();
      return messages;
    },
    get schema() {
      return schemaOf(question, !checkout && mayRead(question));
    },
  };
}

async function complete({ adapter, timeoutMs }: Agent, request: ModelRequest, options: CallOptions): Promise<Response> {
  const terms = {
    timeoutMs,
    graceMs: adapter.usesCheckout ? WIND_DOWN_MS : 0,
    outer: options.signal,
    complaint: "The model did not answer",
  };
  const response = v.safeParse(
    Response,
    await withDeadline(terms, async (signal) => adapter.complete(request, { ...options, signal })),
  );
  if (!response.success) throw new Error(`The adapter's response is unusable. ${describeIssue(response.issues[0])}`);
  return response.output;
}
