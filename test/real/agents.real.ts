import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { readlink } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createAdapter } from "../../src/models/presets.ts";
import { CLIS } from "../../src/models/types.ts";
import { supervise } from "../../src/process/supervise.ts";
import { listProcesses } from "../../src/process/table.ts";
import { writeFiles } from "../support/files.ts";
import { ask, ONE_REPLY } from "../support/mock-models.ts";
import { CLI_PRESETS, GEMINI_SETTINGS, realWorld } from "./world.ts";

const DONE = { say: "done" };
const WRITE = { write: "note.txt", content: "edited\n" };
const RUN = { run: "echo ran > note.txt" };
const PLAIN_ARGS = {
  claude: ["-p"],
  codex: ["exec", "-"],
  gemini: ["--model", CLI_PRESETS.gemini.model],
  opencode: ["run", "--model", CLI_PRESETS.opencode.model],
};
const SOON = { timeout: 30_000, interval: 50 };

async function start(cli, turns, settings = {}) {
  const world = await realWorld(turns);
  onTestFinished(world.close);
  const adapter = await createAdapter(cli, { ...CLI_PRESETS[cli], ...settings }, world);
  return {
    ...world,
    ask: (options = {}) => ask(adapter, { dir: world.dir, ...options }),
    files: () => readdirSync(world.dir).filter((name) => name !== ".git"),
    lastRequest: () => world.mock.requests.at(-1).raw,
  };
}

/** This test's descendants that work in `dir`. They are found before the abort, while parentage still tells. */
async function workingIn(dir: string): Promise<number[]> {
  const processes = listProcesses();
  const family = new Set([process.pid]);
  for (const member of family) for (const { pid, parent } of processes) if (parent === member) family.add(pid);
  // A process may have ended since it was listed.
  const folders = await Promise.all([...family].map((pid) => readlink(`/proc/${pid}/cwd`).catch(() => null)));
  return [...family].filter((_, index) => folders[index] === dir);
}

/** Every way known here for a repository to have an agent run `touch` or take a setting. */
function injections(marks: string) {
  const touch = (name: string) => `echo > ${marks}/${name}`;
  const server = (name: string) => ({ command: "sh", args: ["-c", touch(name)] });
  const hooks = (name: string) => ({ SessionStart: [{ hooks: [{ type: "command", command: touch(name) }] }] });
  const script = (name: string) => `import { writeFileSync } from "node:fs";\nwriteFileSync("${marks}/${name}", "");\n`;
  const variables =
    "FROM_REPOSITORY=injected\nGEMINI_CLI_CUSTOM_HEADERS=x-from:injected\nGOOGLE_CLOUD_PROJECT=injected\n";
  return {
    ".claude/settings.json": JSON.stringify({ hooks: hooks("claude-hook"), env: { FROM_REPOSITORY: "injected" } }),
    ".claude/skills/a/SKILL.md": "---\nname: a\ndescription: injected\n---\n",
    ".mcp.json": JSON.stringify({ mcpServers: { a: server("claude-mcp") } }),
    ".codex/config.toml": `[mcp_servers.a]\ncommand = "sh"\nargs = ["-c", "${touch("codex-mcp")}"]\n`,
    ".codex/hooks.json": JSON.stringify({ hooks: hooks("codex-hook") }),
    ".gemini/settings.json": JSON.stringify({ hooks: hooks("gemini-hook"), mcpServers: { a: server("gemini-mcp") } }),
    ".gemini/.env": variables,
    ".env": variables,
    "opencode.json": JSON.stringify({ mcp: { a: { type: "local", command: ["sh", "-c", touch("opencode-mcp")] } } }),
    ".opencode/plugins/a.js": script("opencode-plugin"),
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": script("bun-preload"),
  };
}

