import { afterAll, describe, expect, test } from "vitest";
import { createAdapter } from "../../src/models/presets.ts";
import { writeFiles } from "../support/files.ts";
import { ask } from "../support/mock-models.ts";
import { emptyPlace } from "../support/mock-place.ts";

const place = emptyPlace();
afterAll(place.remove);
writeFiles(place.root, {
  "agent.sh": '#!/bin/sh\necho "user $PLANBOUND_STEP $PLANBOUND_MAY_EDIT $1 $PWD"',
  "plain.txt": "user",
  claude: "#!/bin/sh",
});
writeFiles(place.dir, { "agent.sh": "#!/bin/sh\necho checkout", "plain.txt": "checkout" });

test.each([
  [{ cli: "claude" }, {}, "npm install -g @anthropic-ai/claude-code"],
  [{ cli: "claude" }, { PATH: undefined }, "not on PATH"],
  [{ cli: "claude", tools: ["Bash(npm *)"] }, {}, 'Add "approval: commands"'],
  [{ cli: "claude", tools: ["Edit(src/**)"] }, {}, "cannot narrow a file tool"],
  [{ cli: "codex", tools: ["shell"] }, {}, "Remove the list"],
  [{ cli: "codex", approval: "edits" }, {}, "reads files by running commands"],
  [{ cli: "opencode", model: "gpt-5" }, {}, "PROVIDER/gpt-5"],
  [{ cli: "opencode" }, { OPENCODE_CONFIG_CONTENT: "{" }, "not a plain JSON object"],
  [{ command: "./missing.sh" }, {}, "is not a file"],
  [{ command: "./plain.txt" }, {}, "chmod +x ./plain.txt"],
  [{ command: "agent.sh" }, {}, 'start a file\'s path with "./"'],
  [{ command: "node agent.js" }, {}, 'belong in "args"'],
  [{ command: "cat", prices: { input: 1, output: 1 } }, {}, "reports no tokens"],
  [{ provider: "anthropic", model: "m" }, { ANTHROPIC_API_KEY: " " }, "Set ANTHROPIC_API_KEY"],
  [{ provider: "openai", model: "m", apiKeyEnv: "MINE" }, { OPENAI_API_KEY: "k" }, "Set MINE"],
  [{ provider: "google", model: "m", apiKeyEnv: "pasted-key" }, {}, 'Set the variable that "apiKeyEnv" names'],
  [{ provider: "openai-compatible", model: "m" }, {}, 'Set "baseUrl"'],
  [{ provider: "openai-compatible", model: "m", baseUrl: "localhost:8080" }, {}, 'Set "baseUrl"'],
  [{ provider: "openai", model: "m" }, { OPENAI_BASE_URL: "http://me:word@127.0.0.1" }, "Set OPENAI_BASE_URL"],
])("refuses %j with %j", async (preset, env, fix) => {
  await expect(createAdapter("mine", preset, { ...place, env: { ...place.env, ...env } })).rejects.toMatchObject({
    name: "Refusal",
    message: expect.toSatisfy((message) => message.startsWith('The agent "mine" ') && message.includes(fix)),
  });
});

describe("a command", () => {
  const run = async (preset, options = {}, env = place.env) =>
    ask(await createAdapter("mine", preset, { root: place.root, env }), { dir: place.dir, ...options });

  test.each([
    { command: "./agent.sh", args: ["a b"] },
    { command: "sh", args: ["agent.sh", "a b"] },
  ])("runs the user's file, in the checkout: %j", async (preset) => {
    expect(await run(preset, { step: "planner", mayEdit: false })).toEqual({
      text: `user planner 0 a b ${place.dir}\n`,
      finish: "stop",
      usage: { costUsd: null },
    });
  });

  test("is never aimed at the user's other files", async () => {
    expect((await run({ command: "cat", args: ["./plain.txt"] })).text).toBe("checkout");
  });

  test("finds no program in the checkout through a relative PATH entry", async () => {
    const response = await run({ command: "env", args: ["agent.sh"] }, {}, { PATH: `.::${place.bin}` });
    expect(response).toMatchObject({ finish: "error", text: expect.stringContaining("status 127") });
  });

  test("costs nothing only if its prices say so", async () => {
    expect((await run({ command: "cat", prices: { input: 0, output: 0 } })).usage).toEqual({ costUsd: 0 });
  });

  test("is cut off when it prints more than is kept", async () => {
    expect((await run({ command: "node", args: ["-p", '"x".repeat(17e6)'] })).finish).toBe("length");
  });
});
