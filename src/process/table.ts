import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

export interface Process {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  /** In clock ticks since boot. It is 0 except on Linux. */
  readonly started: number;
}

/** A pid, a state, a parent and a group. Linux adds more. */
type Row = readonly string[];

const STARTED_COLUMN = 20;
const MAX_LISTINGS = 10;

function rowFromProc(pid: string): Row {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    // The program's name comes first, in brackets, and may hold brackets and spaces of its own.
    return [pid, ...stat.slice(stat.lastIndexOf(")") + 2).split(" ", STARTED_COLUMN)];
  } catch {
    return []; // It has ended.
  }
}

/** A process can start another and end between the listing and the reading, so newcomers are listed until none is left. */
function rowsFromProc(): Row[] {
  const rows = new Map<string, Row>();
  for (let round = 0; round < MAX_LISTINGS; round++) {
    const newcomers = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && !rows.has(name));
    if (newcomers.length === 0) break;
    for (const pid of newcomers) rows.set(pid, rowFromProc(pid));
  }
  return [...rows.values()];
}

function rowsFromPs(): Row[] {
  try {
    const table = execFileSync("/bin/ps", ["-A", "-o", "pid=,stat=,ppid=,pgid="], { encoding: "latin1" });
    return table.split("\n").map((line) => line.trim().split(/\s+/));
  } catch {
    return [];
  }
}

const startIn = (row: Row) => Number(row[STARTED_COLUMN] ?? 0);

/** On Linux. A child that has exited still tells, until it is waited for. */
export const startOf = (pid: number): number => startIn(rowFromProc(String(pid)));

/** The processes that can still run, or none if they cannot be listed. A zombie has ended, and is left out. */
export function listProcesses(): Process[] {
  return (process.platform === "linux" ? rowsFromProc() : rowsFromPs()).flatMap((row) => {
    const [pid, state, parent, group] = row;
    if (!state || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: startIn(row) };
  });
}