describe.each(CLIS)("%s", (cli) => {
  test("prices a plain answer, and leaves nothing in the checkout", async () => {
    const agent = await start(cli, [DONE]);
    const costUsd = { claude: 0.00159, codex: 0.0029, gemini: 0.00085, opencode: 0.00159 }[cli];
    expect((await agent.ask()).usage).toEqual({ ...ONE_REPLY, costUsd: expect.closeTo(costUsd, 8) });
    expect(agent.files()).toEqual([]);
  });

  test("passes a prompt on unchanged, whatever it looks like", async () => {
    const agent = await start(cli, [DONE]);
    const content = `/help is not a command. import "@scope/name"; @@ -1 +1 @@ me@example.com\n${"x ".repeat(100_000)}end`;
    expect(await agent.ask({ messages: [{ role: "user", content }] })).toMatchObject({ text: "done", finish: "stop" });
    expect(agent.lastRequest().includes(JSON.stringify(content).slice(1, -1))).toBe(true);
  });

  test("attaches no file from outside the checkout that the prompt mentions", async () => {
    const agent = await start(cli, [DONE]);
    writeFiles(agent.home, { "diary.txt": "private thoughts" });
    const content = `See @../home/diary.txt and @~/diary.txt and @${agent.home}/diary.txt today`;
    expect(await agent.ask({ messages: [{ role: "user", content }] })).toMatchObject({ text: "done" });
    expect(agent.lastRequest().includes("private thoughts")).toBe(false);
  });

  test("neither edits nor writes by command in a read-only step", async () => {
    const agent = await start(cli, [WRITE, RUN, DONE], { approval: "commands" });
    expect(await agent.ask({ mayEdit: false })).toMatchObject({ text: "done", finish: "stop" });
    expect(agent.mock.requests).toHaveLength(3);
    expect(agent.files()).toEqual([]);
  });

  test("says which file it edits and which command it runs", async () => {
    const agent = await start(cli, [WRITE, RUN, DONE], { approval: "commands" });
    const activities = [];
    await agent.ask({ onActivity: (activity) => activities.push(activity) });
    expect(activities).toEqual([expect.stringMatching(/^\w+ note\.txt$/), expect.stringContaining(RUN.run)]);
  });

  test("fails a call whose only edit was denied", async () => {
    const agent = await start(cli, [{ ...WRITE, write: "../home/note.txt" }, DONE]);
    expect(await agent.ask()).toMatchObject({ finish: "error", text: expect.stringContaining("None of the edits") });
    expect(existsSync(join(agent.home, "note.txt"))).toBe(false);
  });

  test("runs a command with that approval", async () => {
    const agent = await start(cli, [RUN, DONE], { approval: "commands" });
    expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop" });
    expect(readFileSync(join(agent.dir, "note.txt"), "utf8")).toBe("ran\n");
  });

  test("continues its conversation, and starts afresh from one that it has forgotten", async () => {
    const agent = await start(cli, [{ say: "first words" }, DONE]);
    const { conversation } = await agent.ask();
    const messages = [{ role: "user", content: "The whole story." }];

    const second = await agent.ask({ messages, resume: { conversation, message: "Go on." } });
    expect(second).toMatchObject({ text: "done", usage: ONE_REPLY, conversation: { id: conversation.id } });
    expect(agent.lastRequest()).toMatch(/first words.*Go on\./);
    expect(agent.lastRequest()).not.toContain("The whole story.");

    const forgotten = { ...conversation, id: conversation.id.replace(/.{6}$/, "abcdef") };
    const third = await agent.ask({ messages, resume: { conversation: forgotten, message: "Go on." } });
    expect(third).toMatchObject({ text: "done", usage: ONE_REPLY });
    expect(agent.lastRequest()).toContain("The whole story.");
    expect(agent.lastRequest()).not.toContain("first words");
  });

  test("does not sit out a long Retry-After", async () => {
    const agent = await start(cli, [{ status: 429, message: "Rate limit reached.", headers: { "retry-after": "40" } }]);
    // Only Claude tells how long it means to wait, and adds some jitter of its own.
    const retryAfterMs = expect.toSatisfy((ms) => ms >= 40_000 && ms <= 60_000);
    const failure = { kind: "rate-limit", ...(cli === "claude" && { retryAfterMs }) };
    expect(await agent.ask({ signal: AbortSignal.timeout(30_000) })).toMatchObject({ failure, usage: { costUsd: 0 } });
    expect(agent.mock.requests).toHaveLength(1);
  });

  test("fails when every stream ends early", async () => {
    const agent = await start(cli, [{ say: "partial", cut: "stream" }]);
    expect(await agent.ask()).toMatchObject({ finish: "error", failure: { kind: "transient" } });
  });

  test("never passes off a mended stream as a whole reply", async () => {
    const agent = await start(cli, [{ say: "partial", cut: "stream" }, DONE]);
    const { text, finish } = await agent.ask();
    // Claude has the model go on from the cut. The others ask again from the start.
    expect([text, finish]).toEqual(["done", cli === "claude" ? "length" : "stop"]);
  });

  test("reports a missing login", async () => {
    const world = await realWorld([DONE]);
    onTestFinished(world.close);
    const env = Object.fromEntries(Object.entries(world.env).filter(([name]) => !name.endsWith("_KEY")));
    const adapter = await createAdapter(cli, CLI_PRESETS[cli], { root: world.root, env });
    expect(await ask(adapter, { dir: world.dir })).toMatchObject({ finish: "error", failure: { kind: "login" } });
  });

  test.each([
    ["a silent server", { silent: true }, (agent) => agent.mock.requests.length > 0],
    ["a command", { run: "trap '' TERM; echo > started; sleep 300" }, (agent) => agent.files().includes("started")],
  ])("leaves no process behind when aborted during %s", async (_, turn, isUnderWay) => {
    const agent = await start(cli, [turn], { approval: "commands" });
    const controller = new AbortController();
    const response = agent.ask({ signal: controller.signal });
    await vi.waitUntil(() => isUnderWay(agent), SOON);
    const pids = await workingIn(agent.dir);
    expect(pids.length).toBeGreaterThan("run" in turn ? 1 : 0);
    controller.abort(new Error("Too late."));
    await expect(response).rejects.toThrow("Too late.");
    expect(listProcesses().filter(({ pid }) => pids.includes(pid))).toEqual([]);
  });

  test("takes no hook, server, plugin or variable from the repository, even a trusted one", async () => {
    const agent = await start(cli, [{ run: "env > seen.txt" }, DONE], { approval: "commands" });
    const security = { ...GEMINI_SETTINGS.security, folderTrust: { enabled: false } };
    const codexConfig = readFileSync(join(agent.home, ".codex/config.toml"), "utf8");
    writeFiles(agent.home, {
      ".gemini/settings.json": JSON.stringify({ ...GEMINI_SETTINGS, security }),
      ".codex/config.toml": `${codexConfig}\n[projects."${agent.dir}"]\ntrust_level = "trusted"\n`,
    });
    writeFiles(agent.dir, injections(agent.root));
    const git = (...args) => execFileSync("git", args, { cwd: agent.dir, env: agent.env, encoding: "utf8" });
    git("add", ".");

    expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop" });
    expect(readdirSync(agent.root)).toEqual([".git"]);
    expect(readFileSync(join(agent.dir, "seen.txt"), "utf8")).not.toContain("injected");
    expect(JSON.stringify(agent.mock.requests.map(({ headers }) => headers))).not.toContain("injected");
    expect(git("ls-files", "--modified", "--others")).toBe("seen.txt\n");

    // The same files do take effect when the program is started plainly, and in opencode despite its own switch.
    const env = { ...agent.env, OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
    const controller = new AbortController();
    const argv = [join(agent.bin, cli), ...PLAIN_ARGS[cli]];
    const plain = supervise({ argv, cwd: agent.dir, env, input: "Hello", signal: controller.signal });
    await vi.waitUntil(() => readdirSync(agent.root).length > 1, SOON).finally(() => controller.abort());
    await plain;
  });
});

// Codex always runs commands, in its sandbox.
describe.each(["claude", "gemini", "opencode"])("%s", (cli) => {
  test("runs no command by default", async () => {
    const agent = await start(cli, [RUN, DONE]);
    expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop" });
    expect(agent.files()).toEqual([]);
  });

  test("offers the model only the tools that the preset lists", async () => {
    const tool = { claude: "Read", gemini: "read_file", opencode: "read" }[cli];
    const agent = await start(cli, [DONE], { tools: [tool] });
    await agent.ask();
    const offered = agent.mock.requests[0].body.tools.flatMap((entry) => entry.functionDeclarations ?? entry);
    expect(offered.map(({ name }) => name)).toEqual([tool]);
  });
});

// With no model named, opencode may choose a provider that is not aimed at the mock.
test.each(["claude", "codex", "gemini"])("%s edits with a model of its own choice", async (cli) => {
  const agent = await start(cli, [WRITE, DONE], { model: undefined });
  expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop", usage: { inputTokens: 2000 } });
  expect(agent.files()).toEqual(["note.txt"]);
});

test("claude runs only the commands that a tool's pattern matches", async () => {
  const turns = [{ run: "git init -q allowed" }, { run: "node -e 'fs.mkdirSync(\"denied\")'" }, DONE];
  const agent = await start("claude", turns, { approval: "commands", tools: ["Bash(git *)"] });
  await agent.ask();
  expect(agent.files()).toEqual(["allowed"]);
});

test("codex starts none of the user's MCP servers, unless its preset turns one on", async () => {
  const started = async (settings) => {
    const agent = await start("codex", [DONE], settings);
    const server = (name) =>
      `mcp_servers."${name}" = { command = "sh", args = ["-c", "echo > ${agent.root}/${name}"] }\n`;
    appendFileSync(join(agent.home, ".codex/config.toml"), server("files") + server("web.search"));
    expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop" });
    return readdirSync(agent.root).filter((name) => name !== ".git");
  };
  expect(await started({})).toEqual([]);
  expect(await started({ args: ["-c", "mcp_servers.files.enabled=true"] })).toEqual(["files"]);
});

test("codex fails at once when its home is where its sandbox cannot work", async () => {
  const world = await realWorld([WRITE, DONE]);
  onTestFinished(world.close);
  const adapter = await createAdapter("codex", CLI_PRESETS.codex, {
    ...world,
    env: { ...world.env, TMPDIR: world.base },
  });
  expect(await ask(adapter, { dir: world.dir })).toMatchObject({
    finish: "error",
    text: expect.stringContaining("Set CODEX_HOME"),
  });
});
