import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses } from "./table.ts";

const POLL_MS = 10;
const MAX_FREEZES = 20;

/** A killed process can linger in a system call, but it runs none of its own code again. */
const DEATH_MS = 1000;

/** Whether the group exists. Signal 0 only asks. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/**
 * A child that leads a session, and its descendants, known by their process groups. A group is remembered after
 * the parent that led to it has gone, and forgotten once empty, since its number may then be given to a stranger.
 */
export class Family {
  #groups: Set<number>;

  constructor(groups: readonly number[]) {
    this.#groups = new Set(groups);
  }

  get groups(): number[] {
    return [...this.#groups];
  }

  /** Learns the groups that members have started since the last look. Returns whether any member is alive. */
  survey(): boolean {
    this.#groups = new Set(this.groups.filter((group) => signalGroup(group, 0)));
    if (this.#groups.size === 0) return false;
    const processes = listProcesses();
    const members = new Set<number>();
    for (let known = -1; known < members.size; ) {
      known = members.size;
      for (const { pid, parent, group } of processes) {
        if (!this.#groups.has(group) && !members.has(parent)) continue;
        members.add(pid);
        this.#groups.add(group);
      }
    }
    return members.size > 0;
  }

  /** Asks every member to end, and gives them this long. */
  async terminate(graceMs: number): Promise<void> {
    this.survey();
    this.#signal("SIGTERM");
    await this.#waitUntilGone(graceMs);
  }

  async kill(): Promise<void> {
    // Stopped members can neither start a new group nor orphan one between the last look and the kill.
    for (let round = 0; round < MAX_FREEZES; round++) {
      const frozen = this.groups;
      this.#signal("SIGSTOP");
      this.survey();
      if (this.groups.every((group) => frozen.includes(group))) break;
    }
    this.#signal("SIGKILL");
    await this.#waitUntilGone(DEATH_MS);
  }

  #signal(signal: NodeJS.Signals): void {
    for (const group of this.#groups) signalGroup(group, signal);
  }

  async #waitUntilGone(limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (this.survey() && performance.now() < deadline) await sleep(POLL_MS);
  }
}
