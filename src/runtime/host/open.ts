import type { Entry, Journal } from "../../journal/types.ts";
import type { Budget } from "../../kernel/budget.ts";
import { hashNameOf, ObjectStore } from "../../objects/store.ts";
import { redact } from "../../process/credentials.ts";
import type { Workspace } from "../../workspace/types.ts";
import { cast, type Lineup, type ReadyCast } from "../casting/cast.ts";
import type { Casting } from "../casting/choice.ts";
import { withJournaled } from "../record/stored.ts";
import { type Config, loadConfig, type Settings } from "../settings/config.ts";
import type { Shelf, WorkflowReference } from "../workflows/catalog.ts";
import type { Venue } from "./carry-on.ts";
import type { Progress } from "./progress.ts";
import { type Secrecy, secrecyFor } from "./secrecy.ts";

// Every run, new or taken up again, begins by opening its workspace.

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
