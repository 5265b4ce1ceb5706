import type { Journal } from "../journal/types.ts";
import type { Budget, Usage } from "../kernel/budget.ts";
import type { RunEvent } from "../kernel/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { Refusal } from "../refusal.ts";
import { maskSecrets } from "../review/source/secrets.ts";
import type { Commands, Roles } from "../stages/types.ts";
import type { Session, Workspace } from "../workspace/types.ts";
import { type Cast, type Casting, cast } from "./casting.ts";
import { type Config, loadConfig, type Settings } from "./config.ts";
import { drive, type History } from "./loop.ts";
import { type Secrecy, secrecyFor } from "./secrecy.ts";
import { type RunResult, type StepRecord, Summary } from "./summary.ts";

// What starting a run and resuming one have in common.

export type Progress =
  | { readonly type: "notice"; readonly message: string }
  | { readonly type: "step-ended"; readonly step: Readonly<StepRecord> };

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
export interface Readied extends Omit<Secrecy, "harmless"> {
  readonly config: Config;
  readonly cast: Cast;
  readonly budget: Budget;
  readonly notify: (message: string) => void;
  /** Keeps credentials from these commands, and puts them in the sandbox if they will run a real model's code. */
  confine(commands: Commands): Promise<void>;
  /** Drives a run from its history until it ends. */
  carryOn(id: string, history: History, first: RunEvent<Roles>): Promise<RunResult>;
}

export async function withHost<T>(
  options: HostOptions,
  castingIn: (root: string) => Casting,
  work: (readied: Readied) => Promise<T>,
): Promise<T> {
  const { workspace, journal, env = process.env, signal, onProgress, script, model, steps, ...settings } = options;
  const opened = await workspace.open();
  try {
    const config = await loadConfig(opened.configs, settings);
    const { session, harmless, conceal, maskCommands } = secrecyFor(opened, config, env);
    const notify = (message: string) => onProgress?.({ type: "notice", message: maskSecrets(conceal(message)) });
    const chosen = await cast(castingIn(session.root), config, { root: session.root, env });
    refuseWithoutCheckout(chosen, session);
    [...chosen.notices, ...session.warnings].forEach(notify);
    const { dollars, tokens, wallclock: wallclockMs } = config.budget ?? {};
    const budget = { dollars, tokens, wallclockMs };

    return await work({
      session,
      config,
      cast: chosen,
      budget,
      conceal,
      maskCommands,
      notify,
      async confine({ test, setup, lock }) {
        const sandbox = (test ?? setup ?? lock) !== null && (config.sandbox ?? chosen.isReal);
        try {
          await session.confine({ env: harmless, sandbox });
        } catch (error) {
          if (chosen.isReal || !(error instanceof Refusal)) throw error;
          notify("There is no working sandbox, so this scripted run goes without one.");
          await session.confine({ env: harmless, sandbox: false });
        }
      },
      async carryOn(id, history, first) {
        signal?.throwIfAborted();
        const summary = new Summary(history.entries);
        const objects = new ObjectStore(hashNameOf(session.base), session.read);
        // Replies and logs of the earlier entries are in the journal alone.
        for (const { bytes, type } of await journal.objects(history.entries.flatMap((entry) => entry.objects)))
          objects.put(bytes, type);
        const told = new Set<string>();
        await drive(history, first, {
          run: id,
          agents: chosen.agents,
          session,
          objects,
          conceal,
          journal,
          signal,
          onEntry(entry) {
            const { event } = entry;
            const usage = event.type === "result-arrived" && event.result.type !== "errored" && event.usage;
            const gap = usage && chosen.isReal && describeUncounted(usage, budget);
            if (gap && !told.has(gap)) notify(gap);
            if (gap) told.add(gap);
            for (const step of summary.add(entry)) onProgress?.({ type: "step-ended", step });
          },
        });
        return summary.result();
      },
    });
  } finally {
    await opened.close();
  }
}

function describeUncounted(
  { agent, inputTokens, outputTokens, costUsd }: Usage,
  { dollars, tokens }: Budget,
): string | null {
  const missesDollars = dollars !== undefined && costUsd === null;
  if (inputTokens + outputTokens === 0 && (tokens !== undefined || missesDollars)) {
    return `${agent} reports no usage, so only a budget in time can limit it.`;
  }
  return missesDollars
    ? `The price of ${agent} is unknown, so the dollar budget does not count it. Set its "prices".`
    : null;
}

function refuseWithoutCheckout({ agents }: Cast, session: Session): void {
  const agent = [...agents.values()].find(({ adapter }) => adapter.usesCheckout);
  if (agent && !session.lend) throw new Refusal(`The agent "${agent.name}" works on files on disk. Use gitWorkspace.`);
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
