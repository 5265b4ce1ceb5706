import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { match } from "ts-pattern";
import * as v from "valibot";
import { isFile } from "../../process/paths.ts";
import { asTable, readToml } from "../../text/toml.ts";
import { classify, type Fault } from "../failure.ts";
import type { Spend } from "../usage.ts";
import { type Call, count, events, extraCount, flag, maybe, type Outcome, type Program, textOr } from "./program.ts";

/** Of the whole conversation so far. */
const Totals = v.object({
  input_tokens: count,
  cached_input_tokens: extraCount,
  cache_write_input_tokens: extraCount,
  output_tokens: count,
});
type Totals = v.InferOutput<typeof Totals>;

const Event = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({
    type: v.literal("item.started"),
    item: v.looseObject({ type: v.string(), changes: maybe(v.array(v.unknown())) }),
  }),
  v.object({
    type: v.literal("item.completed"),
    item: v.object({ type: v.string(), text: textOr(""), status: textOr("completed") }),
  }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({ type: v.literal("turn.failed"), error: maybe(v.object({ message: v.string() })) }),
  v.object({ type: v.literal("turn.completed"), usage: maybe(Totals) }),
]);

/** After this warning every edit and command fails, and it still exits 0. */
const BROKEN_SANDBOX = /Cannot create Codex helper binaries.*/;
const REJECTED_PATCH = /tools::router: error=(.*patch.*)/;

/**
 * The user's MCP servers, apps and plugins work outside its sandbox, where they could reach the user's own checkout.
 * There is no one switch for the servers, so each is turned off by name.
 */
function withoutExtensions(env: NodeJS.ProcessEnv): string[] {
  const config = join(env.CODEX_HOME || join(env.HOME || homedir(), ".codex"), "config.toml");
  const { mcp_servers } = asTable(isFile(config) && readToml(readFileSync(config, "utf8")));
  const servers = Object.keys(asTable(mcp_servers)).map((name) => `${JSON.stringify(name)}={enabled=false}`);
  return [`mcp_servers={${servers.join()}}`, "features.apps=false", "features.plugins=false"];
}

const argsFor = ({ model, dir, mayEdit, isOffline, resume, args, env }: Call): string[] => [
  ...["exec", "--json", "--skip-git-repo-check", "--disable", "unbounded_connection_retries"],
  ...["--sandbox", mayEdit ? "workspace-write" : "read-only"],
  ...[
    'approval_policy="never"',
    `projects={${JSON.stringify(dir)}={trust_level="untrusted"}}`,
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.exclude_tmpdir_env_var=true",
    ...withoutExtensions(env),
    ...(isOffline ? ['web_search="disabled"', "sandbox_workspace_write.network_access=false"] : []),
  ].flatMap((setting) => ["-c", setting]),
  ...flag("--model", model),
  ...args,
  ...flag("resume", resume?.id),
  "-",
];

const faultOf = (message: string): Fault => ({
  message,
  status: Number(/status:? (\d{3})\b/.exec(message)?.[1]) || undefined,
});

function spendsOf(totals: Totals, { resume, model }: Call): Spend[] | null {
  const before = v.safeParse(Totals, resume ? resume.totals : { input_tokens: 0, output_tokens: 0 });
  if (!before.success || totals.input_tokens <= before.output.input_tokens) return null;
  const added = (key: keyof Totals) => Math.max(0, totals[key] - before.output[key]);
  return [
    {
      input: added("input_tokens"),
      cacheRead: added("cached_input_tokens"),
      cacheWrite: added("cache_write_input_tokens"),
      output: added("output_tokens"),
      // It does not say which model it chose by itself.
      listed: model ? { provider: "openai", model } : undefined,
      isTotal: true,
    },
  ];
}

export const codex: Program = {
  npmPackage: "@openai/codex",
  tools: { read: [], edit: ["file_change"], run: ["command_execution"], web: [] },
  unknownConversation: /no rollout found/,
  objection({ tools, approval }) {
    if (tools) return 'lists "tools", but codex cannot be limited to some of its tools. Remove the list.';
    if (approval !== "edits") return undefined;
    return 'has "approval: edits", but codex reads files by running commands, in its own sandbox. Remove that setting.';
  },
  start(call) {
    let id: string | undefined;
    let totals: Totals | undefined;
    let ending: Outcome["ending"];
    let brokenSandbox: Fault | undefined;
    let [text, mayHaveSpent] = ["", false];
    return {
      args: argsFor(call),
      onStdoutLine: events(Event, (event) =>
        match(event)
          .with({ type: "thread.started" }, ({ thread_id }) => {
            id = thread_id;
          })
          .with({ item: { type: "error" } }, () => {})
          .with({ type: "item.started" }, ({ item }) => call.usingTool(item.type, item.changes?.[0] ?? item))
          .with({ type: "item.completed" }, ({ item }) => {
            mayHaveSpent = true;
            if (item.type === "agent_message") text = item.text;
            else call.usedTool(item.type, item.status === "completed" ? undefined : `Its status is "${item.status}".`);
          })
          .with({ type: "error" }, ({ message }) => {
            mayHaveSpent ||= /stream disconnected|Incomplete response/.test(message);
            // Other retries are few and quick, and are how it falls back from WebSockets to plain HTTP.
            const fault = faultOf(message);
            if (fault.status === 401 || ["rate-limit", "quota"].includes(classify(fault).kind)) call.giveUp(fault);
          })
          .with({ type: "turn.failed" }, ({ error }) => {
            const message = error?.message ?? "codex failed, and did not say why.";
            ending = /reason: max_output_tokens/.test(message)
              ? { text, finish: "length" }
              : { fault: faultOf(message) };
          })
          .with({ type: "turn.completed" }, ({ usage }) => {
            [ending, totals, mayHaveSpent] = [{ text, finish: "stop" }, usage, true];
          })
          .exhaustive(),
      ),
      onStderrLine(line) {
        const [, rejection] = REJECTED_PATCH.exec(line) ?? [];
        if (rejection) call.usedTool("file_change", rejection);
        const [message] = BROKEN_SANDBOX.exec(line) ?? [];
        if (!message) return;
        brokenSandbox = { message, kind: "other" };
        call.giveUp(brokenSandbox);
      },
      conclude: () => ({
        ending: brokenSandbox ? { fault: brokenSandbox } : ending,
        spends: totals ? spendsOf(totals, call) : mayHaveSpent ? null : [],
        conversation: id === undefined ? undefined : { id, totals },
      }),
    };
  },
};
