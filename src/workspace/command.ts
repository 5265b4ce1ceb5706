import { type Job, supervise } from "../process/supervise.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { environmentFor } from "./environment.ts";
import type { CommandResult, Streams } from "./types.ts";

/** Of a longer output, the start and the end are kept. */
const KEPT_CHARACTERS = 16 * 1024 * 1024;

/** A timer set for longer than this fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Terms {
  readonly cwd: string;
  readonly timeoutMs: number;
  readonly env: NodeJS.ProcessEnv;
  readonly pythonSources?: readonly string[];
  readonly sandbox?: Sandbox | undefined;
  /** Whether the sandbox lets it reach the network. */
  readonly network?: boolean;
}

/** Runs a shell command. Its descendants end with it, at its deadline, on abort, or when this process dies. */
export async function runCommand(command: string, terms: Terms, signal: AbortSignal): Promise<CommandResult> {
  const argv = ["/bin/sh", "-c", 'exec /bin/sh -c "$1" 2>&1', "sh", command];
  const { exitCode, stdout, stderr } = await launch(argv, terms, signal);
  // The command's own errors are on stdout, so these are the sandbox's.
  return { exitCode, output: stdout + stderr };
}

/** The same, with the two streams kept apart. */
export const runApart = (command: string, terms: Terms, signal: AbortSignal) =>
  launch(["/bin/sh", "-c", command], terms, signal);

async function launch(argv: string[], terms: Terms, signal: AbortSignal): Promise<Streams> {
  const { cwd, timeoutMs, sandbox, network = false } = terms;
  const plain = { argv, cwd, env: environmentFor(cwd, terms.env, terms.pythonSources) };
  const wrapped = sandbox?.wrap(plain, { network }) ?? plain;

  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
  try {
    const { exitCode, stdout, stderr } = await supervise({
      argv: wrapped.argv as unknown as Job["argv"],
      env: wrapped.env,
      cwd,
      keptCharacters: KEPT_CHARACTERS,
      signal: AbortSignal.any([signal, deadline.signal]),
    });
    signal.throwIfAborted();
    return { exitCode, stdout, stderr };
  } finally {
    clearTimeout(timer);
  }
}
