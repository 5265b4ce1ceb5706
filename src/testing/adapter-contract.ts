import assert from "node:assert/strict";
import { mkdtempDisposable, readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FailureKind, ModelAdapter, ModelRequest, ModelResponse } from "../models/types.ts";

/** How the model behind an adapter behaves, on every call. */
export type Scenario =
  | { readonly type: "reply"; readonly text: string }
  /** Writes a file in the checkout, then replies. */
  | { readonly type: "edit"; readonly path: string; readonly content: string; readonly text: string }
  /** Reaches its output limit after this text. */
  | { readonly type: "truncated"; readonly text: string }
  /** Loses its connection after this text. */
  | { readonly type: "cut"; readonly text: string }
  | { readonly type: "refused"; readonly status: number; readonly message: string }
  | { readonly type: "silent" };

export interface Backend {
  readonly adapter: ModelAdapter;
  /** Everything that has reached the model so far, as text. */
  received(): string | Promise<string>;
  /** What the model reports for one reply, if it counts tokens. */
  readonly tokens?: { readonly inputTokens: number; readonly cachedTokens: number; readonly outputTokens: number };
  close?(): void | Promise<void>;
}

/** Makes an adapter whose model follows the scenario. An adapter that takes a key must be given this one. */
export type Connect = (scenario: Scenario, key: string) => Backend | Promise<Backend>;

export interface Check {
  readonly name: string;
  /** For leaving out what a back end cannot do, such as "edit" for a model without a checkout. */
  readonly scenario: Scenario["type"];
  run(): Promise<void>;
}

interface Trial extends Backend {
  readonly dir: string;
  ask(options?: { signal?: AbortSignal; after?: ModelResponse }): Promise<ModelResponse>;
}

const KEY = "contract-key-4f9c1d7e";
const REPLY = '{"answer":"naïve ✓"}';
const [RULES, QUESTION, FOLLOW_UP] = ["Answer in JSON.", "What is the word?", "Say it once more."];
const SCHEMA = { type: "object", properties: { answer: { type: "string" } }, required: ["answer"] };
const PATIENCE_MS = 30_000;
const ABORT_MS = 5000;

function requestFor({ usesCheckout }: ModelAdapter, dir: string, after?: ModelResponse): ModelRequest {
  const opening = [
    { role: "system", content: RULES },
    { role: "user", content: QUESTION },
  ] as const;
  const resume = after?.conversation === undefined ? null : { conversation: after.conversation, message: FOLLOW_UP };
  return {
    step: "coder",
    call: after ? 2 : 1,
    messages: after
      ? [...opening, { role: "assistant", content: after.text }, { role: "user", content: FOLLOW_UP }]
      : opening,
    schema: SCHEMA,
    // A conversation comes back from the journal, as JSON.
    ...(usesCheckout && { checkout: { dir, mayEdit: true, resume: JSON.parse(JSON.stringify(resume)) } }),
  };
}

function assertReply({ text, finish, usage }: ModelResponse, tokens?: Backend["tokens"]): void {
  assert.deepEqual({ text: text.trim(), finish }, { text: REPLY, finish: "stop" });
  if (!tokens) return;
  const { inputTokens, cachedTokens, outputTokens } = usage ?? {};
  assert.deepEqual({ inputTokens, cachedTokens, outputTokens }, tokens);
}

type Clause = readonly [name: string, scenario: Scenario, verify: (trial: Trial) => Promise<void>];

const refusal = (name: string, status: number, message: string, kind: FailureKind): Clause => [
  name,
  { type: "refused", status, message },
  async ({ ask }) => {
    const response = await ask();
    assert.deepEqual([response.finish, response.failure?.kind], ["error", kind], JSON.stringify(response));
    assert.notEqual(response.text.trim(), "", "The failure must say what went wrong.");
    assert.ok(!JSON.stringify(response).includes(KEY), "The response holds the key.");
  },
];

const CLAUSES: readonly Clause[] = [
  [
    "sends every message, and returns the reply with its tokens",
    { type: "reply", text: REPLY },
    async ({ ask, received, tokens }) => {
      assertReply(await ask(), tokens);
      const sent = await received();
      for (const text of [RULES, QUESTION]) assert.ok(sent.includes(text), `"${text}" did not reach the model.`);
    },
  ],
  [
    "follows up on a reply, and counts only the new call",
    { type: "reply", text: REPLY },
    async ({ ask, received, tokens }) => {
      assertReply(await ask({ after: await ask() }), tokens);
      assert.ok((await received()).includes(FOLLOW_UP), "The follow-up did not reach the model.");
    },
  ],
  [
    "returns a reply that does not fit the schema as it is",
    { type: "reply", text: "Not JSON {" },
    async ({ ask }) => {
      const { text, finish } = await ask();
      assert.deepEqual([text.trim(), finish], ["Not JSON {", "stop"]);
    },
  ],
  [
    "edits in the checkout",
    { type: "edit", path: "note.txt", content: "edited\n", text: REPLY },
    async ({ ask, dir }) => {
      assertReply(await ask());
      assert.equal(await readFile(join(dir, "note.txt"), "utf8"), "edited\n");
    },
  ],
  [
    "marks a reply that reached the output limit",
    { type: "truncated", text: REPLY },
    async ({ ask }) => assert.equal((await ask()).finish, "length"),
  ],
  [
    "reports a cut stream as transient, even if the text so far looks whole",
    { type: "cut", text: REPLY },
    async ({ ask }) => {
      const response = await ask();
      assert.deepEqual([response.finish, response.failure?.kind], ["error", "transient"], JSON.stringify(response));
    },
  ],
  refusal("reports a bad key as a login failure, without repeating it", 401, `Invalid API key: ${KEY}`, "login"),
  refusal("reports a rate limit", 429, "Rate limit reached.", "rate-limit"),
  refusal("reports an overloaded server as transient", 503, "Overloaded.", "transient"),
  [
    "stops waiting for a silent model when aborted",
    { type: "silent" },
    async ({ ask, received }) => {
      const controller = new AbortController();
      // Rejecting and resolving with an error are both fine.
      const ending = ask({ signal: controller.signal }).then(
        ({ finish }) => finish,
        () => "error",
      );
      const deadline = performance.now() + PATIENCE_MS;
      while (!(await received()) && performance.now() < deadline) await sleep(10);
      controller.abort();
      assert.equal(await Promise.race([ending, sleep(ABORT_MS, "still waiting", { ref: false })]), "error");
      assert.ok(await received(), "The request did not reach the model.");
    },
  ],
];

/** What Planbound relies on in a `ModelAdapter`, as checks for any test runner. Each rejects if it is broken. */
export const adapterContract = (connect: Connect): Check[] =>
  CLAUSES.map(([name, scenario, verify]) => ({
    name,
    scenario: scenario.type,
    async run() {
      const backend = await connect(scenario, KEY);
      const { adapter, tokens } = backend;
      await using scratch = await mkdtempDisposable(join(tmpdir(), "planbound-contract-"));
      const dir = scratch.path;
      const ask: Trial["ask"] = async ({ signal = AbortSignal.timeout(PATIENCE_MS), after } = {}) =>
        adapter.complete(requestFor(adapter, dir, after), { signal });
      try {
        await verify({ adapter, tokens, received: () => backend.received(), dir, ask });
      } finally {
        await backend.close?.();
      }
    },
  }));
