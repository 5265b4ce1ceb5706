import { createHash } from "node:crypto";
import { mkdtempDisposable, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as v from "valibot";
import { environmentIn, searchPath } from "../../process/environment.ts";
import { byLine } from "../../process/output.ts";
import { findProgram } from "../../process/paths.ts";
import { supervise } from "../../process/supervise.ts";
import { Refusal } from "../../refusal.ts";
import { foldersAbove } from "../../review/paths.ts";
import { type Fault, failed } from "../failure.ts";
import type { CallOptions, CliPreset, ModelAdapter, Place } from "../types.ts";
import { usageOf } from "../usage.ts";
import { asPrompt, checkoutOf, crash } from "./exchange.ts";
import { whileHidden } from "./hide.ts";
import type { Call, Outcome, Program } from "./program.ts";
import { describeToolUse, EditWatch, toolObjection, toolsFor } from "./tools.ts";

/** A program that is about to fail by itself says more, and more exactly, than the log line that gave it away. */
const LAST_WORDS_MS = 300;

const Saved = v.object({
  owner: v.string(),
  // It becomes an argument, and must not pass for an option.
  id: v.pipe(v.string(), v.regex(/^\w[\w-]*$/)),
  totals: v.optional(v.unknown()),
});

interface Agent {
  readonly path: string;
  readonly program: Program;
  readonly preset: CliPreset;
  readonly env: NodeJS.ProcessEnv;
}

type Turn = Pick<Call, "dir" | "mayEdit" | "isOffline" | "resume"> &
  Pick<CallOptions, "onActivity"> & { readonly prompt: string };
type Verdict = Outcome & Required<Pick<Outcome, "ending">> & { readonly isForgotten: boolean };

async function runOnce(
  agent: Agent,
  { prompt, onActivity, ...turn }: Turn,
  scratch: string,
  signal: AbortSignal,
): Promise<Verdict> {
  const { path, program, preset, env } = agent;
  const edits = new EditWatch(program.tools);
  const patience = new AbortController();
  let lastStraw: Fault | undefined;
  const run = program.start({
    ...turn,
    model: preset.model,
    tools: toolsFor(program.tools, preset, turn),
    args: preset.args ?? [],
    env,
    scratch,
    usingTool: (name, input) => onActivity?.(describeToolUse(name, input, turn.dir)),
    usedTool: (name, error) => edits.note(name, error),
    giveUp(fault) {
      lastStraw ??= fault;
      setTimeout(() => patience.abort(), LAST_WORDS_MS).unref();
    },
  });
  const readStdout = byLine(run.onStdoutLine);
  const exit = await supervise({
    argv: [path, ...run.args],
    cwd: turn.dir,
    env: { ...environmentIn(turn.dir, env), ...run.env },
    // A leading slash would be taken for one of the program's own commands.
    input: prompt.replace(/^\s*\//, "Message: $&"),
    onStdout: readStdout,
    onStderr: run.onStderrLine && byLine(run.onStderrLine),
    signal: AbortSignal.any([signal, patience.signal]),
  });
  signal.throwIfAborted();
  readStdout("\n");

  const { ending, ...outcome } = run.conclude(exit);
  const judge = (): Verdict["ending"] => {
    // What a program says of being stopped is not the cause, but the server's own status is.
    const hasStatus = ending && "fault" in ending && ending.fault.status;
    if (lastStraw && !hasStatus && (exit.exitCode === null || !ending)) return { fault: lastStraw };
    if (ending && ("fault" in ending || ending.finish === "length")) return ending;
    if (!ending || exit.exitCode !== 0) return { fault: crash(preset.cli, exit.exitCode, exit.stderr) };
    if (turn.mayEdit && edits.error !== undefined) {
      return {
        fault: { message: `None of the edits that ${preset.cli} tried was made. ${edits.error}`, kind: "other" },
      };
    }
    return ending;
  };
  const isForgotten = turn.resume !== null && exit.exitCode !== 0 && program.unknownConversation.test(exit.stderr);
  const judged = judge();
  // Only a call that failed outright can have used nothing. In any other, no tokens means that none were reported.
  const mayBeUnbilled = "fault" in judged && exit.exitCode !== 0;
  const isCounted = mayBeUnbilled || outcome.spends?.some(({ input }) => input > 0);
  return { ...outcome, spends: isCounted ? outcome.spends : null, ending: judged, isForgotten };
}

/** `above` lists the checkout's folders that hold the one it works in, since a program looks there for settings too. */
async function takeTurn(agent: Agent, { above, ...turn }: Turn & { above: string[] }, signal: AbortSignal) {
  await using scratch = await mkdtempDisposable(join(tmpdir(), "planbound-agent-"));
  const settings = [turn.dir, ...above].flatMap((folder) =>
    (agent.program.obeys ?? []).map((name) => join(folder, name)),
  );
  return await whileHidden(settings, signal, () => runOnce(agent, turn, scratch.path, signal));
}

export function cliAdapter(name: string, preset: CliPreset, { env }: Place, program: Program): ModelAdapter {
  const objection = program.objection?.(preset, env) ?? toolObjection(program.tools, preset);
  if (objection) throw new Refusal(`The agent "${name}" ${objection}`);
  const path = findProgram(preset.cli, searchPath(env));
  if (!path) {
    throw new Refusal(
      `The agent "${name}" needs the program "${preset.cli}", which is not on PATH. Install it with: npm install -g ${program.npmPackage}`,
    );
  }
  const agent = { path, program, preset, env };

  return {
    name,
    usesCheckout: true,
    async complete(request, { signal, onActivity }) {
      const { mayEdit, isOffline, resume, dir: given, cwd = "" } = checkoutOf(request);
      const dir = join(await realpath(given), cwd);
      const common = {
        dir,
        mayEdit,
        isOffline,
        onActivity,
        above: cwd === "" ? [] : foldersAbove(cwd).map((folder) => join(given, folder)),
      };
      // A conversation is full of absolute paths, so continuing it elsewhere would aim the agent at the old folder.
      const owner = createHash("sha256").update(`${preset.cli}\0${dir}`).digest("hex").slice(0, 16);

      let verdict: Verdict | undefined;
      if (resume && v.is(Saved, resume.conversation) && resume.conversation.owner === owner) {
        verdict = await takeTurn(agent, { ...common, resume: resume.conversation, prompt: resume.message }, signal);
      }
      if (!verdict || verdict.isForgotten) {
        verdict = await takeTurn(agent, { ...common, resume: null, prompt: asPrompt(request.messages) }, signal);
      }

      const { ending, spends, costUsd, conversation } = verdict;
      const usage = await usageOf(spends, preset.prices, costUsd);
      if ("fault" in ending) return { ...failed(ending.fault, env), usage };
      return { ...ending, usage, ...(conversation && { conversation: { ...conversation, owner } }) };
    },
  };
}
