import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { environmentFor } from "./environment.ts";
import type { CommandResult } from "./types.ts";

/** Of a longer output, this much of the start and this much of the end are kept. */
const KEPT_BYTES = 512 * 1024;

/** A process that left the group can hold the pipe open for ever, so the last output gets only this long. */
const DRAIN_MS = 500;

/** A timer set for longer than this fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/**
 * Waits on a pipe that closes when Planbound dies, however it dies, and then ends the whole group. It ignores the
 * signals that a script may send to its own group to tidy up.
 */
const WATCHDOG = 'trap "" HUP INT TERM; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & trap - HUP INT TERM';
const WATCHED_COMMAND = `${WATCHDOG}; exec /bin/sh -c "$1" 2>&1 3<&-`;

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

/** Runs a shell command. Its process group ends with it, at its deadline, on abort, or when this process dies. */
export async function runCommand(
  command: string,
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<CommandResult> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", WATCHED_COMMAND, "sh", command], {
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
  const endLate = () => {
    isLate = true;
    endGroup();
  };
  const deadline = setTimeout(endLate, Math.min(timeoutMs, LONGEST_TIMER_MS));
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
