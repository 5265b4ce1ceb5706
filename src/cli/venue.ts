import type { Journal } from "../journal/types.ts";
import { Refusal } from "../refusal.ts";
import type { TemporalPlace } from "../runtime/record/launch.ts";
import { findRun, type LiveRun, lookUpRun, readLiveRun } from "../runtime/record/stored.ts";
import type { TemporalVenue } from "../temporal/venue.ts";
import { readConfigs } from "../workspace/project.ts";
import { inRepository } from "./here.ts";

// Whether a command has to do with Temporal. If it has not, nothing of Temporal's is loaded.

export interface VenueFlags {
  /** False is --no-temporal. */
  readonly temporal?: string | false;
  readonly namespace?: string;
  readonly taskQueue?: string;
  readonly detach?: boolean;
}

export interface Here {
  readonly journal: Journal;
  readonly root: string;
  readonly venue: TemporalVenue | undefined;
}

export async function configuredIn(root: string) {
  const files = readConfigs(root);
  // Parsing the file would double the time that a command such as "list" takes.
  if (![...files.values()].some((bytes) => /^[^#\n]*\btemporal["']?\s*:/im.test(Buffer.from(bytes).toString())))
    return undefined;
  return (await (await import("../runtime/settings/config.ts")).loadConfig(files, {})).temporal;
}

/** Connects if the flags or planbound.yaml ask for that, or if there is a place that is `known` to have the run. */
export async function withVenue<T>(
  { journal, root }: Omit<Here, "venue">,
  flags: VenueFlags,
  known: TemporalPlace | undefined,
  work: (here: Here) => Promise<T>,
): Promise<T> {
  const { temporal, namespace = known?.namespace, taskQueue = known?.taskQueue, detach = false } = flags;
  const configured = temporal === false ? undefined : await configuredIn(root);
  if (temporal === false || (temporal ?? known ?? configured) === undefined) {
    if (flags.namespace ?? flags.taskQueue) throw new Refusal("--namespace and --task-queue go with --temporal.");
    return work({ journal, root, venue: undefined });
  }
  (await import("../temporal/sdk.ts")).requireSdk("client");
  const [{ resolveSettings }, { Service }, { TemporalVenue }] = await Promise.all([
    import("../temporal/settings.ts"),
    import("../temporal/service.ts"),
    import("../temporal/venue.ts"),
  ]);
  const chosen = { address: temporal ?? known?.address, namespace, taskQueue };
  const settings = await resolveSettings(root, chosen, { ...configured, remote: known?.remote ?? configured?.remote });
  const service = await Service.connect(settings);
  try {
    return await work({ journal, root, venue: new TemporalVenue(service, settings.link, journal, detach) });
  } finally {
    await service.close();
  }
}

interface AtRun extends Here {
  readonly run: LiveRun;
  readonly trouble?: string | undefined;
}

/** Reads a run, having brought the journal up to date if it is on Temporal and may have gone on. */
export const atRun = <T>(reference: string, flags: VenueFlags, work: (at: AtRun) => Promise<T>) =>
  inRepository(async (journal, root) => {
    const listed = await lookUpRun(journal, reference);
    const stored = listed && (await readLiveRun(journal, listed.id));
    const known = stored && (stored.endedAtMs === null || stored.resumable) ? stored.temporal : undefined;
    if (stored && !known) return work({ journal, root, run: stored, venue: undefined });
    return withVenue({ journal, root }, flags, known, async (here) => {
      const id = stored?.id ?? (await here.venue?.find(reference)) ?? (await findRun(journal, reference));
      const standing = await here.venue?.mirrorOf(id).refresh();
      const run = await readLiveRun(journal, id);
      // A run on Temporal has no process here. It is orphaned if its workflow was ended before the run was.
      const isOrphaned = run.status === "running" && standing?.isOpen === false;
      return work({ ...here, run: { ...run, isOrphaned }, trouble: standing?.trouble });
    });
  });
