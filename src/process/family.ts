import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses, type Process } from "./table.ts";
import { residentLimits, type Tag } from "./tag.ts";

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

const carries = ({ pid, started }: Process, tag: Tag | null) =>
  tag !== null && started >= tag.since && residentLimits(pid)?.soft === tag.kibibytes;

/**
 * A child that leads a session, and its descendants, found by their tag or their parents and known by their process
 * groups. A group lies within one session, so it holds no stranger. It is remembered after the parent that led to it
 * has gone, and forgotten once empty, since its number may then be given to a stranger.
 */
export class Family {
  readonly tag: Tag | null;
  #groups: Set<number>;

  constructor(groups: readonly number[], tag: Tag | null) {
    this.tag = tag;
    this.#groups = new Set(groups);
  }

  get groups(): number[] {
    return [...this.#groups];
  }

  /** Learns the groups that members have started since the last look. Returns whether any member is alive. */
  survey(): boolean {
    this.#groups = new Set(this.groups.filter((group) => signalGroup(group, 0)));
    if (this.#groups.size === 0 && !this.tag) return false;
    const processes = listProcesses();
    for (const member of processes) if (carries(member, this.tag)) this.#groups.add(member.group);
    const members = new Set<number>();
    for (let known = -1; known < members.size;) {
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
      if (!this.survey() && this.#groups.size === 0) return;
      if (this.groups.every((group) => frozen.includes(group))) break;
    }
    this.#signal("SIGKILL");
    await this.#waitUntilGone(DEATH_MS, "SIGKILL");
  }

  #signal(signal: NodeJS.Signals | 0): void {
    for (const group of this.#groups) signalGroup(group, signal);
  }

  /** `signal` goes to each group that turns up meanwhile. */
  async #waitUntilGone(limitMs: number, signal: NodeJS.Signals | 0 = 0): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (this.survey() && performance.now() < deadline) {
      this.#signal(signal);
      await sleep(POLL_MS);
    }
  }
}
