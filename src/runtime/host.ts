import { randomUUID } from "node:crypto";
import type { Entry, Journal } from "../journal/types.ts";
import type { Budget } from "../kernel/budget.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { redact } from "../process/credentials.ts";
import { Refusal } from "../refusal.ts";
import type { Commands } from "../stages/types.ts";
import { describeExit } from "../stages/verification.ts";
import type { Workspace } from "../workspace/types.ts";
import { cast, type Lineup, type ReadyCast } from "./casting/cast.ts";
import type { Casting } from "./casting/choice.ts";
import { type Config, loadConfig, type Settings } from "./config.ts";
import type { History } from "./history.ts";
import { type Arrival, type Driver, drive } from "./loop.ts";
import { abridge } from "./markdown.ts";
import { narrate, type Progress } from "./progress.ts";
import { type Secrecy, secrecyFor } from "./secrecy.ts";
import { withJournaled } from "./stored.ts";
import { type RunResult, Summary } from "./summary.ts";
import { passedIn } from "./tests.ts";
import type { Host } from "./types.ts";
import type { Shelf, WorkflowReference } from "./workflows/catalog.ts";

// What starting a run and resuming one have in common.

const SETUP_LOG_LENGTH = 1500;

export const RUN_ID_LENGTH = 12;

export const newRunId = () => randomUUID().replace("-", "").slice(0, RUN_ID_LENGTH);

/** A run that is handed to other machines. They take its precautions, and have its agents. */
export type Commission = Readied & Pick<Driver, "onEntry"> & { readonly precautions: Precautions };

/** Where runs go on, if not in this process. */
export interface Venue {
  /** Does what the local loop would, and leaves the same entries in the journal. */
  drive(history: History, first: readonly Arrival[], commission: Commission): Promise<void>;
}

/** Each key of `planbound.yaml` can be given here too, and then replaces the file's. */
export interface HostOptions extends Settings, Omit<Casting, "stances"> {
  readonly workspace: Workspace;
  readonly journal: Journal;
  /** By default, the seven stages. */
  readonly workflow?: WorkflowReference | undefined;
  /** Where agents find their programs and keys. By default, this process's environment. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Aborting it ends the run as canceled. */
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** The command line's way to Temporal. */
  readonly venue?: Venue | undefined;
}

/** An open workspace, with its configuration. */
export interface Opened extends Secrecy, Pick<HostOptions, "journal" | "signal" | "onProgress" | "venue"> {
  readonly config: Config;
  readonly shelf: Shelf;
  readonly objects: ObjectStore;
  /** The configuration's own limits. */
  readonly budget: Budget;
  readonly notify: (message: string) => void;
  readonly castFor: (casting: Casting, lineup: Lineup, manner?: { readonly isQuiet: boolean }) => Promise<ReadyCast>;
}

/** With `earlier`, the replies and logs of that run's entries can be read too. */
export async function withWorkspace<T>(
  options: HostOptions,
  work: (opened: Opened) => Promise<T>,
  earlier?: { readonly run: string; readonly entries: readonly Entry[] },
): Promise<T> {
  const { workspace, journal, env = process.env, signal, onProgress, venue, ...rest } = options;
  const { script, model, steps, workflow, ...settings } = rest;
  const session = await workspace.open();
  try {
    const config = await loadConfig(session.configs, settings);
    const secrecy = secrecyFor(session, config, env);
    const notify = (text: string) => onProgress?.({ type: "notice", message: redact(text, secrecy.conceal) });
    const { root, readFile, lend } = session;
    const { dollars, tokens, wallclock: wallclockMs } = config.budget ?? {};
    return await work({
      ...secrecy,
      ...{ journal, signal, onProgress, venue, config, notify },
      shelf: { root, readFile, presets: Object.keys(config.agents ?? {}) },
      objects: new ObjectStore(
        hashNameOf(session.base),
        earlier ? withJournaled(session.read, journal, earlier.run, earlier.entries) : session.read,
      ),
      budget: { dollars, tokens, wallclockMs },
      async castFor(casting, lineup, manner) {
        const chosen = await cast(casting, lineup, config, { root, env, canLend: !!lend, isElsewhere: !!venue });
        if (!manner?.isQuiet) [...chosen.notices, ...session.warnings].forEach(notify);
        return chosen;
      },
    });
  } finally {
    await session.close();
  }
}

export interface Precautions {
  readonly runsCommands: boolean;
  /** A real model has worked in this run already. */
  readonly wasReal: boolean;
  readonly copy: readonly string[] | undefined;
}

/**
 * Keeps credentials from the run's commands, and puts them in the sandbox if they may run a real model's code. Returns
 * the cast to use, which does so before it hands out a real agent that nobody could foresee.
 */
export async function confine(opened: Opened, chosen: ReadyCast, precautions: Precautions): Promise<ReadyCast> {
  const { session, harmless: env, config, venue } = opened;
  if (venue) return chosen;
  const { runsCommands, wasReal, copy } = precautions;
  const confineFor = (isReal: boolean) =>
    session.confine({ env, copy, sandbox: runsCommands && (config.sandbox ?? isReal) });
  if (chosen.isReal || wasReal) return confineFor(true).then(() => chosen);
  await confineFor(false).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    opened.notify("There is no working sandbox, so this scripted run goes without one.");
    return session.confine({ env, copy, sandbox: false });
  });
  let confined: Promise<unknown> | undefined;
  return {
    ...chosen,
    async agentFor(id, seat) {
      const agent = await chosen.agentFor(id, seat);
      if (!agent.adapter.steps) confined ??= confineFor(true);
      await confined;
      return agent;
    },
  };
}

/** A run that is ready to go on. */
export type Readied = Opened & Pick<Host, "run" | "flows"> & Pick<Driver, "ready"> & { readonly cast: ReadyCast };

/** Drives a run from its history until it ends, or waits for a person. */
export async function carryOn(
  host: Omit<Commission, "onEntry">,
  history: History,
  first: readonly Arrival[],
): Promise<RunResult> {
  const summary = new Summary(history.entries);
  const { hear, look, onActivity } = narrate(summary, {
    // A script spends nothing, so no limit is escaped by its silence on usage.
    budget: host.cast.isReal ? host.budget : {},
    foreseen: host.cast.lineup.pending,
    redact: (text) => redact(text, host.conceal),
    tell: (progress) => host.onProgress?.(progress),
  });
  let heard = 0;
  const onEntry: Driver["onEntry"] = (entry, state) => {
    hear(entry, state);
    if (++heard === first.length) host.onProgress?.({ type: "started", id: host.run, look });
  };
  host.signal?.throwIfAborted();
  if (host.venue) await host.venue.drive(history, first, { ...host, onEntry });
  else await drive(history, first, { ...host, signal: host.signal, tested: passedIn(history), onEntry, onActivity });
  return summary.result();
}

/** Readies the first checkout, or refuses. */
export async function setUp(
  { session, conceal, signal, venue }: Opened,
  { setup, timeoutMs }: Commands,
  tree: string,
): Promise<void> {
  if (setup === null || venue) return;
  const failure = await session.prepare({ tree, setup, timeoutMs }, signal ?? new AbortController().signal);
  if (!failure) return;
  const output = abridge(redact(failure.output, conceal), SETUP_LOG_LENGTH).trimEnd();
  throw new Refusal(
    `The setup command ${describeExit(failure.exitCode)}: ${setup}\n${output}\nMend it, or change "setup".`,
  );
}
