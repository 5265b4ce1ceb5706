import { join } from "node:path";
import { MAX_FILE_BYTES } from "../../review/limits.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { runApart, runCommand, type Terms } from "../command.ts";
import { afterFailedSetup, throwFailedSetup } from "../failed-setup.ts";
import { statBeneath } from "../files.ts";
import { pythonSourcesOf } from "../toolchains/python-sources.ts";
import type { Confinement, Job, Session } from "../types.ts";
import { capture, captureIgnored } from "./capture.ts";
import { findIgnoredFiles } from "./copies.ts";
import { markEmptyFolders, unmarkFolders } from "./empty-folders.ts";
import { type Lease, openLeases } from "./leases.ts";
import { type Listing, listTree } from "./listing.ts";
import { readObjects } from "./objects.ts";
import type { Repository } from "./repository.ts";
import type { Slot } from "./slot.ts";

type Checkout = Pick<Job, "tree" | "setup" | "timeoutMs"> & { readonly onlyReads?: boolean };

/** The part of a session that runs commands. Jobs that overlap each have a slot of their own. */
export function openJobs(
  repository: Repository,
  pool: string,
  base?: Listing,
): Pick<Session, "confine" | "prepare" | "run" | "execute" | "lend" | "close"> {
  const { withLease, close } = openLeases(repository, pool);
  /** What `prepare` left in a slot, while no command has run there. */
  const prepared = new WeakMap<Slot, Checkout>();
  let confinement: Confinement = { env: { PATH: process.env.PATH }, sandbox: false };
  let sandboxes = new WeakMap<Slot, Sandbox>();
  let copies: readonly string[] = [];
  let pythonSources: readonly string[] | undefined;

  async function termsIn(slot: Slot): Promise<Omit<Terms, "timeoutMs">> {
    const { env, sandbox } = confinement;
    if (sandbox && !sandboxes.has(slot)) {
      const { openSandbox } = await import("../../sandbox/sandbox.ts");
      const place = { env, userRoot: repository.root, gitObjects: join(repository.commonDir, "objects") };
      sandboxes.set(slot, await openSandbox({ ...place, stateDir: slot.sandboxDir }));
    }
    pythonSources ??= pythonSourcesOf(repository.root, env);
    return { env, pythonSources, sandbox: sandboxes.get(slot), cwd: slot.dir };
  }

  let latest = base;
  async function listingOf(tree: string): Promise<Listing> {
    if (tree === base?.tree) return base;
    const listing = latest?.tree === tree ? latest : await listTree(repository.git, tree);
    latest = listing;
    return listing;
  }

  async function provide({ provisioner, slot }: Lease, job: Checkout, signal: AbortSignal) {
    const left = prepared.get(slot);
    prepared.delete(slot);
    if (left?.tree === job.tree && left.setup === job.setup) return null;
    if (job.onlyReads) return provisioner.provideToRead(await listingOf(job.tree), copies, signal).then(() => null);
    const terms = { ...(await termsIn(slot)), timeoutMs: job.timeoutMs, network: true };
    const runSetup = (setup: string) => runCommand(setup, terms, signal);
    return provisioner.provide(await listingOf(job.tree), { command: job.setup, copies, run: runSetup }, signal);
  }

  return {
    async confine(given) {
      confinement = given;
      pythonSources = undefined;
      sandboxes = new WeakMap();
      copies = await findIgnoredFiles(repository, given.copy ?? []);
      if (given.sandbox) await withLease(undefined, ({ slot }) => termsIn(slot));
      return copies;
    },
    prepare: (job, signal) =>
      withLease(signal, async (held) => {
        const failure = await provide(held, job, signal);
        if (!failure) prepared.set(held.slot, job);
        return failure;
      }),
    run: (job, signal) =>
      withLease(signal, async (held) => {
        const failure = await provide(held, job, signal);
        if (failure) return afterFailedSetup(failure);
        const terms = { ...(await termsIn(held.slot)), timeoutMs: job.timeoutMs, network: job.network };
        return { ...(await runCommand(job.command, terms, signal)), files: await collect(held.slot, job.collect) };
      }),
    execute: (job, signal) =>
      withLease(signal, async (held) => {
        const { slot } = held;
        const failure = await provide(held, { ...job, timeoutMs: job.setupTimeoutMs }, signal);
        if (failure) return throwFailedSetup(failure);
        const terms = await termsIn(slot);
        const env = { ...terms.env, ...job.variables };
        const listing = await listingOf(job.tree);
        async function work() {
          unmarkFolders(slot, listing);
          const streams = await runApart(job.command, { ...terms, env, timeoutMs: job.timeoutMs }, signal);
          if (job.isKept) await markEmptyFolders(slot);
          return streams;
        }
        if (!job.isKept) return { ...(await work()), changes: [], ignored: [] };
        const { value, changes, ...seen } = await capture(slot, listing, [], work);
        return { ...value, changes, ignored: await captureIgnored(slot, seen) };
      }),
    lend: (job, signal, work) =>
      withLease(signal, async (held) => {
        // A setup that fails on this tree may be just what the agent has come to mend.
        await provide(held, job, signal);
        const listing = await listingOf(job.tree);
        const { value, changes, ignored } = await capture(
          held.slot,
          listing,
          job.collect,
          () => work(held.slot.dir),
          MAX_FILE_BYTES,
        );
        return { value, changes, ignored };
      }),
    close,
  };
}

/** Read through git, which gives each file the line endings that the repository stores. */
async function collect({ git, dir }: Slot, paths: readonly string[]): Promise<Map<string, Uint8Array>> {
  const files = paths.flatMap((path) => (statBeneath(dir, path)?.isFile() ? `:(literal)${path}` : []));
  // A lockfile that git ignores is no part of the project.
  const present = files.length > 0 ? await git.fields(["ls-files", "-z", "-co", "--exclude-standard", ...files]) : [];
  if (present.length === 0) return new Map();
  // Only through the index does git know that a file is stored with CRLF.
  await git.bytes(["update-index", "--add", "--", ...present]);
  const ids = await git.text(["rev-parse", ...present.map((path) => `:0:${path}`)]);
  const objects = await readObjects(git, ids.split("\n"));
  return new Map(objects.map(({ bytes }, index) => [present[index] as string, bytes]));
}
