import { describe, expect, onTestFinished, test, vi } from "vitest";
import { enforceable } from "../../src/models/http/schema.ts";
import { createAdapter } from "../../src/models/presets.ts";
import { schemaOf } from "../../src/runtime/prompt/schema.ts";
import { ask, FAKE_KEY, HTTP_PRESETS, ONE_REPLY, providerEnv } from "../support/mock-models.ts";
import { startMock } from "../support/mock-server.ts";

const DONE = { say: "done" };
const schema = schemaOf({ type: "code", brief: {} }, true);

async function start(preset, turns) {
  const mock = await startMock(turns);
  onTestFinished(() => mock.close());
  return { ...mock, adapter: await createAdapter("mine", preset, { root: "/", env: providerEnv(mock.url) }) };
}

describe.each([
  ["anthropic", "/v1/messages", (body) => body.output_config?.format.schema, 0.00159],
  ["openai", "/v1/responses", (body) => body.text?.format?.schema, 0.00085],
  [
    "google",
    "/v1beta/models/gemini-2.5-pro:streamGenerateContent",
    (body) => body.generationConfig.responseJsonSchema,
    0.00085,
  ],
  ["openai-compatible", "/v1/chat/completions", (body) => body.response_format?.json_schema.schema, null],
])("%s", (provider, path, schemaIn, costUsd) => {
  const preset = HTTP_PRESETS[provider];

  test("sends the key, the limit and the schema to its own route, and prices the reply", async () => {
    const { adapter, requests } = await start({ ...preset, maxOutputTokens: 1234 }, [DONE]);
    const warn = vi.spyOn(console, "warn");
    onTestFinished(() => warn.mockRestore());
    expect((await ask(adapter, { schema })).usage.costUsd).toEqual(costUsd && expect.closeTo(costUsd, 9));
    expect(requests[0].path).toBe(path);
    expect(Object.values(requests[0].headers).join()).toContain(FAKE_KEY);
    expect(requests[0].raw).toMatch(/"max_?(?:output_?)?tokens":1234/i);
    expect(Object.keys(schemaIn(requests[0].body).properties)).toEqual(["summary", "changes", "needs", "read"]);
    expect(warn).not.toHaveBeenCalled();
  });

  test("goes without a schema that the server refuses, from then on", async () => {
    const { adapter, requests } = await start(preset, [{ status: 400, message: "Unknown response_format" }, DONE]);
    for (const _ of [1, 2]) expect(await ask(adapter, { schema })).toMatchObject({ text: "done", finish: "stop" });
    expect(requests.map(({ body }) => schemaIn(body) !== undefined)).toEqual([true, false, false]);
  });

  test("leaves a rate limit to the caller, with its wait and at no cost", async () => {
    const { adapter, requests } = await start(preset, [{ status: 429, headers: { "retry-after": "90" } }]);
    expect(await ask(adapter, { schema })).toMatchObject({
      failure: { kind: "rate-limit", retryAfterMs: 90_000 },
      usage: { costUsd: 0 },
    });
    expect(requests).toHaveLength(1);
  });

  test("reads a plain JSON answer without asking again", async () => {
    const whole = { say: "{}", isWhole: true };
    const { adapter, requests } = await start(preset, [whole, { ...whole, isTruncated: true }]);
    const usage = { ...ONE_REPLY, costUsd: costUsd && expect.closeTo(costUsd, 9) };
    expect(await ask(adapter, { schema })).toEqual({ text: "{}", finish: "stop", usage });
    expect((await ask(adapter)).finish).toBe("length");
    expect(requests).toHaveLength(2);
  });

  test("quotes a JSON answer that is no reply, and takes half of one for a lost connection", async () => {
    const { adapter } = await start(preset, [{ body: '{"error":"No such route"}' }, { body: '{"id":' }]);
    expect(await ask(adapter)).toMatchObject({
      text: expect.stringContaining("No such route"),
      failure: { kind: "other" },
    });
    expect((await ask(adapter)).failure).toEqual({ kind: "transient" });
  });

  test("fails on a stream that ends early, at an unknown cost", async () => {
    const { adapter } = await start(preset, [{ say: "{}", cut: "stream" }]);
    expect(await ask(adapter)).toMatchObject({
      finish: "error",
      failure: { kind: "transient" },
      usage: { costUsd: null },
    });
  });
});

