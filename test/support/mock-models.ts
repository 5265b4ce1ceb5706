import { match } from "ts-pattern";
import type { Checkout, HttpPreset, ModelAdapter, ModelRequest } from "../../src/models/types.ts";
import type { Scenario } from "../../src/testing/adapter-contract.ts";
import { TOKENS, type Turn } from "./mock-server.ts";

export const FAKE_KEY = "made-up-key-0123";

/** The usage that an adapter must report for one of the mock's replies. */
export const ONE_REPLY = { inputTokens: TOKENS.input, cachedTokens: TOKENS.cached, outputTokens: TOKENS.output };

export const HTTP_PRESETS: Record<HttpPreset["provider"], HttpPreset> = {
  anthropic: { provider: "anthropic", model: "claude-sonnet-4-6" },
  openai: { provider: "openai", model: "gpt-5" },
  google: { provider: "google", model: "gemini-2.5-pro" },
  "openai-compatible": { provider: "openai-compatible", model: "gpt-5", apiKeyEnv: "OPENAI_API_KEY" },
};

/** Aims every provider at the mock, by its usual variables. */
export const providerEnv = (url: string, key = FAKE_KEY) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: key,
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: key,
  GOOGLE_GEMINI_BASE_URL: url,
  GEMINI_API_KEY: key,
});

export const turnsFor = (scenario: Scenario): Turn[] =>
  match(scenario)
    .with({ type: "reply" }, ({ text }) => [{ say: text }])
    .with({ type: "edit" }, ({ path, content, text }) => [{ write: path, content }, { say: text }])
    .with({ type: "truncated" }, ({ text }) => [{ say: text, isTruncated: true }])
    .with({ type: "cut" }, ({ text }) => [{ say: text, cut: "socket" }])
    .with({ type: "refused" }, ({ status, message }) => [{ status, message }])
    .with({ type: "silent" }, () => [{ silent: true }])
    .exhaustive();

type Asking = Partial<Omit<ModelRequest, "checkout"> & Checkout & { signal: AbortSignal }>;

/** One call, with a default for whatever the test does not care about. */
export const ask = (
  adapter: ModelAdapter,
  { dir, mayEdit = true, resume = null, isOffline, signal, onActivity, ...request }: Asking = {},
) =>
  adapter.complete(
    {
      step: "coder",
      call: 1,
      messages: [{ role: "user", content: "Do the task." }],
      schema: {},
      ...(dir && { checkout: { dir, mayEdit, resume, isOffline } }),
      ...request,
    },
    { signal: signal ?? AbortSignal.timeout(50_000), onActivity },
  );
