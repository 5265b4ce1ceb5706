import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { CLIS } from "../../src/models/types.ts";
import { writeFiles } from "../support/files.ts";
import { ask, ONE_REPLY } from "../support/mock-models.ts";
import { stage } from "./stage.ts";
import { claudeResult, geminiFailure, geminiReply, opencodeStep, preceded, TAKES } from "./takes.ts";

const it = test.concurrent.extend({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
  async start({}, use) {
    const staged = [];
    await use(async (preset, takes, env) => {
      const agent = await stage(preset, takes, env);
      staged.push(agent);
      return { ...agent, ask: (options = {}) => ask(agent.adapter, { dir: agent.dir, ...options }) };
    });
    for (const { remove } of staged) remove();
  },
});

const STORY = [
  { role: "user", content: "Question." },
  { role: "assistant", content: "Answer." },
  { role: "user", content: "Objection." },
];

describe.each(CLIS)("%s", (cli) => {
  const { reply, edit, forgotten } = TAKES[cli];

  it("resumes with only the new message, and tells the whole story to a program that forgot", async ({ start }) => {
    const agent = await start({ cli }, [reply("one"), forgotten, reply("two")]);
    const { conversation } = await agent.ask();
    const response = await agent.ask({ messages: STORY, resume: { conversation, message: "Objection." } });
    expect(response).toMatchObject({ text: "two", finish: "stop", usage: ONE_REPLY });
    expect(agent.starts().map(({ args, input }) => [args.includes("id-1"), input])).toEqual([
      [false, "Do the task."],
      [true, "Objection."],
      [false, "Question.\n\n<your-earlier-reply>\nAnswer.\n</your-earlier-reply>\n\nObjection."],
    ]);
  });

  it("fails when no edit was made, and not when a second try worked", async ({ start }) => {
    const takes = [preceded(edit("Denied."), reply("done")), preceded([...edit("Denied."), ...edit()], reply("done"))];
    const agent = await start({ cli }, takes);
    expect(await agent.ask()).toMatchObject({ finish: "error", failure: { kind: "other" }, usage: ONE_REPLY });
    expect(await agent.ask()).toMatchObject({ finish: "stop" });
  });

  it("needs both a reported success and status 0", async ({ start }) => {
    const agent = await start({ cli }, [
      { stderr: "Out of memory\n    at main.js:1\n" },
      { ...reply("done"), exit: 3 },
    ]);
    const text = `${cli} exited with status 0, but gave no reply.\nOut of memory`;
    expect(await agent.ask()).toMatchObject({ finish: "error", text });
    expect(await agent.ask()).toMatchObject({ finish: "error", text: `${cli} exited with status 3.` });
  });

  it("passes on the model and arguments, and grants edits only to a step that may edit", async ({ start }) => {
    const agent = await start({ cli, model: "a/b", args: ["--extra"], approval: "commands" }, [reply("done")]);
    await agent.ask({ mayEdit: true });
    await agent.ask({ mayEdit: false });
    const [editing, reading] = agent
      .starts()
      .map(({ args, policy, env }) => [...args, policy, env.OPENCODE_CONFIG_CONTENT].join(" "));
    const grants = {
      claude: ["acceptEdits", "Write", "--allowedTools=Bash"],
      codex: ["workspace-write"],
      gemini: ["auto_edit", "write_file", "run_shell_command"],
      opencode: ['"edit":"allow"', '"bash":"allow"'],
    }[cli];
    expect(editing).toContain("--model a/b --extra");
    expect(grants.filter((grant) => editing.includes(grant))).toEqual(grants);
    expect(grants.filter((grant) => reading.includes(grant))).toEqual([]);
  });
});

