import { resolve } from "node:path";
import { environmentIn, searchPath } from "../../process/environment.ts";
import { byLine } from "../../process/output.ts";
import { findProgram, isExecutable, isFile } from "../../process/paths.ts";
import { type Job, supervise } from "../../process/supervise.ts";
import { Refusal } from "../../refusal.ts";
import { failed } from "../failure.ts";
import type { CommandPreset, ModelAdapter, Place } from "../types.ts";
import { isFree, usageOf } from "../usage.ts";
import { asPrompt, checkoutOf, crash } from "./exchange.ts";

const MAX_REPLY_LENGTH = 16 * 1024 * 1024;
const INTERPRETER = /^(?:node|tsx|bun|python[\d.]*|ruby|perl|php|(?:ba|da|z)?sh)$/;

/** The program is the user's own file, never the checkout's copy of it, which a model may have edited. */
function argvFor(name: string, { command, args = [] }: CommandPreset, { root, env }: Place): Job["argv"] {
  const refusal = (problem: string) => new Refusal(`The agent "${name}" runs "${command}", which ${problem}`);
  const orArguments = /\s/.test(command) ? ' Its arguments belong in "args".' : "";
  if (command.includes("/")) {
    const path = resolve(root, command);
    if (!isFile(path)) throw refusal(`is not a file. Give its path from the repository's root.${orArguments}`);
    if (!isExecutable(path)) throw refusal(`is not executable. Run: chmod +x ${command}`);
    return [path, ...args];
  }
  const path = findProgram(command, searchPath(env));
  if (!path) throw refusal(`is not on PATH. Install it, or start a file's path with "./".${orArguments}`);
  // The same goes for an interpreter's script. Any other program's argument might be a file for it to edit.
  const [script = "", ...rest] = args;
  const isScript = INTERPRETER.test(command) && isFile(resolve(root, script));
  return isScript ? [path, resolve(root, script), ...rest] : [path, ...args];
}

export function commandAdapter(name: string, preset: CommandPreset, place: Place): ModelAdapter {
  if (preset.prices && !isFree(preset.prices)) {
    throw new Refusal(
      `The agent "${name}" is a command, which reports no tokens to price. Remove "prices", or set them to 0 if it is free.`,
    );
  }
  const argv = argvFor(name, preset, place);
  return {
    name,
    usesCheckout: true,
    async complete(request, { signal, onActivity }) {
      const { mayEdit, cwd = "", dir: root } = checkoutOf(request);
      const dir = resolve(root, cwd);
      const { exitCode, stdout, stderr, isStdoutWhole } = await supervise({
        argv,
        cwd: dir,
        env: {
          ...environmentIn(dir, place.env),
          PLANBOUND_STEP: request.step,
          PLANBOUND_MAY_EDIT: mayEdit ? "1" : "0",
        },
        input: asPrompt(request.messages),
        onStderr: byLine((line) => line.trim() && onActivity?.(line)),
        keptCharacters: MAX_REPLY_LENGTH,
        signal,
      });
      signal.throwIfAborted();
      const usage = await usageOf(null, preset.prices);
      if (exitCode === 0) return { text: stdout, finish: isStdoutWhole ? "stop" : "length", usage };
      // Its words may be anyone's, such as those of a test that timed out.
      return { ...failed({ ...crash(preset.command, exitCode, stderr || stdout), kind: "other" }, place.env), usage };
    },
  };
}
