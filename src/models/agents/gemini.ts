import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { match } from "ts-pattern";
import * as v from "valibot";
import type { Spend } from "../usage.ts";
import { count, events, extraCount, flag, maybe, type Outcome, type Program, textOr } from "./program.ts";

const Tokens = v.object({
  input_tokens: count,
  cached: extraCount,
  output_tokens: maybe(count),
  total_tokens: maybe(count),
});
const ByModel = v.object({ models: v.pipe(v.record(v.string(), Tokens), v.minEntries(1)) });
const Stats = v.union([ByModel, Tokens]);
const error = maybe(v.object({ message: v.string() }));

const Event = v.variant("type", [
  v.object({ type: v.literal("init"), session_id: maybe(v.string()), model: maybe(v.string()) }),
  v.object({ type: v.literal("message"), role: v.literal("assistant"), content: textOr("") }),
  v.object({
    type: v.literal("tool_use"),
    tool_id: textOr(""),
    tool_name: textOr(""),
    parameters: v.optional(v.unknown()),
  }),
  v.object({ type: v.literal("tool_result"), tool_id: textOr(""), status: maybe(v.string()), error }),
  v.object({ type: v.literal("error"), message: v.string() }),
  v.object({ type: v.literal("result"), status: v.string(), error, stats: maybe(Stats) }),
]);

const Part = v.object({
  text: v.optional(v.string(), ""),
  thought: v.optional(v.boolean()),
  functionCall: v.optional(v.unknown()),
});
const Candidate = v.object({
  content: v.optional(v.object({ parts: v.optional(v.array(Part)) })),
  finishReason: v.optional(v.string()),
});
const Recorded = v.object({
  method: v.literal("generateContentStream"),
  response: v.array(v.object({ candidates: v.optional(v.array(Candidate), []) })),
});

const RETRY = /^Attempt \d+ failed(?: with status (\d{3}))?/;
/** It reports success after these too. */
const BROKE_OFF = /loop detected|maximum session turns|execution (?:stopped|blocked)/i;
const UNFINISHED = "gemini stopped before its model had finished.";
const UNASKED = "gemini ended without an answer from its model. The prompt may be too long for it.";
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
 * Its recording of the model's responses shows both, if this version makes one that can be read.
 */
function lastResponse(recording: string): Outcome["ending"] {
  let candidates: v.InferOutput<typeof Candidate>[] = [];
  const read = events(Recorded, ({ response }) => {
    candidates = response.flatMap((chunk) => chunk.candidates.slice(0, 1));
  });
  for (const line of recording.split("\n")) read(line);
  if (candidates.length === 0) return undefined;
  const parts = candidates.flatMap(({ content }) => content?.parts ?? []);
  if (parts.some(({ functionCall }) => functionCall)) return { fault: { message: UNFINISHED, kind: "other" } };
  const text = parts.map((part) => (part.thought ? "" : part.text)).join("");
  const reason = candidates.findLast(({ finishReason }) => finishReason)?.finishReason;
  if (reason === "STOP" || reason === "MAX_TOKENS") return { text, finish: reason === "STOP" ? "stop" : "length" };
  return { fault: { message: `The model stopped early, for the reason "${reason ?? "unknown"}".` } };
}

function spendOf(model: string | undefined, tokens: v.InferOutput<typeof Tokens>): Spend | null {
  const { input_tokens: input, cached: cacheRead, total_tokens: total } = tokens;
  // Its own count of the output leaves out the reasoning.
  const output = total !== undefined && total >= input ? total - input : tokens.output_tokens;
  if (output === undefined) return null;
  const listed = model ? { provider: "google", model } : undefined;
  return { input, cacheRead, cacheWrite: 0, output, listed, isTotal: true };
}

/** Of the models that were used. It is empty if the counts are missing or incomplete. */
function spendsOf(stats: v.InferOutput<typeof Stats> | undefined, model: string | undefined): Spend[] {
  if (!stats) return [];
  const spends =
    "models" in stats
      ? Object.entries(stats.models).map(([name, tokens]) => spendOf(name, tokens))
      : [spendOf(model, stats)];
  return spends.every((spend) => spend !== null) ? spends.filter(({ input }) => input > 0) : [];
}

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
  start({ model, mayEdit, tools, resume, args, scratch, usingTool, usedTool, giveUp }) {
    const [policy, recording] = [join(scratch, "policy.toml"), join(scratch, "responses.jsonl")];
    writeFileSync(policy, policyFor(tools));
    writeFileSync(recording, "");
    const toolNames = new Map<string, string>();
    let id: string | undefined;
    let [modelInUse, text] = [model, ""];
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
          .with({ type: "init" }, (init) => {
            [id, modelInUse] = [init.session_id, init.model ?? model];
          })
          .with({ type: "message" }, ({ content }) => {
            text += content;
            hasAnswered = true;
          })
          .with({ type: "tool_use" }, ({ tool_id, tool_name, parameters }) => {
            hasAnswered = true;
            // The reply is what it says after its last tool.
            text = "";
            toolNames.set(tool_id, tool_name);
            usingTool(tool_name, parameters);
          })
          .with({ type: "tool_result" }, ({ tool_id, error, status = error ? "error" : "success" }) =>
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
        const used = spendsOf(result?.stats, modelInUse);
        const spends = used.length === 0 && hasAnswered ? null : used;
        if (exitCode === NO_LOGIN_EXIT) return { ending: { fault: { message: stderr.trim(), kind: "login" } }, spends };
        if (BROKE_OFF.test(complaint)) return { ending: { fault: { message: complaint, kind: "other" } }, spends };
        const recorded = lastResponse(readFileSync(recording, "utf8"));
        // It echoes its prompt, and after a very long one it exits before the pipe has taken the rest.
        if (!result) return exitCode === 0 && recorded ? { ending: recorded, spends: null } : { spends };
        if (result.status !== "success") {
          // With status 0, it has given up on a stream that kept ending early.
          const presumed = exitCode === 0 ? "transient" : "other";
          return { ending: { fault: { message: result.error?.message ?? complaint, status, presumed } }, spends };
        }
        const conversation = id === undefined ? undefined : { id };
        if (!recorded && !hasAnswered) return { ending: { fault: { message: UNASKED, kind: "other" } }, spends };
        return { ending: recorded ?? { text, finish: "stop" }, spends, conversation };
      },
    };
  },
};