describe("the driver", () => {
  const preset = { cli: "claude" };
  const done = [TAKES.claude.reply("done")];

  it("starts afresh from a conversation of another folder, or one that is malformed", async ({ start }) => {
    const agent = await start(preset, done);
    const { conversation } = await agent.ask();
    await agent.ask({ dir: agent.home, resume: { conversation, message: "Go on." } });
    await agent.ask({ resume: { conversation: { ...conversation, id: "--help" }, message: "Go on." } });
    expect(agent.starts().map(({ input }) => input)).toEqual(Array(3).fill("Do the task."));
  });

  it("passes on only the given environment, without what would lead out of the checkout", async ({ start }) => {
    const agent = await start(preset, done, { GIT_DIR: "/elsewhere", PWD: "/elsewhere", MINE: "kept" });
    await agent.ask();
    const [{ env }] = agent.starts();
    expect(env).toMatchObject({ MINE: "kept", PWD: agent.dir, PATH: agent.bin, HOME: agent.home });
    expect(Object.keys(env).filter((name) => /^(?:GIT_|VITEST)/.test(name))).toEqual([]);
  });

  it("keeps a leading slash from being taken for a command", async ({ start }) => {
    const agent = await start(preset, done);
    await agent.ask({ messages: [{ role: "user", content: "/login is broken" }] });
    expect(agent.starts()[0].input).toBe("Message: /login is broken");
  });

  it("offers a read-only step only the listed tools that are known not to write", async ({ start }) => {
    const agent = await start({ ...preset, tools: ["Read", "Write", "Novel", "WebFetch"] }, done);
    await agent.ask({ mayEdit: false });
    expect(agent.starts()[0].args).toContain("--tools=Read,WebFetch");
  });

  it("needs a checkout", async ({ start }) => {
    await expect(ask((await start(preset, done)).adapter)).rejects.toThrow("must have one");
  });
});

describe("claude", () => {
  const synthetic = {
    type: "user",
    isSynthetic: true,
    message: { content: [{ type: "text", text: "It was cut off." }] },
  };

  it("takes its list price, but not its guess", async ({ start }) => {
    const takes = ["list", "unknown"].map((basis) => ({ stdout: [claudeResult({ result: "done" }, 1, basis)] }));
    const agent = await start({ cli: "claude" }, takes);
    expect((await agent.ask()).usage.costUsd).toBe(0.5);
    expect((await agent.ask()).usage.costUsd).toBeCloseTo(0.001665, 9);
  });

  it("marks the last piece of a continued reply as cut off, unless work went on after it", async ({ start }) => {
    const { reply, edit } = TAKES.claude;
    const agent = await start({ cli: "claude" }, [
      preceded([synthetic], reply("end")),
      preceded([synthetic, ...edit()], reply("all")),
    ]);
    expect((await agent.ask()).finish).toBe("length");
    expect((await agent.ask()).finish).toBe("stop");
  });

  it("is stopped before a long wait, and passes the wait on", async ({ start }) => {
    const retry = {
      type: "system",
      subtype: "api_retry",
      retry_delay_ms: 40_000,
      error_status: 429,
      error: "rate_limit",
    };
    const agent = await start({ cli: "claude" }, [{ stdout: [...TAKES.claude.edit(), retry], exit: "never" }]);
    expect(await agent.ask()).toMatchObject({
      failure: { kind: "rate-limit", retryAfterMs: 40_000 },
      usage: { costUsd: null },
    });
  });
});

it("codex fails when it warns that its sandbox cannot work", async ({ start }) => {
  const stderr = "WARNING: proceeding: Cannot create Codex helper binaries because of CODEX_HOME\n";
  const agent = await start({ cli: "codex" }, [{ ...TAKES.codex.reply("done"), stderr }]);
  expect(await agent.ask()).toMatchObject({ finish: "error", text: expect.stringContaining("CODEX_HOME") });
});

describe("gemini", () => {
  const FILES = { ".env": "A=1", ".gemini/settings.json": "{}" };

  it.for([
    ["an error with status 0", geminiFailure("Invalid stream", 0), "transient"],
    ["a reply that a filter ended", geminiReply("So far", "SAFETY"), "other"],
    ["a missing login", { stderr: "Choose how to sign in.", exit: 41 }, "login"],
  ])("fails on %s", async ([, take, kind], { start }) => {
    expect(await (await start({ cli: "gemini" }, [take])).ask()).toMatchObject({ finish: "error", failure: { kind } });
  });

  it("does not see the repository's settings, and what it writes in their place stands", async ({ start }) => {
    const agent = await start({ cli: "gemini" }, [{ ...TAKES.gemini.reply("done"), write: { ".env": "A=2" } }]);
    writeFiles(agent.dir, FILES);
    await agent.ask();
    expect(agent.starts()[0].files.filter((name) => [".env", ".gemini"].includes(name))).toEqual([]);
    expect(readdirSync(agent.dir, { recursive: true }).sort()).toEqual([".env", ".gemini", ".gemini/settings.json"]);
    expect(readFileSync(join(agent.dir, ".env"), "utf8")).toBe("A=2");
  });

  it("has those files back the moment it is aborted", async ({ start }) => {
    const agent = await start({ cli: "gemini" }, [{ exit: "never" }]);
    mkdirSync(join(agent.dir, ".gemini"));
    const controller = new AbortController();
    const response = agent.ask({ signal: controller.signal });
    await vi.waitUntil(() => agent.starts().length > 0, 20_000);
    controller.abort(new Error("Too late."));
    expect(readdirSync(agent.dir)).toEqual([".gemini"]);
    await expect(response).rejects.toThrow("Too late.");
  });
});

