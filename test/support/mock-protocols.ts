// The four wire protocols that the mock model server speaks, as far as the clients under test need them.

/** What every reply reports. The cached tokens are part of the input, and the reasoning is part of the output. */
export const TOKENS = { input: 1000, cached: 800, output: 50, reasoning: 20 };

export type Action = { write: string; content: string } | { run: string } | { tool: string; input: object };
export type Utterance = Action | { say: string; isTruncated?: boolean };

interface Protocol {
  readonly path: RegExp;
  /** The server-sent events of a reply. The last two are what a stream that ends early lacks. */
  events(utterance: Utterance, body): object[];
  /** The whole reply, for a client or a server that does not stream. */
  whole(utterance: Utterance): object;
  error(status: number, message: string): object;
}

let lastId = 0;
const nextId = (prefix: string) => `${prefix}_${++lastId}`;

/** Claude Code and opencode both speak this protocol, each with its own names for the tools. */
function anthropicTool(action: Action, { tools = [] }) {
  if ("tool" in action) return { name: action.tool, input: action.input };
  const isOpencode = tools.some(({ name }) => name === "read");
  if ("run" in action)
    return { name: isOpencode ? "bash" : "Bash", input: { command: action.run, description: "Run" } };
  return isOpencode
    ? { name: "write", input: { filePath: action.write, content: action.content } }
    : { name: "Write", input: { file_path: action.write, content: action.content } };
}

const anthropic: Protocol = {
  path: /\/v1\/messages$/,
  events(utterance, body) {
    const usage = { input_tokens: TOKENS.input - TOKENS.cached, cache_read_input_tokens: TOKENS.cached };
    const tool = "say" in utterance ? null : anthropicTool(utterance, body);
    return [
      {
        type: "message_start",
        message: {
          id: nextId("msg"),
          type: "message",
          role: "assistant",
          model: body.model,
          content: [],
          usage: { ...usage, cache_creation_input_tokens: 0, output_tokens: 1 },
        },
      },
      {
        type: "content_block_start",
        index: 0,
        content_block: tool
          ? { type: "tool_use", id: nextId("toolu"), name: tool.name, input: {} }
          : { type: "text", text: "" },
      },
      {
        type: "content_block_delta",
        index: 0,
        delta: tool
          ? { type: "input_json_delta", partial_json: JSON.stringify(tool.input) }
          : { type: "text_delta", text: utterance.say },
      },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: tool ? "tool_use" : utterance.isTruncated ? "max_tokens" : "end_turn" },
        usage: { output_tokens: TOKENS.output },
      },
      { type: "message_stop" },
    ];
  },
  whole(utterance) {
    const [{ message }, , , , { delta, usage }] = this.events(utterance, {});
    const content = [{ type: "text", text: utterance.say }];
    return { ...message, ...delta, content, usage: { ...message.usage, ...usage } };
  },
  error: (status, message) => ({
    type: "error",
    error: {
      type:
        { 400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error",
      message,
    },
  }),
};

function responsesItem(utterance: Utterance) {
  if ("say" in utterance) {
    const content = [{ type: "output_text", text: utterance.say, annotations: [] }];
    return { type: "message", id: nextId("msg"), role: "assistant", content };
  }
  const call = { id: nextId("item"), call_id: nextId("call") };
  if ("run" in utterance) {
    return { ...call, type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd: utterance.run }) };
  }
  const lines = utterance.content.replace(/\n$/, "").replace(/^/gm, "+");
  const input = `*** Begin Patch\n*** Add File: ${utterance.write}\n${lines}\n*** End Patch\n`;
  return { ...call, type: "custom_tool_call", name: "apply_patch", input };
}

const openAiError = (status: number, message: string) => {
  const code = /quota/.test(message) ? "insufficient_quota" : status === 429 ? "rate_limit_exceeded" : null;
  return { error: { message, type: code ?? "invalid_request_error", code } };
};

const responses: Protocol = {
  path: /\/v1\/responses$/,
  events(utterance, { model }) {
    const response = { id: nextId("resp"), created_at: 1, model };
    const item = responsesItem(utterance);
    const usage = {
      input_tokens: TOKENS.input,
      input_tokens_details: { cached_tokens: TOKENS.cached },
      output_tokens: TOKENS.output,
      output_tokens_details: { reasoning_tokens: TOKENS.reasoning },
      total_tokens: TOKENS.input + TOKENS.output,
    };
    const deltas = [
      { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
      { type: "response.output_text.delta", item_id: item.id, output_index: 0, content_index: 0, delta: utterance.say },
    ];
    return [
      { type: "response.created", response },
      ...("say" in utterance ? deltas : []),
      { type: "response.output_item.done", output_index: 0, item },
      utterance.isTruncated
        ? {
            type: "response.incomplete",
            response: { ...response, usage, incomplete_details: { reason: "max_output_tokens" } },
          }
        : { type: "response.completed", response: { ...response, usage } },
    ];
  },
  whole(utterance) {
    return { ...this.events(utterance, { model: "mock" }).at(-1).response, output: [responsesItem(utterance)] };
  },
  error: openAiError,
};

const CHAT_USAGE = {
  prompt_tokens: TOKENS.input,
  prompt_tokens_details: { cached_tokens: TOKENS.cached },
  completion_tokens: TOKENS.output,
  completion_tokens_details: { reasoning_tokens: TOKENS.reasoning },
};

const chatFinish = ({ isTruncated }) => (isTruncated ? "length" : "stop");

export const chatCompletions: Protocol = {
  path: /\/v1\/chat\/completions$/,
  events(utterance, { model, stream_options }) {
    const chunk = { id: nextId("chat"), created: 1, model };
    return [
      { ...chunk, choices: [{ index: 0, delta: { role: "assistant", content: utterance.say } }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason: chatFinish(utterance) }] },
      { ...chunk, choices: [], ...(stream_options?.include_usage && { usage: CHAT_USAGE }) },
    ];
  },
  whole: (utterance) => ({
    choices: [{ message: { role: "assistant", content: utterance.say }, finish_reason: chatFinish(utterance) }],
    usage: CHAT_USAGE,
  }),
  error: openAiError,
};

function googlePart(utterance: Utterance) {
  if ("say" in utterance) return { text: utterance.say };
  if ("run" in utterance) return { functionCall: { name: "run_shell_command", args: { command: utterance.run } } };
  return { functionCall: { name: "write_file", args: { file_path: utterance.write, content: utterance.content } } };
}

const google: Protocol = {
  path: /:streamGenerateContent$/,
  events(utterance) {
    const candidate = (part: object) => ({ index: 0, content: { role: "model", parts: [part] } });
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      cachedContentTokenCount: TOKENS.cached,
      candidatesTokenCount: TOKENS.output - TOKENS.reasoning,
      thoughtsTokenCount: TOKENS.reasoning,
      totalTokenCount: TOKENS.input + TOKENS.output,
    };
    const finishReason = utterance.isTruncated ? "MAX_TOKENS" : "STOP";
    return [
      { candidates: [candidate(googlePart(utterance))] },
      { candidates: [candidate({ text: "" })] },
      { candidates: [{ ...candidate({ text: "" }), finishReason }], usageMetadata },
    ];
  },
  whole(utterance) {
    const [{ candidates }, , last] = this.events(utterance, {});
    return { ...last, candidates: [{ ...last.candidates[0], ...candidates[0] }] };
  },
  error: (code, message) => ({
    error: {
      code,
      message,
      status: { 400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" }[code] ?? "INTERNAL",
    },
  }),
};

export const PROTOCOLS = [anthropic, responses, chatCompletions, google];