test("a compatible server gets no key that the preset does not name", async () => {
  const { url, requests } = await start(HTTP_PRESETS.openai, [DONE]);
  const preset = { provider: "openai-compatible", model: "small", baseUrl: `${url}/v1/` };
  const adapter = await createAdapter("local", preset, { root: "/", env: { OPENAI_API_KEY: FAKE_KEY } });
  expect((await ask(adapter)).text).toBe("done");
  expect(requests[0].headers.authorization).toBeUndefined();
});

test("a plain JSON answer needs no finish reason", async () => {
  const body = JSON.stringify({ choices: [{ message: { content: "done" } }] });
  const { adapter } = await start(HTTP_PRESETS["openai-compatible"], [{ body }]);
  expect(await ask(adapter)).toMatchObject({ text: "done", finish: "stop" });
});

test("google's events may come as one array", async () => {
  const event = (text, finishReason?) => ({ candidates: [{ content: { parts: [{ text }] }, finishReason }] });
  const { adapter } = await start(HTTP_PRESETS.google, [{ body: JSON.stringify([event("do"), event("ne", "STOP")]) }]);
  expect(await ask(adapter)).toEqual({ text: "done", finish: "stop", usage: { costUsd: null } });
});

test.each([undefined, { prompt_tokens: 1000 }])("the usage %j is unknown, not zero", async (usage) => {
  const body = JSON.stringify({ choices: [{ message: { content: "done" }, finish_reason: "stop" }], usage });
  const { adapter } = await start({ ...HTTP_PRESETS["openai-compatible"], prices: { input: 1, output: 1 } }, [
    { body },
  ]);
  expect(await ask(adapter)).toEqual({ text: "done", finish: "stop", usage: { costUsd: null } });
});

test("a redirect is not followed", async () => {
  const elsewhere = await start(HTTP_PRESETS.anthropic, [DONE]);
  const headers = { location: `${elsewhere.url}/v1/messages` };
  const { adapter } = await start(HTTP_PRESETS.anthropic, [{ status: 307, headers }]);
  expect((await ask(adapter)).failure).toEqual({ kind: "other" });
  expect(elsewhere.requests).toEqual([]);
});

test("a server that has stopped is a transient failure, at no cost", async () => {
  const { adapter, close } = await start(HTTP_PRESETS["openai-compatible"], [DONE]);
  await close();
  expect(await ask(adapter)).toMatchObject({ failure: { kind: "transient" }, usage: { costUsd: 0 } });
});

test("anthropic is told to cache the first message, and all but the last", async () => {
  const { adapter, requests } = await start(HTTP_PRESETS.anthropic, [DONE]);
  await ask(adapter, { messages: ["system", "user", "assistant", "user"].map((role) => ({ role, content: role })) });
  const { system, messages } = requests[0].body;
  const blocks = [...system, ...messages.flatMap(({ content }) => content)];
  expect(blocks.map((block) => "cache_control" in block)).toEqual([true, false, true, false]);
});

test("a local server's grammar gives a change its content or its edits, never both", async () => {
  const { adapter, requests } = await start(HTTP_PRESETS["openai-compatible"], [DONE]);
  await ask(adapter, { schema });
  const { anyOf } = requests[0].body.response_format.json_schema.schema.properties.changes.items;
  expect(anyOf.map(({ properties }) => ["content", "edits"].filter((key) => key in properties))).toEqual([
    ["edits"],
    ["content"],
  ]);
});

