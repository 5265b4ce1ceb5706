import { match } from "ts-pattern";
import * as v from "valibot";
import type { Spend } from "../usage.ts";
import {
  type Call,
  count,
  events,
  extraCount,
  flag,
  maybe,
  type Outcome,
  type Program,
  type Toolbox,
  textOr,
} from "./program.ts";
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
  cacheReadInputTokens: extraCount,
  cacheCreationInputTokens: extraCount,
  costUSD: maybe(count),
  costBasis: maybe(v.string()),
});
const UsageByModel = maybe(v.record(v.string(), ModelUsage));

const Result = v.object({
  type: v.literal("result"),
  // `subtype` says "success" even after an API error.
  is_error: v.boolean(),
  result: v.nullish(v.string()),
  errors: v.fallback(v.array(v.string()), []),
  stop_reason: maybe(v.string()),
  api_error_status: maybe(v.number()),
  session_id: maybe(v.string()),
  model_usage_since_last_result: UsageByModel,
  // These may cover the whole conversation.
  modelUsage: UsageByModel,
  usage: maybe(
    v.object({
      input_tokens: count,
      output_tokens: count,
      cache_read_input_tokens: extraCount,
      cache_creation_input_tokens: extraCount,
    }),
  ),
  total_cost_usd: maybe(count),
});
type Result = v.InferOutput<typeof Result>;

const Block = v.object({
  type: textOr(""),
  id: textOr(""),
  name: textOr(""),
  text: textOr(""),
  input: v.optional(v.unknown()),
  tool_use_id: textOr(""),
  is_error: maybe(v.boolean()),
  content: textOr(""),
});
const message = v.object({ model: maybe(v.string()), content: v.fallback(v.array(Block), []) });

const Event = v.variant("type", [
  Result,
  v.object({ type: v.literal("assistant"), message }),
  v.object({ type: v.literal("user"), message, isSynthetic: maybe(v.boolean()) }),
  v.object({
    type: v.literal("system"),
    subtype: v.literal("api_retry"),
    retry_delay_ms: v.number(),
    error_status: maybe(v.number()),
    error: textOr("error"),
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

const spendOf = ([model, usage]: [string | undefined, v.InferOutput<typeof ModelUsage>]): Spend => ({
  input: usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
  cacheRead: usage.cacheReadInputTokens,
  cacheWrite: usage.cacheCreationInputTokens,
  output: usage.outputTokens,
  listed: model ? { provider: "anthropic", model } : undefined,
  isTotal: true,
  // For a model that it does not know, its figure is a guess.
  costUsd: ((usage.costBasis ?? "list") === "list" && usage.costUSD) || undefined,
});

/** From the most exact account that the result has of this call alone, if it has one. */
function spendsOf(result: Result, { resume, model }: Call): Spend[] | undefined {
  const { model_usage_since_last_result: latest, modelUsage = {}, usage, total_cost_usd: costUSD } = result;
  if (latest) return Object.entries(latest).map(spendOf);
  if (resume) return undefined;
  if (Object.keys(modelUsage).length > 0) return Object.entries(modelUsage).map(spendOf);
  if (!usage) return undefined;
  const totals = {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cacheReadInputTokens: usage.cache_read_input_tokens,
    cacheCreationInputTokens: usage.cache_creation_input_tokens,
    costUSD,
  };
  return [spendOf([model, totals])];
}

function endingOf(result: Result, isFragment: boolean): Outcome["ending"] {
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
    let result: Result | undefined;
    let [hasAnswered, isFragment] = [false, false];
    return {
      args: argsFor(call),
      env: { CLAUDE_CODE_MAX_RETRIES: String(RETRIES), DISABLE_AUTOUPDATER: "1" },
      onStdoutLine: events(Event, (event) =>
        match(event)
          .with({ type: "assistant" }, ({ message }) => {
            hasAnswered ||= message.model !== "<synthetic>";
            for (const { id, name, input } of message.content.filter(({ type }) => type === "tool_use")) {
              toolNames.set(id, name);
              call.usingTool(name, input);
            }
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
        const { session_id: id, api_error_status: status, total_cost_usd: total } = result;
        const wasTurnedAway = status !== undefined && !hasAnswered;
        return {
          ending: endingOf(result, isFragment),
          spends: spendsOf(result, call) ?? (wasTurnedAway ? [] : null),
          costUsd: (!call.resume && total) || undefined,
          conversation: id === undefined ? undefined : { id },
        };
      },
    };
  },
};
