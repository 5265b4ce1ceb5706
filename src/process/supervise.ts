import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { Family } from "./family.ts";
import { BoundedText } from "./output.ts";
import { startOf } from "./table.ts";
import { drawLimit, launchFailure, underLimit } from "./tag.ts";
import { startWatchdog, type Watchdog } from "./watchdog.ts";

const KEPT_CHARACTERS = 1024 * 1024;
const GRACE_MS = 2000;
const SURVEY_MS = 200;

/** A process that was never seen can hold a pipe open for ever, so the last output gets only this long. */
const DRAIN_MS = 500;

export interface Job {
  readonly argv: readonly [program: string, ...args: string[]];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Its standard input, which is empty by default. */
  readonly input?: string | undefined;
  /** These two get all of the output as it comes, whatever is kept. They must not throw. */
  readonly onStdout?: (chunk: string) => void;
  readonly onStderr?: (chunk: string) => void;
  readonly signal?: AbortSignal;
  /** How long an aborted job has between SIGTERM and SIGKILL. */
  readonly graceMs?: number;
  /** Of each stream. A longer one loses its middle. */
  readonly keptCharacters?: number;
}

export interface Exit {
  /** 128 plus the signal's number if a signal ended it, and null if it was aborted. */
  readonly exitCode: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly isStdoutWhole: boolean;
}

function capture(stream: Readable, limit: number, onChunk?: (chunk: string) => void) {
  const text = new BoundedText(limit);
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    text.append(chunk);
    onChunk?.(chunk);
  });
  return { text, closed: new Promise((resolve) => stream.once("close", resolve)) };
}

/** Waits for `work`, but not past the abort. */
async function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T | null> {
  const aborted = Promise.withResolvers<null>();
  const onAbort = () => aborted.resolve(null);
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work, aborted.promise]);
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}

/** Without a tag, nothing ties a new group to the job once its parent has gone, so groups are noted while it runs. */
const keepSurveying = (family: Family, watchdog: Watchdog) =>
  setInterval(() => {
    family.survey();
    watchdog.guard(family);
  }, SURVEY_MS);

async function run(job: Job, watchdog: Watchdog): Promise<Exit> {
  const { argv, cwd, env, signal, graceMs = GRACE_MS, keptCharacters = KEPT_CHARACTERS } = job;
  const limit = drawLimit();
  const [program, ...args] = limit ? underLimit(limit, argv) : argv;
  // This process may die before it can tell the watchdog of the child, which the tag alone must then give away.
  if (limit) watchdog.guard(new Family([], { kibibytes: limit, since: 0 }));
  const child = spawn(program, args, { cwd, env, detached: true });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  const family = new Family([child.pid], limit ? { kibibytes: limit, since: startOf(child.pid) } : null);
  watchdog.guard(family);
  const surveys = family.tag ? undefined : keepSurveying(family, watchdog);

  const stdout = capture(child.stdout, keptCharacters, job.onStdout);
  const stderr = capture(child.stderr, keptCharacters, job.onStderr);
  // A program may exit without reading its input, and then its status tells why.
  child.stdin.on("error", () => {}).end(job.input);
  try {
    const exited = once(child, "exit") as Promise<[code: number | null, killedBy: NodeJS.Signals]>;
    const exit = await unlessAborted(exited, signal);
    if (!exit) await family.terminate(graceMs);
    await family.kill();
    await unlessAborted(Promise.all([stdout.closed, stderr.closed]), AbortSignal.timeout(DRAIN_MS));
    const exitCode = exit && (exit[0] ?? 128 + constants.signals[exit[1]]);
    const code = limit && launchFailure(limit, exitCode, stderr.text.toString());
    if (code) throw Object.assign(new Error(`spawn ${argv[0]} ${code}`), { code });
    return {
      exitCode,
      stdout: stdout.text.toString(),
      stderr: stderr.text.toString(),
      isStdoutWhole: stdout.text.isWhole,
    };
  } finally {
    clearInterval(surveys);
    for (const stream of child.stdio) stream?.destroy();
  }
}

/**
 * Runs a program so that its descendants end with it: when it exits, on abort, and when this process dies.
 * It rejects only if the program did not start. An aborted job resolves, with its output so far, once all have ended.
 *
 * Only a daemon without the tag can escape: a process that leaves its group and loses its parent between two surveys.
 */
export async function supervise(job: Job): Promise<Exit> {
  job.signal?.throwIfAborted();
  const watchdog = startWatchdog();
  try {
    return await run(job, watchdog);
  } finally {
    watchdog.dismiss();
  }
}
