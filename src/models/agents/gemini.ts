import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { match } from "ts-pattern";
import * as v from "valibot";
import type { Spend } from "../usage.ts";
import { count, events, flag, type Outcome, type Program } from "./program.ts";

const Stats = v.object({ total_tokens: count, input_tokens: count, cached: count });
const error = v.optional(v.object({ message: v.string() }));

const Event = v.variant("type", [
  v.object({ type: v.literal("init"), session_id: v.string() }),
  v.object({ type: v.literal("message"), role: v.literal("assistant") }),
  v.object({ type: v.literal("tool_use"), tool_id: v.string(), tool_name: v.string() }),
  v.object({ type: v.literal("tool_result"), tool_id: v.string(), status: v.string(), error }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({
    type: v.literal("result"),
    status: v.string(),
    error,
    stats: v.optional(v.object({ models: v.record(v.string(), Stats) })),
  }),
]);

const Candidate = v.object({
  content: v.optional(
    v.object({
      parts: v.optional(v.array(v.object({ text: v.optional(v.string()), thought: v.optional(v.boolean()) }))),
    }),
  ),
  finishReason: v.optional(v.string()),
});
const Recorded = v.object({
  method: v.literal("generateContentStream"),
  response: v.array(v.object({ candidates: v.optional(v.array(Candidate), []) })),
});

const RETRY = /^Attempt \d+ failed(?: with status (\d{3}))?/;
const NO_LOGIN_EXIT = 41;

/** Without a rule against leaving plan mode, even its read-only modes let the model grant itself every tool. */
const policyFor = (tools: readonly string[]) =>
  [
    '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 998\n',
    ...tools.map(
      (tool) =>
        `[[rule]]\ntoolName = ${JSON.stringify(tool)}\ndecision = "allow"\npriority = 999\nallowRedirection = true\n`,
    ),
  ].join("\n");

/**
 * Its events neither mark a reply that hit the output limit nor take back the text of a stream that it retried.
 * Its recording of the model's responses shows both.
 */
function lastResponse(recording: string): Outcome["ending"] {
  let candidates: v.InferOutput<typeof Candidate>[] = [];
  const read = events(Recorded, ({ response }) => {
    candidates = response.flatMap((chunk) => chunk.candidates.slice(0, 1));
  });
  for (const line of recording.split("\n")) read(line);
  const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
  const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
  const reason = candidates.findLast(({ finishReason }) => finishReason)?.finishReason;
  if (reason === "STOP" || reason === "MAX_TOKENS") return { text, finish: reason === "STOP" ? "stop" : "length" };
  return { fault: { message: `The model stopped early, for the reason "${reason ?? "unknown"}".` } };
}

const spendOf = ([model, stats]: [string, v.InferOutput<typeof Stats>]): Spend => ({
  input: stats.input_tokens,
  cacheRead: stats.cached,
  cacheWrite: 0,
  // Its own count of the output leaves out the reasoning.
  output: stats.total_tokens - stats.input_tokens,
  listed: { provider: "google", model },
  isTotal: true,
});

export const gemini: Program = {
  npmPackage: "@google/gemini-cli",
  tools: {
    read: ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "update_topic"],
    edit: ["write_file", "replace"],
    run: ["run_shell_command"],
    web: ["web_fetch", "google_web_search"],
  },
  unknownConversation: /Error resuming session/,
  // It runs unattended only in a folder that it trusts, and takes settings and variables from any such folder.
  obeys: [".gemini", ".env"],
  start({ model, mayEdit, tools, resume, args, scratch, usedTool, giveUp }) {
    const [policy, recording] = [join(scratch, "policy.toml"), join(scratch, "responses.jsonl")];
    writeFileSync(policy, policyFor(tools));
    writeFileSync(recording, "");
    const toolNames = new Map<string, string>();
    let id: string | undefined;
    let result: Extract<v.InferOutput<typeof Event>, { type: "result" }> | undefined;
    let status: number | undefined;
    let [complaint, hasAnswered] = ["gemini failed, and did not say why.", false];
    return {
      args: [
        ...["--output-format", "stream-json", "--record-responses", recording, "--skip-trust"],
        ...["--policy", policy, "--approval-mode", mayEdit ? "auto_edit" : "default"],
        ...flag("--model", model),
        ...flag("--resume", resume?.id),
        ...args,
      ],
      // It would start a second copy of itself, and leave reports that hold the prompt in the system's folder.
      env: { GEMINI_CLI_NO_RELAUNCH: "true", TMPDIR: scratch },
      onStdoutLine: events(Event, (event) =>
        match(event)
          .with({ type: "init" }, ({ session_id }) => {
            id = session_id;
          })
          .with({ type: "message" }, () => {
            hasAnswered = true;
          })
          .with({ type: "tool_use" }, ({ tool_id, tool_name }) => {
            hasAnswered = true;
            toolNames.set(tool_id, tool_name);
          })
          .with({ type: "tool_result" }, ({ tool_id, status, error }) =>
            usedTool(toolNames.get(tool_id) ?? "", status === "success" ? undefined : (error?.message ?? "")),
          )
          .with({ type: "error" }, ({ message }) => {
            complaint = message;
          })
          .with({ type: "result" }, (given) => {
            result = given;
          })
          .exhaustive(),
      ),
      onStderrLine(line) {
        status = Number(/^\s+status: (\d{3})\b/.exec(line)?.[1]) || status;
        const retry = RETRY.exec(line);
        if (retry) giveUp({ message: line, status: Number(retry[1]) || undefined, presumed: "transient" });
      },
      conclude({ exitCode, stderr }) {
        const used = Object.entries(result?.stats?.models ?? {}).filter(([, stats]) => stats.total_tokens > 0);
        const spends = used.length === 0 && hasAnswered ? null : used.map(spendOf);
        if (exitCode === NO_LOGIN_EXIT) return { ending: { fault: { message: stderr.trim(), kind: "login" } }, spends };
        if (!result) return { spends };
        if (result.status !== "success") {
          // With status 0, it has given up on a stream that kept ending early.
          const presumed = exitCode === 0 ? "transient" : "other";
          return { ending: { fault: { message: result.error?.message ?? complaint, status, presumed } }, spends };
        }
        const conversation = id === undefined ? undefined : { id };
        return { ending: lastResponse(readFileSync(recording, "utf8")), spends, conversation };
      },
    };
  },
};
