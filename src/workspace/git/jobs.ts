import { join } from "node:path";
import { runCommand, type Terms } from "../command.ts";
import { afterFailedSetup } from "../failed-setup.ts";
import { statBeneath } from "../files.ts";
import type { Job, Session } from "../types.ts";
import { capture } from "./capture.ts";
import { type Listing, listTree } from "./listing.ts";
import { readObjects } from "./objects.ts";
import { Provisioner } from "./provision.ts";
import type { Repository } from "./repository.ts";
import { Slot } from "./slot.ts";

interface Lease {
  readonly slot: Slot;
  readonly provisioner: Provisioner;
}

/** The part of a session that runs commands. It leases one slot when first needed, and its jobs take turns there. */
export function openJobs(
  repository: Repository,
  pool: string,
  base: Listing,
): Pick<Session, "confine" | "prepare" | "run" | "lend" | "close"> {
  let lease: Lease | undefined;
  /** What `prepare` left in the slot, while no command has run there. */
  let prepared: Pick<Job, "tree" | "setup"> | null = null;
  let confinement: Pick<Terms, "env" | "sandbox"> = { env: { PATH: process.env.PATH } };
  let lastTurn: Promise<unknown> = Promise.resolve();

  function inTurn<T>(signal: AbortSignal | undefined, work: (lease: Lease) => Promise<T>): Promise<T> {
    const result = lastTurn.then(async () => {
      signal?.throwIfAborted();
      if (!lease) {
        const slot = await Slot.lease(repository, pool);
        lease = { slot, provisioner: new Provisioner(repository, slot) };
      }
      return work(lease);
    });
    // A job's failure is its caller's to handle, and does not hold up the next.
    lastTurn = result.catch(() => {});
    return result;
  }

  let latest = base;
  async function listingOf(tree: string): Promise<Listing> {
    if (latest.tree !== tree) latest = tree === base.tree ? base : await listTree(repository.git, tree);
    return latest;
  }

  async function provide(
    { provisioner, slot }: Lease,
    job: Pick<Job, "tree" | "setup" | "timeoutMs">,
    signal: AbortSignal,
  ) {
    const isPrepared = prepared?.tree === job.tree && prepared.setup === job.setup;
    prepared = null;
    if (isPrepared) return null;
    const terms = { ...confinement, cwd: slot.dir, timeoutMs: job.timeoutMs, network: true };
    return provisioner.provide(
      await listingOf(job.tree),
      job.setup,
      (setup) => runCommand(setup, terms, signal),
      signal,
    );
  }

  return {
    async confine({ env, sandbox }) {
      confinement = { env };
      if (!sandbox) return;
      const { openSandbox } = await import("../../sandbox/sandbox.ts");
      const place = { env, userRoot: repository.root, gitObjects: join(repository.commonDir, "objects") };
      confinement = {
        env,
        sandbox: await inTurn(undefined, ({ slot }) => openSandbox({ ...place, stateDir: slot.sandboxDir })),
      };
    },
    prepare: (job, signal) =>
      inTurn(signal, async (held) => {
        const failure = await provide(held, job, signal);
        if (!failure) prepared = job;
        return failure;
      }),
    run: (job, signal) =>
      inTurn(signal, async (held) => {
        const failure = await provide(held, job, signal);
        if (failure) return afterFailedSetup(failure);
        const result = await runCommand(
          job.command,
          { ...confinement, cwd: held.slot.dir, timeoutMs: job.timeoutMs, network: job.network },
          signal,
        );
        return { ...result, files: await collect(held.slot, job.collect) };
      }),
    lend: (job, signal, work) =>
      inTurn(signal, async (held) => {
        // A setup that fails on this tree may be just what the agent has come to mend.
        await provide(held, job, signal);
        return capture(held.slot, await listingOf(job.tree), job.collect, () => work(held.slot.dir));
      }),
    async close() {
      await lastTurn;
      lease?.slot.release();
      lease = undefined;
      prepared = null;
    },
  };
}

/** Read through git, which gives each file the line endings that the repository stores. */
async function collect({ git, dir }: Slot, paths: readonly string[]): Promise<Map<string, Uint8Array>> {
  const present = paths.filter((path) => statBeneath(dir, path)?.isFile());
  if (present.length === 0) return new Map();
  const ids = await git.text(["hash-object", "-w", "--", ...present]);
  const objects = await readObjects(git, ids.split("\n"));
  return new Map(objects.map(({ bytes }, index) => [present[index] as string, bytes]));
}
