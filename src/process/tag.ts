import { randomInt } from "node:crypto";
import { readFileSync } from "node:fs";

/**
 * Marks a job's processes on Linux. Every descendant inherits the soft limit on the resident set, which anyone may
 * read and the kernel does not enforce, so a random limit tells a job's daemons from all other processes.
 */
export interface Tag {
  readonly kibibytes: number;
  /** When the job started, in the clock ticks of `Process.started`. */
  readonly since: number;
}

/** In kibibytes. The kernel keeps a limit's bytes in one word. */
const LARGEST = /64|s390x/.test(process.arch) ? 2 ** 42 : 2 ** 22 - 1;

/** Under a lower hard limit, two jobs could too easily draw the same number. */
const SMALLEST_CEILING = 2 ** 21;

/** In kibibytes, or undefined if the process has ended or the system does not tell. */
export function residentLimits(pid: number): { soft: number; hard: number } | undefined {
  try {
    const [, soft, hard] = /^Max resident set +(\w+) +(\w+)/m.exec(readFileSync(`/proc/${pid}/limits`, "latin1")) ?? [];
    const inKibibytes = (bytes: string) => (bytes === "unlimited" ? Infinity : Number(bytes) / 1024);
    return soft && hard ? { soft: inKibibytes(soft), hard: inKibibytes(hard) } : undefined;
  } catch {
    return undefined;
  }
}

/** The limit for a new job, or undefined where jobs cannot be tagged. */
export function drawLimit(): number | undefined {
  const own = process.platform === "linux" ? residentLimits(process.pid) : undefined;
  if (!own || own.hard < SMALLEST_CEILING) return undefined;
  const ceiling = Math.min(own.hard, LARGEST);
  // People set round limits, so this one is odd.
  const limit = 2 * randomInt(Math.floor(ceiling / 4), Math.floor(ceiling / 2)) + 1;
  return limit === own.soft ? drawLimit() : limit;
}

const launcherName = (limit: number) => `planbound-${limit}`;

/** A shell that sets the limit, and then becomes the program, unless this process died while it was still untagged. */
export const underLimit = (limit: number, argv: readonly string[]) =>
  [
    "/bin/sh",
    "-c",
    `ulimit -S -m ${limit}; [ $PPID = ${process.pid} ] && exec "$@"`,
    launcherName(limit),
    ...argv,
  ] as const;

/** The system's code for why that shell could not become the program. Only the shell signs with its own name. */
export function launchFailure(limit: number, exitCode: number | null, stderr: string): string | undefined {
  if (!stderr.startsWith(`${launcherName(limit)}:`)) return undefined;
  return exitCode === 127 ? "ENOENT" : exitCode === 126 ? "EACCES" : undefined;
}
