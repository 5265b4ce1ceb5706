// What each real program prints in each situation, cut down to the fields that matter. test/real checks the originals.

export interface Take {
  readonly stdout?: readonly object[];
  /** Printed a second after the rest. */
  readonly later?: readonly object[];
  readonly stderr?: string;
  readonly exit?: number | "never";
  readonly write?: Record<string, string>;
  /** Gemini's record of the model's responses. */
  readonly recording?: readonly object[];
}

interface Repertoire {
  /** `turn` counts the replies of the conversation, from 1. */
  reply(text: string, turn?: number): Take;
  truncated(text: string): Take;
  cut(text: string): Take;
  refused(status: number, message: string): Take;
  /** The events of one edit, to go before a reply. */
  edit(error?: string): object[];
  readonly forgotten: Take;
}

export const claudeResult = (fields: object, turn = 1, costBasis = "list") => {
  const usage = (turns: number) => ({
    "claude-sonnet-4-6": {
      inputTokens: 100 * turns,
      cacheCreationInputTokens: 100 * turns,
      cacheReadInputTokens: 800 * turns,
      outputTokens: 50 * turns,
      costUSD: 0.5 * turns,
      costBasis,
    },
  });
  return {
    type: "result",
    subtype: "success",
    is_error: false,
    stop_reason: "end_turn",
    session_id: "id-1",
    modelUsage: usage(turn),
    model_usage_since_last_result: usage(1),
    ...fields,
  };
};

const claudeFailure = (fields: object): Take => ({ stdout: [claudeResult({ is_error: true, ...fields })], exit: 1 });

const claude: Repertoire = {
  reply: (result, turn) => ({ stdout: [claudeResult({ result }, turn)] }),
  truncated: () => claudeFailure({ result: "API Error: Claude's response exceeded the 32000 output token maximum." }),
  cut: () => claudeFailure({ result: "API Error: Connection lost mid-response." }),
  refused: (status, message) =>
    claudeFailure({ result: `API Error: ${message}`, api_error_status: status, model_usage_since_last_result: {} }),
  edit: (error) => [
    { type: "assistant", message: { content: [{ type: "tool_use", id: "t", name: "Write" }] } },
    {
      type: "user",
      message: { content: [{ type: "tool_result", tool_use_id: "t", is_error: Boolean(error), content: error }] },
    },
  ],
  forgotten: {
    ...claudeFailure({ errors: ["No conversation found"] }),
    stderr: "No conversation found with session ID",
  },
};

const codexTurn = (...events: object[]) => [{ type: "thread.started", thread_id: "id-1" }, ...events];
const codexSays = (text: string) => ({ type: "item.completed", item: { type: "agent_message", text } });
const codexFailure = (message: string, ...before: object[]): Take => ({
  stdout: codexTurn(...before, { type: "error", message }, { type: "turn.failed", error: { message } }),
  exit: 1,
});

const codex: Repertoire = {
  reply: (text, turn = 1) => ({
    stdout: codexTurn(
      { type: "item.completed", item: { type: "error", message: "Model metadata not found." } },
      codexSays("An earlier remark."),
      codexSays(text),
      {
        type: "turn.completed",
        usage: { input_tokens: 1000 * turn, cached_input_tokens: 800 * turn, output_tokens: 50 * turn },
      },
    ),
  }),
  truncated: (text) => codexFailure("Incomplete response returned, reason: max_output_tokens", codexSays(text)),
  cut: () => codexFailure("stream disconnected before completion: Transport error"),
  refused(status, message) {
    const cause = `unexpected status ${status}: ${message}`;
    const retrying = codexTurn({ type: "error", message: `Reconnecting... 1/5 (${cause})` });
    return status < 500 ? { stdout: retrying, exit: "never" } : codexFailure(cause);
  },
  edit: (error) => [{ type: "item.completed", item: { type: "file_change", status: error ? "failed" : "completed" } }],
  forgotten: { stderr: "Error: thread/resume failed: no rollout found for thread id", exit: 1 },
};

const geminiTurn = (text: string, result: object) => [
  { type: "init", session_id: "id-1" },
  { type: "message", role: "assistant", content: `Abandoned text. ${text}`, delta: true },
  { type: "result", ...result },
];

export const geminiReply = (text: string, finishReason: string): Take => {
  const response = (parts: object[], ending: object) => ({
    method: "generateContentStream",
    response: [{ candidates: [{ content: { parts } }] }, { candidates: [ending] }],
  });
  const tokens = { total_tokens: 1050, input_tokens: 1000, output_tokens: 30, cached: 800 };
  return {
    stdout: geminiTurn(text, { status: "success", stats: { models: { "gemini-2.5-pro": tokens } } }),
    recording: [
      response([{ text: "Abandoned text. " }], {}),
      response([{ text: "Thinking.", thought: true }, { text }], { finishReason }),
    ],
  };
};

export const geminiFailure = (message: string, exit: number): Take => ({
  stdout: geminiTurn("", { status: "error", error: { message } }),
  exit,
});

const gemini: Repertoire = {
  reply: (text) => geminiReply(text, "STOP"),
  truncated: (text) => geminiReply(text, "MAX_TOKENS"),
  cut: () => geminiFailure("[API Error: terminated]", 1),
  refused: (status, message) =>
    status === 401
      ? { ...geminiFailure(`[API Error: ${message}]`, 145), stderr: "_ApiError {\n  status: 401\n}\n" }
      : { stderr: `Attempt 1 failed with status ${status}. Retrying with backoff... ${message}\n`, exit: "never" },
  edit: (error) => [
    { type: "tool_use", tool_id: "t", tool_name: "write_file" },
    { type: "tool_result", tool_id: "t", status: error ? "error" : "success", error: error && { message: error } },
  ],
  forgotten: { stderr: "Error resuming session: No previous sessions found for this project.", exit: 42 },
};

const opencodeStart = (text: string) => [
  { type: "step_start", sessionID: "id-1" },
  { type: "text", part: { text } },
];

export const opencodeStep = (text: string, reason: string, cost = 0.5) => [
  ...opencodeStart(text),
  {
    type: "step_finish",
    part: { reason, cost, tokens: { input: 200, output: 30, reasoning: 20, cache: { read: 800, write: 0 } } },
  },
];

const opencode: Repertoire = {
  reply: (text) => ({ stdout: opencodeStep(text, "stop") }),
  truncated: (text) => ({ stdout: opencodeStep(text, "length") }),
  cut: (text) => ({ stdout: Array(4).fill(opencodeStart(text)).flat(), exit: "never" }),
  refused: (statusCode, message) => ({
    stderr: `level=ERROR message="stream error" small=false agent=planbound error.error="AI_APICallError: ${message}"\n`,
    ...(statusCode === 401
      ? { stdout: [{ type: "error", error: { name: "APIError", data: { message, statusCode } } }], exit: 1 }
      : { exit: "never" }),
  }),
  edit: (error) => [{ type: "tool_use", part: { tool: "write", state: { error } } }],
  forgotten: { stderr: "\u001b[91mError: \u001b[0mSession not found", exit: 1 },
};

export const TAKES = { claude, codex, gemini, opencode };

export const preceded = (events: readonly object[], take: Take): Take => ({
  ...take,
  stdout: [...events, ...take.stdout],
});
