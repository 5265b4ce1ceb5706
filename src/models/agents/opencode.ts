import { match } from "ts-pattern";
import * as v from "valibot";
import { BROKEN_STREAM } from "../failure.ts";
import type { Spend } from "../usage.ts";
import { type Call, count, events, extraCount, flag, maybe, type Outcome, type Program, textOr } from "./program.ts";

const AGENT = "planbound";

const Step = v.object({
  reason: textOr("stop"),
  cost: maybe(count),
  tokens: maybe(
    v.object({
      input: count,
      output: count,
      reasoning: extraCount,
      cache: v.fallback(v.object({ read: extraCount, write: extraCount }), { read: 0, write: 0 }),
    }),
  ),
});

const Failure = v.object({
  name: textOr("Error"),
  data: maybe(v.object({ message: maybe(v.string()), statusCode: maybe(v.number()) })),
});

const Event = v.variant("type", [
  v.object({ type: v.literal("step_start"), sessionID: maybe(v.string()) }),
  v.object({ type: v.literal("text"), part: v.object({ text: v.string() }) }),
  v.object({
    type: v.literal("tool_use"),
    part: v.object({
      tool: v.string(),
      state: v.object({ input: v.optional(v.unknown()), error: v.nullish(textOr("")) }),
    }),
  }),
  v.object({ type: v.literal("step_finish"), part: Step }),
  v.object({ type: v.literal("error"), error: v.fallback(Failure, { name: "Error" }) }),
]);

const section = v.optional(v.record(v.string(), v.unknown()));
const UserConfig = v.pipe(v.optional(v.string(), "{}"), v.parseJson(), v.looseObject({ agent: section }));

/** It retries without end, and says so only in its log. An overflow is different: it compacts and goes on. */
const STREAM_ERROR = /message="stream error".* small=false .*error\.error="(.*)"/;
const OVERFLOW = /too long|context (?:length|window|size)|too many tokens/i;

/** After a broken stream it asks again at once, also without end. */
const MAX_BREAKS_IN_A_ROW = 3;

/** An agent's own permissions outrank all others, and the last rule that matches wins. */
function configFor({ env, tools }: Call): string {
  const user = v.parse(UserConfig, env.OPENCODE_CONFIG_CONTENT || undefined);
  const permission = { "*": "deny", ...Object.fromEntries(tools.map((tool) => [tool, "allow"])) };
  return JSON.stringify({
    ...user,
    agent: { ...user.agent, [AGENT]: { mode: "primary", permission } },
    // Formatters and language servers are programs that the repository chooses.
    formatter: false,
    lsp: false,
    snapshot: false,
    share: "disabled",
  });
}

function spendOf({ tokens, cost }: v.InferOutput<typeof Step>, name = ""): Spend | undefined {
  if (!tokens) return undefined;
  const [, provider, model] = /^(.+?)\/(.+)$/.exec(name) ?? [];
  return {
    input: tokens.input + tokens.cache.read + tokens.cache.write,
    cacheRead: tokens.cache.read,
    cacheWrite: tokens.cache.write,
    output: tokens.output + tokens.reasoning,
    listed: provider && model ? { provider, model } : undefined,
    // It writes 0 for a price that it does not know.
    costUsd: cost || undefined,
  };
}

export const opencode: Program = {
  npmPackage: "opencode-ai",
  tools: {
    read: ["read", "glob", "grep", "list"],
    edit: ["edit", "write", "apply_patch"],
    run: ["bash"],
    web: ["webfetch", "websearch"],
  },
  unknownConversation: /Session not found/,
  // Its switch against the project's settings does not stop the project's plugins.
  obeys: [".opencode", "opencode.json", "opencode.jsonc"],
  objection({ model }, env) {
    if (model?.includes("/") === false) return `has the model "${model}", but opencode needs it as PROVIDER/${model}.`;
    if (v.safeParse(UserConfig, env.OPENCODE_CONFIG_CONTENT || undefined).success) return undefined;
    return "must add to OPENCODE_CONFIG_CONTENT, which is not a plain JSON object. Correct it, or unset it.";
  },
  start(call) {
    const spends: Spend[] = [];
    let id: string | undefined;
    let ending: Outcome["ending"];
    let [text, isInStep, hasLostUsage, breaksInARow] = ["", false, false, 0];
    const breakOff = () => {
      hasLostUsage = true;
      if (++breaksInARow >= MAX_BREAKS_IN_A_ROW) call.giveUp(BROKEN_STREAM);
    };
    return {
      args: [
        ...["run", "--format", "json", "--print-logs", "--log-level", "ERROR"],
        // Without a title, it pays a model to write one.
        ...["--agent", AGENT, "--title", "Planbound"],
        ...flag("--model", call.model),
        ...flag("--session", call.resume?.id),
        ...call.args,
      ],
      env: {
        OPENCODE_CONFIG_CONTENT: configFor(call),
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
      },
      onStdoutLine: events(Event, (event) =>
        match(event)
          .with({ type: "step_start" }, ({ sessionID }) => {
            if (isInStep) breakOff();
            [id, text, ending, isInStep] = [sessionID, "", undefined, true];
          })
          .with({ type: "text" }, ({ part }) => {
            text += part.text;
          })
          .with({ type: "tool_use" }, ({ part: { tool, state } }) => {
            // It tells of a tool only once that is done.
            call.usingTool(tool, state.input);
            call.usedTool(tool, state.error ?? undefined);
          })
          .with({ type: "step_finish" }, ({ part }) => {
            isInStep = false;
            const spend = spendOf(part, call.model);
            if (!spend?.input && part.reason === "unknown") return breakOff();
            breaksInARow = 0;
            if (spend?.input) spends.push(spend);
            else hasLostUsage = true;
            if (part.reason === "stop" || part.reason === "length") ending = { text, finish: part.reason };
          })
          .with({ type: "error" }, ({ error: { name, data } }) => {
            ending = { fault: { message: `${name}: ${data?.message ?? "no details"}`, status: data?.statusCode } };
          })
          .exhaustive(),
      ),
      onStderrLine(line) {
        const [, message] = STREAM_ERROR.exec(line) ?? [];
        if (message && !OVERFLOW.test(message)) call.giveUp({ message, presumed: "transient" });
      },
      conclude: () => ({
        ending: ending ?? (breaksInARow > 0 ? { fault: BROKEN_STREAM } : undefined),
        spends: isInStep || hasLostUsage ? null : spends,
        conversation: id === undefined ? undefined : { id },
      }),
    };
  },
};