describe("opencode", () => {
  it("adds up its steps, replies with the last, and reads a cost of 0 as unknown", async ({ start }) => {
    const stdout = [...opencodeStep("Looking.", "tool-calls"), ...opencodeStep("done", "stop", 0)];
    const agent = await start({ cli: "opencode", model: "mine/unlisted" }, [{ stdout }]);
    expect(await agent.ask()).toMatchObject({
      text: "done",
      usage: { inputTokens: 2000, outputTokens: 100, costUsd: null },
    });
  });

  it("may mend a stream that breaks now and then, however long that takes", async ({ start }) => {
    const broken = [{ type: "step_start" }, { type: "step_finish", part: { reason: "unknown" } }];
    const stdout = [...broken, ...broken, ...opencodeStep("Looking.", "tool-calls"), ...broken];
    const agent = await start({ cli: "opencode" }, [{ stdout, later: opencodeStep("done", "stop") }]);
    expect(await agent.ask()).toMatchObject({ text: "done", finish: "stop", usage: { costUsd: null } });
  });

  it("keeps the user's own configuration", async ({ start }) => {
    const env = { OPENCODE_CONFIG_CONTENT: '{"provider":{"mine":{}},"agent":{"other":{}}}' };
    const agent = await start({ cli: "opencode" }, [TAKES.opencode.reply("done")], env);
    await agent.ask();
    const config = JSON.parse(agent.starts()[0].env.OPENCODE_CONFIG_CONTENT);
    expect(config).toMatchObject({
      provider: { mine: {} },
      agent: { other: {}, planbound: { permission: { "*": "deny" } } },
    });
  });
});

describe("a turn that gemini calls a success", () => {
  const whole = geminiReply("Let me look again.", "STOP");
  const parts = [{ text: "Let me look again." }, { functionCall: { name: "glob" } }];
  const calling = {
    method: "generateContentStream",
    response: [{ candidates: [{ content: { parts }, finishReason: "STOP" }] }],
  };

  it.for([
    ["it saw a loop", preceded([{ type: "error", message: "Loop detected, stopping execution" }], whole), /Loop/],
    ["its model was still using tools", { ...whole, recording: [calling] }, /before its model had finished/],
    ["it never called its model", { stdout: [{ type: "result", status: "success" }] }, /prompt may be too long/],
  ])("has failed if %s", async ([, take, text], { start }) => {
    const response = await (await start({ cli: "gemini" }, [take])).ask();
    expect(response).toMatchObject({ finish: "error", failure: { kind: "other" }, text: expect.stringMatching(text) });
  });

  it("is read from its recording if its output was lost", async ({ start }) => {
    const response = await (await start({ cli: "gemini" }, [{ recording: whole.recording }])).ask();
    expect(response).toMatchObject({ finish: "stop", text: "Let me look again.", usage: { costUsd: null } });
  });
});

it("takes the status that opencode gives, though it had to be stopped", async ({ start }) => {
  const stdout = [{ type: "error", error: { name: "APIError", data: { message: "No such model", statusCode: 404 } } }];
  const take = { ...TAKES.opencode.refused(500, "No such model"), stdout, exit: "never" };
  expect((await (await start({ cli: "opencode" }, [take])).ask()).failure).toEqual({ kind: "other" });
});

it("turns off the search and the network of codex for a step that must be offline", async ({ start }) => {
  const agent = await start({ cli: "codex" }, [TAKES.codex.reply("done")]);
  for (const isOffline of [true, false]) await agent.ask({ isOffline });
  const closing = agent.starts().map(({ args }) => args.filter((arg) => /web_search|network_access/.test(arg)));
  expect(closing).toEqual([['web_search="disabled"', "sandbox_workspace_write.network_access=false"], []]);
});
