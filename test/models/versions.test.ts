// Other versions of the agent CLIs print less than the tested ones.
import { expect, test } from "vitest";
import { ask, ONE_REPLY } from "../support/mock-models.ts";
import { stage } from "./stage.ts";

const UNKNOWN = { costUsd: null };
const counted = (costUsd) => ({ ...ONE_REPLY, costUsd: costUsd && expect.closeTo(costUsd, 9) });

const claude = (fields = {}) => [{ type: "result", is_error: false, result: "hello", ...fields }];
const modelUsage = { mine: { inputTokens: 200, outputTokens: 50, cacheReadInputTokens: 800, costUSD: 0.25 } };
const usage = { input_tokens: 200, output_tokens: 50, cache_read_input_tokens: 800 };

const codex = (usage?, ...before) => [
  ...before,
  { type: "item.completed", item: { type: "agent_message", text: "hello" } },
  { type: "turn.completed", usage },
];

const geminiSays = (content) => ({ type: "message", role: "assistant", content, delta: true });
const gemini = (stats?, ...before) => [
  { type: "init", model: "gemini-2.5-pro" },
  ...before,
  ...["hel", "lo"].map(geminiSays),
  { type: "result", status: "success", stats },
];
const flat = { total_tokens: 1050, input_tokens: 1000, output_tokens: 30, cached: 800, input: 200 };

const opencode = (part) => [
  { type: "step_start" },
  { type: "text", part: { text: "hello" } },
  { type: "step_finish", part },
];

test.concurrent.for([
  ["claude", "no usage or session", claude(), UNKNOWN],
  ["claude", "empty usage", claude({ model_usage_since_last_result: {}, total_cost_usd: 0 }), UNKNOWN],
  ["claude", "reshaped extras", claude({ session_id: null, errors: [{}], modelUsage: { mine: {} } }), UNKNOWN],
  ["claude", "modelUsage", claude({ modelUsage }), counted(0.25)],
  ["claude", "usage", claude({ usage, total_cost_usd: 0.5 }), counted(0.5)],
  ["claude", "only a cost", claude({ total_cost_usd: 0.5 }), { costUsd: 0.5 }],
  ["codex", "no usage or thread", codex(), UNKNOWN],
  ["codex", "null usage", codex(null), UNKNOWN],
  ["codex", "no output count", codex({ input_tokens: 1000 }), UNKNOWN],
  ["codex", "an edit with no status", codex(null, { type: "item.completed", item: { type: "file_change" } }), UNKNOWN],
  ["gemini", "flat stats and no recording", gemini(flat), counted(0.00085)],
  ["gemini", "an empty list of models", gemini({ ...flat, models: {} }), counted(0.00085)],
  ["gemini", "no stats", gemini(), UNKNOWN],
  ["gemini", "no output count", gemini({ input_tokens: 1000 }), UNKNOWN],
  ["gemini", "a remark before a tool", gemini({}, geminiSays("Looking."), { type: "tool_use" }), UNKNOWN],
  ["opencode", "no tokens or reason", opencode({}), UNKNOWN],
  ["opencode", "no output count", opencode({ reason: "stop", tokens: { input: 1000 } }), UNKNOWN],
  [
    "opencode",
    "no cache counts",
    opencode({ cost: 0.5, tokens: { input: 1000, output: 50 } }),
    { ...counted(0.5), cachedTokens: 0 },
  ],
])("%s replies with %s", async ([cli, , stdout, usage], { onTestFinished }) => {
  const { adapter, dir, remove } = await stage({ cli }, [{ stdout }]);
  onTestFinished(remove);
  expect(await ask(adapter, { dir })).toEqual({ text: "hello", finish: "stop", usage });
});

test("claude's totals are not taken for a resumed call's usage", async ({ onTestFinished }) => {
  const stdout = claude({ session_id: "id-1", modelUsage, usage, total_cost_usd: 0.5 });
  const { adapter, dir, remove } = await stage({ cli: "claude" }, [{ stdout }]);
  onTestFinished(remove);
  const { conversation } = await ask(adapter, { dir });
  expect((await ask(adapter, { dir, resume: { conversation, message: "Go on." } })).usage).toEqual(UNKNOWN);
});

test("a program that exits 0 with nothing recognisable has an unknown cost", async ({ onTestFinished }) => {
  const { adapter, dir, remove } = await stage({ cli: "codex" }, [{}]);
  onTestFinished(remove);
  const { finish, usage } = await ask(adapter, { dir });
  expect([finish, usage]).toEqual(["error", UNKNOWN]);
});
