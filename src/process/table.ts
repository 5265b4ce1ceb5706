import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
}

/** Each row is a pid, a state, a parent and a group, with spaces between. */
function rowsFromProc(): string[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
        // The program's name comes first, in brackets, and may hold brackets and spaces of its own.
        return pid + stat.slice(stat.lastIndexOf(")") + 1);
      } catch {
        return []; // It ended after the folder was listed.
      }
    });
}

function rowsFromPs(): string[] {
  try {
    return execFileSync("/bin/ps", ["-A", "-o", "pid=,stat=,ppid=,pgid="], { encoding: "latin1" }).trim().split("\n");
  } catch {
    return [];
  }
}

/** The processes that can still run, or none if they cannot be listed. A zombie has ended, and is left out. */
export function listProcesses(): Process[] {
  return (process.platform === "linux" ? rowsFromProc() : rowsFromPs()).flatMap((row) => {
    const [pid, state, parent, group] = row.trim().split(/\s+/, 4);
    return state?.startsWith("Z") ? [] : { pid: Number(pid), parent: Number(parent), group: Number(group) };
  });
}
