import type { Journal } from "../journal/types.ts";
import type { Budget } from "../kernel/budget.ts";
import type { RunEvent } from "../kernel/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands, Roles } from "../stages/types.ts";
import type { Session, Workspace } from "../workspace/types.ts";
import { type Cast, type Casting, cast, recast, type StoredCasting } from "./casting.ts";
import { type Config, loadConfig, type Settings } from "./config.ts";
import { drive, type History } from "./loop.ts";
import { narrate, type Progress } from "./progress.ts";
import { type Secrecy, secrecyFor } from "./secrecy.ts";
import { type RunResult, Summary } from "./summary.ts";

// What starting a run and resuming one have in common.

/** Each key of `planbound.yaml` can be given here too, and then replaces the file's. */
export interface HostOptions extends Settings, Casting {
  readonly workspace: Workspace;
  readonly journal: Journal;
  /** Where agents find their programs and keys. By default, this process's environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Aborting it ends the run as canceled. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
}

/** An open workspace, its configuration, and agents that are ready to be called. */
export interface Readied extends Secrecy, Pick<HostOptions, "journal" | "signal" | "onProgress"> {
  readonly config: Config;
  readonly cast: Cast;
  readonly budget: Budget;
  readonly notify: (message: string) => void;
}

/** Readies everything for `work`, or refuses. `earlier` is the casting that a resumed run last had. */
export async function withHost<T>(
  options: HostOptions,
  earlier: StoredCasting | null,
  work: (host: Readied) => Promise<T>,
): Promise<T> {
  const { workspace, journal, env = process.env, signal, onProgress, script, model, steps, ...settings } = options;
  const session = await workspace.open();
  try {
    const config = await loadConfig(session.configs, settings);
    const secrecy = secrecyFor(session, config, env);
    const notify = (text: string) => onProgress?.({ type: "notice", message: redact(text, secrecy.conceal) });

    const { root } = session;
    const chosen = await cast(earlier ? recast(earlier, options, root) : options, config, { root, env });
    refuseWithoutCheckout(chosen, session);
    [...chosen.notices, ...session.warnings].forEach(notify);

    const { dollars, tokens, wallclock: wallclockMs } = config.budget ?? {};
    const budget = { dollars, tokens, wallclockMs };
    return await work({ ...secrecy, journal, signal, onProgress, config, cast: chosen, budget, notify });
  } finally {
    await session.close();
  }
}

function refuseWithoutCheckout({ agents }: Cast, session: Session): void {
  const agent = [...agents.values()].find(({ adapter }) => adapter.usesCheckout);
  if (agent && !session.lend) throw new Refusal(`The agent "${agent.name}" works on files on disk. Use gitWorkspace.`);
}

/** Keeps credentials from these commands, and puts them in the sandbox if they will run a real model's code. */
export async function confine(host: Readied, { test, setup, lock }: Commands): Promise<void> {
  const { session, harmless: env, config } = host;
  const sandbox = (test ?? setup ?? lock) !== null && (config.sandbox ?? host.cast.isReal);
  try {
    await session.confine({ env, sandbox });
  } catch (error) {
    if (host.cast.isReal || !(error instanceof Refusal)) throw error;
    host.notify("There is no working sandbox, so this scripted run goes without one.");
    await session.confine({ env, sandbox: false });
  }
}

/** Drives a run from its history until it ends. */
export async function carryOn(
  host: Readied,
  run: string,
  history: History,
  first: RunEvent<Roles>,
): Promise<RunResult> {
  const { session, journal, signal, conceal } = host;
  const objects = new ObjectStore(hashNameOf(session.base), session.read);
  // The replies and logs of earlier entries are in the journal alone.
  const earlier = await journal.objects(history.entries.flatMap((entry) => entry.objects));
  for (const { bytes, type } of earlier) objects.put(bytes, type);

  const summary = new Summary(history.entries);
  // A script spends nothing, so no limit is escaped by its silence on usage.
  const onEntry = narrate(summary, host.cast.isReal ? host.budget : {}, (progress) => host.onProgress?.(progress));
  signal?.throwIfAborted();
  await drive(history, first, { run, agents: host.cast.agents, session, objects, conceal, journal, signal, onEntry });
  return summary.result();
}

/** Two hosts never drive one run. */
export async function whileClaimed<T>(journal: Journal, id: string, work: () => Promise<T>): Promise<T> {
  const release = await journal.claim(id);
  if (!release) throw new Refusal(`Run ${id} is going on in another process. Wait for it, or stop it there.`);
  try {
    return await work();
  } finally {
    release();
  }
}
