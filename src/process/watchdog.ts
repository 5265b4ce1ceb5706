import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { ownProgram } from "../installation.ts";
import type { Family } from "./family.ts";

const REAPER = fileURLToPath(ownProgram("process/reaper.js"));

/**
 * Reads until its input closes, which happens however Planbound dies. A waiting shell costs almost nothing, so Node
 * starts only then, to find the newest descendants. If it cannot, the shell still kills the groups that it was told of.
 */
const SCRIPT = `
while read -r first rest; do tag=$first groups=$rest; done
"$1" "$2" "$tag" $groups || for group in $groups; do kill -s KILL -- "-$group"; done
`;

export interface Watchdog {
  /** Replaces what is known of the family that must not outlive this process. */
  guard(family: Family): void;
  dismiss(): void;
}

/** A shell whose input closes when this process dies. It is given Node, and then `args`. */
function watch(script: string, args: readonly string[], env: NodeJS.ProcessEnv) {
  const shell = spawn("/bin/sh", ["-c", script, "planbound-watchdog", process.execPath, ...args], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // Losing the watchdog is no reason to fail the work that it guards.
  shell.on("error", () => {});
  shell.stdin?.on("error", () => {});
  return shell;
}

export function startWatchdog(): Watchdog {
  const shell = watch(SCRIPT, [REAPER], {});
  return {
    guard: ({ tag, groups }) => void shell.stdin?.write(`${JSON.stringify(tag)} ${groups.join(" ")}\n`),
    dismiss: () => void shell.kill("SIGKILL"),
  };
}

/** Has Node run a script with these arguments, should this process die before it calls the result. */
export function onDeath(script: URL, ...args: string[]): () => void {
  const shell = watch('read -r _; exec "$@"', [fileURLToPath(script), ...args], process.env);
  return () => void shell.kill("SIGKILL");
}