describe("an enforceable schema", () => {
  const nodesOf = (node) => [
    node,
    ...[...Object.values(node.properties ?? {}), ...(node.anyOf ?? []), node.items].filter(Boolean).flatMap(nodesOf),
  ];

  test.each(["plan", "code", "score", "work"])("to %s meets the rules of OpenAI's strict mode", (type) => {
    const brief = {
      assignment: { schema: { type: "object", properties: { n: { type: "number" } }, required: ["n"] } },
    };
    const nodes = nodesOf(enforceable(schemaOf({ type, brief }, true), "null"));
    expect(nodes.filter((node) => "default" in node || "$schema" in node)).toEqual([]);
    for (const node of nodes.filter(({ type }) => type === "object")) {
      expect(node).toMatchObject({ required: Object.keys(node.properties), additionalProperties: false });
    }
  });

  test("says that a key has no value in one way only", () => {
    const [text, nothing] = [{ type: "string" }, { type: "null" }];
    const given = { type: "object", properties: { default: text, b: { anyOf: [text, nothing] } } };
    expect(enforceable(given, "omitted").properties).toEqual({ default: text, b: text });
    expect(enforceable({ ...given, required: ["default"] }, "null").properties).toEqual(given.properties);
    expect(enforceable(given, "null")).toBe(null);
  });

  test.each([
    {},
    { type: "string" },
    { type: "object" },
    { type: "object", properties: { a: { $ref: "#" } } },
    { type: "object", properties: {}, additionalProperties: { type: "string" } },
  ])("does not exist for %j", (given) => expect(enforceable(given, "null")).toBeNull());
});

describe("what real servers send", () => {
  const stream = (...events) => ({ body: events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("") });
  const response = { id: "r", created_at: 1, model: "gpt-5", usage: { input_tokens: 1000, output_tokens: 50 } };
  const responses = (...events) =>
    stream({ type: "response.created", response }, ...events.flat(), { type: "response.completed", response });
  const message = (id, delta, { phase, kind = "output_text" }) => [
    { type: "response.output_item.added", output_index: id, item: { type: "message", id: String(id), phase } },
    { type: `response.${kind}.delta`, item_id: String(id), output_index: id, content_index: 0, delta },
    { type: "response.output_item.done", output_index: id, item: { type: "message", id: String(id), phase } },
  ];
  const chunk = (delta, finish_reason) => ({ choices: [{ index: 0, delta, finish_reason }] });
  const forGood = { finish: "error", failure: { kind: "other" } };

  test.for([
    [
      "commentary before the answer",
      "openai",
      responses(message(0, "Looking.", { phase: "commentary" }), message(1, "Found.", { phase: "final_answer" })),
      { text: "Found.", finish: "stop" },
    ],
    [
      "a refusal",
      "openai",
      responses(message(0, "I cannot.", { kind: "refusal" })),
      { ...forGood, text: expect.stringMatching(/refused.*I cannot/) },
    ],
    [
      "another word for the end",
      "openai-compatible",
      stream(chunk({ content: "x" }), chunk({}, "eos")),
      { finish: "stop" },
    ],
    [
      "a bad request within a stream",
      "openai-compatible",
      stream({ error: { code: 400, message: "Too long" } }),
      forGood,
    ],
    ["a web page", "openai-compatible", { body: "<html>Sign in</html>" }, forGood],
  ])("%s", async ([, provider, turn, expected]) => {
    expect(await ask((await start(HTTP_PRESETS[provider], [turn])).adapter)).toMatchObject(expected);
  });

  test("a passing error that speaks of information does not turn the schema off", async () => {
    const { adapter, requests } = await start(HTTP_PRESETS.openai, [{ status: 500, message: "No information" }, DONE]);
    for (const _ of [1, 2]) await ask(adapter, { schema });
    expect(requests.map(({ body }) => body.text?.format?.type)).toEqual(["json_schema", "json_schema"]);
  });

  test("a schema that Google's client cannot send is left out", async () => {
    const mixed = {
      type: "object",
      properties: { a: { type: ["string", "number"], enum: ["none", 1] } },
      required: ["a"],
    };
    expect(await ask((await start(HTTP_PRESETS.google, [DONE])).adapter, { schema: mixed })).toMatchObject({
      text: "done",
    });
  });
});
