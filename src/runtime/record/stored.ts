import type { Entry, Journal, RunListing } from "../../journal/types.ts";
import type { Fetch, GitObject } from "../../objects/store.ts";
import { Refusal } from "../../refusal.ts";
import type { RunResult } from "./result.ts";
import { Summary } from "./summary.ts";

const MAX_NAMED = 4;

export function onlyRun<Run extends { readonly id: string }>(reference: string, found: readonly Run[]) {
  if (found.length <= 1) return found[0];
  const ids = found.slice(0, MAX_NAMED).map(({ id }) => id);
  throw new Refusal(`Several runs start with "${reference}": ${ids.join(", ")}. Give more of the id.`);
}

/** The run that a reference names: its id, a unique prefix of one, or "last". */
export async function lookUpRun(journal: Journal, reference: string): Promise<RunListing | undefined> {
  const filter = reference === "last" ? { limit: 1 } : { idPrefix: reference.toLowerCase(), limit: MAX_NAMED };
  return reference === "" ? undefined : onlyRun(reference, await journal.list(filter));
}

export async function findRun(journal: Journal, reference: string): Promise<string> {
  const found = await lookUpRun(journal, reference);
  if (found) return found.id;
  if (reference === "last") throw new Refusal('There are no runs here yet. Start one with "planbound run".');
  throw new Refusal(`There is no run "${reference}". Check the id, or see the runs with "planbound list".`);
}

/** A stored run, as `runWorkflow` returned it. */
export const readRun = async (journal: Journal, reference: string): Promise<RunResult> =>
  new Summary(await journal.read(await findRun(journal, reference))).result();

export type LiveRun = RunResult & { readonly isOrphaned: boolean };

/** A run as `read` gives it, and whether it is running only as far as the journal knows, since its process has died. */
export async function withLiveness(journal: Journal, id: string, read: () => Promise<RunResult>): Promise<LiveRun> {
  // A host may come or go while the run is read, so it is looked for on both sides.
  const hadHost = await journal.hasHost(id);
  const run = await read();
  return { ...run, isOrphaned: run.status === "running" && !run.temporal && !hadHost && !(await journal.hasHost(id)) };
}

export async function readLiveRun(journal: Journal, reference: string): Promise<LiveRun> {
  const id = await findRun(journal, reference);
  return withLiveness(journal, id, () => readRun(journal, id));
}

export type MarkedListing = RunListing & Pick<RunResult, "temporal"> & { readonly isOrphaned?: true };

/** Marks those of these listings that have no process here: it has died, or they are on Temporal. */
export async function markOrphans(journal: Journal, runs: readonly RunListing[]): Promise<MarkedListing[]> {
  const marked: MarkedListing[] = [];
  for (const run of runs) {
    const live = run.status === "running" && !(await journal.hasHost(run.id)) && (await readLiveRun(journal, run.id));
    const { isOrphaned, temporal } = live || {};
    marked.push(live ? { ...run, ...(isOrphaned && { isOrphaned }), ...(temporal && { temporal }) } : run);
  }
  return marked;
}

/** The bytes of one of a run's artifacts, by its path or the end of its path. */
export async function readArtifact(journal: Journal, { id, artifacts }: RunResult, name: string): Promise<Buffer> {
  const paths = Object.keys(artifacts);
  const found = paths.includes(name) ? [name] : paths.filter((path) => path.endsWith(`/${name}`));
  if (found.length > 1) throw new Refusal(`Several artifacts are named "${name}": ${found.join(", ")}. Give its path.`);
  if (found[0] === undefined) {
    throw new Refusal(`Run ${id} has no artifact "${name}". See them with "planbound artifacts ${id}".`);
  }
  const [object] = await journal.objects(id, [artifacts[found[0]] as string]);
  return Buffer.from(object?.bytes ?? []);
}

/** Reads what a run's entries brought from its journal, and all else from elsewhere. */
export function withJournaled(elsewhere: Fetch, journal: Journal, run: string, entries: readonly Entry[]): Fetch {
  const journaled = new Set(entries.flatMap(({ objects }) => objects));
  return async (ids) => {
    const [own, others] = [ids.filter((id) => journaled.has(id)), ids.filter((id) => !journaled.has(id))];
    const fromJournal = (await journal.objects(run, own)).values();
    const fromElsewhere = (others.length > 0 ? await elsewhere(others) : []).values();
    return ids.map((id) => (journaled.has(id) ? fromJournal : fromElsewhere).next().value as GitObject);
  };
}
