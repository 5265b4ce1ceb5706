import type { Appendage, Entry } from "../../journal/types.ts";
import { lookUp, valuesOf } from "../../kernel/table.ts";
import type { StepSpec } from "../../kernel/types.ts";
import { SCRIPTED } from "../../models/types.ts";
import { Refusal } from "../../refusal.ts";
import { ROOT } from "../../stages/shared/names.ts";
import { treeOf } from "../../stages/shared/questions.ts";
import type { Lineup } from "../casting/cast.ts";
import type { Casting } from "../casting/choice.ts";
import { recast } from "../casting/stored.ts";
import type { History } from "../record/history.ts";
import type { Launch } from "../record/launch.ts";
import { launchOf, startOf } from "../record/launch.ts";
import type { RunResult } from "../record/result.ts";
import { carryOn } from "./carry-on.ts";
import { onTemporal } from "./claims.ts";
import type { Arrival } from "./loop.ts";
import { type HostOptions, type Opened, withWorkspace } from "./open.ts";
import { confine, precautionsFor, setUp } from "./precautions.ts";

// Giving a run a new host, be it to resume it, to answer it, or to go on with a fork.

/** The task, the fence and the commands stay as the run began. The agents and the budget may change. */
export type ResumeOptions = Omit<HostOptions, "test" | "setup" | "lock" | "allow" | "protect" | "unprotect">;

export interface Taking {
  readonly casting: Casting;
  readonly key?: string | undefined;
  readonly answers?: (opened: Opened) => Arrival[];
  /** What to do instead, if the workflow's steps have been edited. By default, the run keeps those that it had. */
  readonly ifEdited?: (digest: string) => Promise<RunResult>;
  /** A history that is not in the journal yet, and goes there only if the run can go on. */
  readonly unsaved?: { readonly objects: Appendage["objects"]; readonly save: () => Promise<void> };
}

/** Reads a run's workflow as that now is. `tree` must be in the workspace. */
export async function recall(
  id: string,
  entries: readonly Entry[],
  tree: string,
  { workflow }: ResumeOptions,
  opened: Opened,
) {
  await opened.session.read([tree]).catch(() => {
    throw new Refusal(`This workspace does not hold the trees of run ${id}. Use the one that it ran in.`);
  });
  return launchOf(entries).workflow && (await import("../workflows/reprise.ts")).reprise(entries, workflow, opened);
}

/** `foreseen` are the steps of its workflow's text, which the kernel learns of only as their turn comes. */
function lineupOf(
  { state: { steps }, entries }: History,
  { workflow }: Launch,
  foreseen: readonly StepSpec[] = [],
): Lineup {
  const declared = [...foreseen, ...startOf(entries).steps];
  const ids = new Set([...declared.map(({ id }) => id), ...valuesOf(steps).map(({ spec }) => spec.id)]);
  const unknown = new Map(foreseen.map((spec) => [spec.id, { spec, phase: "pending" }]));
  const all = [...ids].flatMap((id) => lookUp(steps, id) ?? unknown.get(id) ?? []);
  // In the seven stages, work may be sent back to a step that is done.
  const pending = all.filter(
    ({ phase, spec }) => !["panelist", "voter"].includes(spec.stage) && (!workflow || phase !== "done"),
  );
  return {
    steps: all.map(({ spec }) => spec),
    pending: pending.map(({ spec }) => spec),
    isOpen: workflow !== undefined && workflow.format !== "yaml",
    mayRehearse: workflow?.isBuiltIn ?? true,
  };
}

export function takeUp(
  id: string,
  history: History,
  options: ResumeOptions & { readonly signal: AbortSignal },
  taking: Taking,
): Promise<RunResult> {
  const { casting, key, answers, unsaved } = taking;
  const { state, entries, exchanges, isDone } = history;
  const { work, resumptions } = state;
  const earlier = launchOf(entries);
  if (earlier.temporal && !options.venue) throw onTemporal(id, answers ? "answer" : "resume");
  // A run stays where it began, and a fork is always local.
  const venue = earlier.temporal && options.venue;
  const ifEdited = venue ? undefined : taking.ifEdited;
  return withWorkspace({ ...options, venue }, goOn, { run: id, entries });

  async function goOn(opened: Opened): Promise<RunResult> {
    for (const { bytes, type } of unsaved?.objects.values() ?? []) opened.objects.put(bytes, type);
    const programme = await recall(id, entries, treeOf(work), options, opened);
    if (programme?.edit) {
      const { digest, source } = programme.edit;
      opened.notify(
        `${source} has been edited.${ifEdited ? "" : ` This run keeps the steps that it began with, and "planbound fork ${id}" would take the new ones.`}`,
      );
      if (ifEdited) return ifEdited(digest);
    }
    const cast = await opened.castFor(
      recast(earlier, casting, opened.session.root),
      lineupOf(history, earlier, programme?.foreseen),
    );
    const host = { ...opened, run: id, cast, flows: programme?.flows, budget: programme?.budget ?? opened.budget };
    // Code that a real model wrote stays in the sandbox, whoever answers from now on.
    const wasReal = exchanges.some(({ usage }) => usage && usage.agent !== SCRIPTED);
    const { runsCommands = true, lineage } = earlier;
    const precautions = precautionsFor(opened, programme?.settings, { runsCommands, wasReal });
    host.cast = await confine(opened, cast, precautions);
    // A detached run is recorded before its setup, so that may never have run.
    if (runsCommands && exchanges.length === 0) await setUp(opened, work.commands, work.base);
    if (!isDone(ROOT))
      await host.flows?.catchUp(exchanges, isDone, { ...host, signal: options.signal, tested: new Map() });

    await unsaved?.save();
    const launch: Launch = { ...cast.stored, runsCommands, key, lineage, workflow: programme?.launched };
    const event = {
      type: "run-resumed",
      atMs: Date.now(),
      count: resumptions + 1,
      budget: host.budget,
      launch,
    } as const;
    return carryOn({ ...host, precautions }, history, [{ event }, ...(answers?.(opened) ?? [])]);
  }
}
