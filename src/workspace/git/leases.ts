import { Provisioner } from "./provision.ts";
import type { Repository } from "./repository.ts";
import { Slot } from "./slot.ts";

export interface Lease {
  readonly slot: Slot;
  readonly provisioner: Provisioner;
}

/** The slots of one session. A job takes the first that is idle, so a run that does one thing at a time holds one. */
export function openLeases(repository: Repository, pool: string) {
  const held: Lease[] = [];
  const busy = new Set<Lease>();
  const jobs = new Set<Promise<unknown>>();

  async function take(): Promise<Lease> {
    let lease = held.find((candidate) => !busy.has(candidate));
    if (!lease) {
      const slot = await Slot.lease(repository, pool);
      lease = { slot, provisioner: new Provisioner(repository, slot) };
      held.push(lease);
    }
    busy.add(lease);
    return lease;
  }

  async function use<T>(signal: AbortSignal | undefined, work: (lease: Lease) => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    const lease = await take();
    return work(lease).finally(() => busy.delete(lease));
  }

  return {
    withLease<T>(signal: AbortSignal | undefined, work: (lease: Lease) => Promise<T>): Promise<T> {
      const job = use(signal, work).finally(() => jobs.delete(job));
      jobs.add(job);
      return job;
    },
    async close(): Promise<void> {
      await Promise.allSettled(jobs);
      for (const { slot } of held.splice(0)) slot.release();
    },
  };
}
