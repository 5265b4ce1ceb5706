import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { environmentWithoutCredentials } from "./environment.ts";
import type { CommandResult } from "./types.ts";

/** Of a longer output, this much of the start and this much of the end are kept. */
const KEPT_BYTES = 512 * 1024;

/** A process that left the group can hold the pipe open for ever, so the last output gets only this long. */
const DRAIN_MS = 500;

/** The first half waits on a pipe that closes when Planbound dies, however it dies, and then ends the whole group. */
const WATCHED = '(read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 2>&1 3<&-';

function collectOutput(stream: Readable): () => string {
  const head: Buffer[] = [];
  const tail: Buffer[] = [];
  let [headBytes, tailBytes, droppedBytes] = [0, 0, 0];
  stream.on("data", (chunk: Buffer) => {
    if (headBytes < KEPT_BYTES) {
      head.push(chunk);
      headBytes += chunk.length;
      return;
    }
    tail.push(chunk);
    tailBytes += chunk.length;
    while (tailBytes > KEPT_BYTES) {
      const { length } = tail.shift() as Buffer;
      tailBytes -= length;
      droppedBytes += length;
    }
  });
  return () => {
    const gap = Buffer.from(droppedBytes > 0 ? `\n[${droppedBytes} bytes left out]\n` : "");
    return Buffer.concat([...head, gap, ...tail]).toString();
  };
}

/** Puts the checkout's own tools and sources first, ahead of any that point back at the user's files. */
function environmentFor(cwd: string): NodeJS.ProcessEnv {
  const env = environmentWithoutCredentials();
  const before = (rest: string | undefined, ...first: string[]) => [...first, rest].filter(Boolean).join(delimiter);
  const isPython = ["pyproject.toml", "setup.py"].some((name) => existsSync(join(cwd, name)));
  return {
    ...env,
    // Test runners stay out of watch mode when this is set.
    CI: env.CI || "true",
    PATH: before(env.PATH, join(cwd, "node_modules", ".bin")),
    ...(isPython && { PYTHONPATH: before(env.PYTHONPATH, join(cwd, "src"), cwd) }),
  };
}

/** Runs a shell command. Its process group ends with it, at its deadline, on abort, or when this process dies. */
export async function runCommand(
  command: string,
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<CommandResult> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", WATCHED, "sh", command], {
    cwd,
    env: environmentFor(cwd),
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const stdout = child.stdout as Readable;
  const readOutput = collectOutput(stdout);
  const drained = new Promise((resolve) => stdout.once("close", resolve));
  const endGroup = () => {
    try {
      process.kill(-(child.pid as number), "SIGKILL");
    } catch {
      // The group has already ended.
    }
  };

  let isLate = false;
  const deadline = setTimeout(() => {
    isLate = true;
    endGroup();
  }, timeoutMs);
  signal.addEventListener("abort", endGroup);
  try {
    const [code, killedBy] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    const exitCode = isLate ? null : (code ?? 128 + constants.signals[killedBy]);
    endGroup();
    await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
    signal.throwIfAborted();
    return { exitCode, output: readOutput() };
  } finally {
    clearTimeout(deadline);
    signal.removeEventListener("abort", endGroup);
    for (const stream of child.stdio) stream?.destroy();
  }
}
