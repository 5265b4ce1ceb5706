import { match } from "ts-pattern";
import * as v from "valibot";
import type { Spend } from "../usage.ts";
import { type Call, count, events, flag, type Outcome, type Program, type Toolbox } from "./program.ts";
import { toolName } from "./tools.ts";

const TOOLS: Toolbox = {
  read: ["Read", "Grep", "Glob"],
  edit: ["Edit", "Write", "NotebookEdit"],
  run: ["Bash"],
  web: ["WebFetch", "WebSearch"],
};

const isFileTool = (tool: string) => [...TOOLS.read, ...TOOLS.edit].includes(toolName(tool));

/** A quick retry saves a long conversation from one bad response. A longer wait is Planbound's to decide on. */
const RETRIES = 2;
const MAX_RETRY_DELAY_MS = 3000;

/** With these words it asks the model to finish a broken reply, and then reports only the last piece. */
const CONTINUATION = /cut off|token limit/i;

const ModelUsage = v.object({
  inputTokens: count,
  outputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: v.optional(v.number()),
  costBasis: v.optional(v.string()),
});

const Result = v.object({
  type: v.literal("result"),
  // `subtype` says "success" even after an API error.
  is_error: v.boolean(),
  result: v.nullish(v.string()),
  errors: v.nullish(v.array(v.string()), []),
  stop_reason: v.nullish(v.string()),
  api_error_status: v.nullish(v.number()),
  session_id: v.string(),
  // The other totals cover the whole conversation.
  model_usage_since_last_result: v.optional(v.record(v.string(), ModelUsage)),
});

const Block = v.object({
  type: v.string(),
  id: v.optional(v.string(), ""),
  name: v.optional(v.string(), ""),
  text: v.optional(v.string(), ""),
  tool_use_id: v.optional(v.string(), ""),
  is_error: v.optional(v.boolean()),
  content: v.fallback(v.string(), ""),
});
const message = v.object({ model: v.optional(v.string()), content: v.array(Block) });

const Event = v.variant("type", [
  Result,
  v.object({ type: v.literal("assistant"), message }),
  v.object({ type: v.literal("user"), message, isSynthetic: v.optional(v.boolean()) }),
  v.object({
    type: v.literal("system"),
    subtype: v.literal("api_retry"),
    retry_delay_ms: v.number(),
    error_status: v.nullish(v.number()),
    error: v.fallback(v.string(), "error"),
  }),
]);

function argsFor({ model, mayEdit, tools, resume, args }: Call): string[] {
  // The mode lets file tools work inside the checkout. Allowing them by name would say more than that.
  const approved = tools.filter((tool) => !isFileTool(tool));
  return [
    ...["-p", "--output-format", "stream-json", "--verbose"],
    ...["--restricted", "--strict-mcp-config", "--disable-slash-commands"],
    ...["--permission-prompts", "none", "--permission-mode", mayEdit ? "acceptEdits" : "dontAsk"],
    `--tools=${[...new Set(tools.map(toolName))].join(",")}`,
    ...approved.map((tool) => `--allowedTools=${tool}`),
    ...flag("--model", model),
    ...flag("--resume", resume?.id),
    ...args,
  ];
}

const spendOf = ([model, usage]: [string, v.InferOutput<typeof ModelUsage>]): Spend => ({
  input: usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
  cacheRead: usage.cacheReadInputTokens,
  cacheWrite: usage.cacheCreationInputTokens,
  output: usage.outputTokens,
  listed: { provider: "anthropic", model },
  isTotal: true,
  // For a model that it does not know, its figure is a guess.
  costUsd: usage.costBasis === "list" ? usage.costUSD : undefined,
});

function endingOf(result: v.InferOutput<typeof Result>, isFragment: boolean): Outcome["ending"] {
  const { is_error, stop_reason, api_error_status: status } = result;
  const text = result.result ?? result.errors.join("\n");
  if (is_error && /output token maximum/i.test(text)) return { text: "", finish: "length" };
  if (is_error) return { fault: { message: text || "claude failed, and did not say why.", status } };
  if (stop_reason === "refusal") return { fault: { message: `The model declined. ${text}`, kind: "other" } };
  return { text, finish: isFragment || stop_reason === "max_tokens" ? "length" : "stop" };
}

export const claude: Program = {
  npmPackage: "@anthropic-ai/claude-code",
  tools: TOOLS,
  unknownConversation: /No conversation found/,
  objection({ tools = [] }) {
    const narrowed = tools.find((tool) => tool !== toolName(tool) && isFileTool(tool));
    return narrowed && `cannot narrow a file tool, as in "${narrowed}". Name it plainly, and use "allow" or "protect".`;
  },
  start(call) {
    const toolNames = new Map<string, string>();
    let result: v.InferOutput<typeof Result> | undefined;
    let [hasAnswered, isFragment] = [false, false];
    return {
      args: argsFor(call),
      env: { CLAUDE_CODE_MAX_RETRIES: String(RETRIES), DISABLE_AUTOUPDATER: "1" },
      onStdoutLine: events(Event, (event) =>
        match(event)
          .with({ type: "assistant" }, ({ message }) => {
            hasAnswered ||= message.model !== "<synthetic>";
            for (const { type, id, name } of message.content) if (type === "tool_use") toolNames.set(id, name);
          })
          .with({ type: "user", isSynthetic: true }, ({ message }) => {
            isFragment ||= message.content.some(({ text }) => CONTINUATION.test(text));
          })
          .with({ type: "user" }, ({ message }) => {
            isFragment = false;
            for (const { tool_use_id, is_error, content } of message.content) {
              call.usedTool(toolNames.get(tool_use_id) ?? "", is_error ? content : undefined);
            }
          })
          .with({ type: "system" }, ({ retry_delay_ms: retryAfterMs, error_status: status, error }) => {
            if (retryAfterMs <= MAX_RETRY_DELAY_MS) return;
            call.giveUp({
              message: `API Error: ${status ?? ""} ${error}`,
              status,
              retryAfterMs,
              presumed: "transient",
            });
          })
          .with({ type: "result" }, (given) => {
            result = given;
          })
          .exhaustive(),
      ),
      conclude() {
        if (!result) return { spends: hasAnswered ? null : [] };
        const usage = result.model_usage_since_last_result;
        return {
          ending: endingOf(result, isFragment),
          spends: usage ? Object.entries(usage).map(spendOf) : hasAnswered ? null : [],
          conversation: { id: result.session_id },
        };
      },
    };
  },
};
