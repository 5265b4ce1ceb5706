import type { Entry } from "../journal/types.ts";
import { isResumable } from "../kernel/step.ts";
import type { StepSpec } from "../kernel/types.ts";
import { Refusal } from "../refusal.ts";
import { suggest } from "../schema/errors.ts";
import type { Roles } from "../stages/types/index.ts";
import type { Product } from "../stages/types/terms.ts";
import { SEVEN_STAGES } from "../stages/workflow.ts";
import { abridgeList } from "../text/display.ts";
import { recast } from "./casting/stored.ts";
import { whileClaimed } from "./host/claims.ts";
import { type Opened, withWorkspace } from "./host/open.ts";
import { type Course, retrace } from "./host/retrace.ts";
import { type ResumeOptions, recall, takeUp } from "./host/take-up.ts";
import { newRunId } from "./ids.ts";
import { History } from "./record/history.ts";
import type { Launch } from "./record/launch.ts";
import { launchOf, startOf } from "./record/launch.ts";
import type { RunResult } from "./record/result.ts";
import { findRun } from "./record/stored.ts";
import { Summary } from "./record/summary.ts";

export interface ForkOptions extends ResumeOptions {
  /** The step to do again. Without it, only what an edit of the workflow has made invalid is. */
  readonly from?: string | undefined;
  /** Which attempt at that step, from 1. By default, the first. */
  readonly attempt?: number | undefined;
}

/** Starts a new run that keeps an earlier one's work, up to a step or to an edit. The earlier run stays as it is. */
export async function forkRun(
  reference: string,
  { from, attempt: given, ...options }: ForkOptions,
): Promise<RunResult> {
  if (from === undefined && given !== undefined)
    throw new Refusal("An attempt is of some step. Name that with --from.");
  const attempt = given ?? 1;
  const source = new History(await options.journal.read(await findRun(options.journal, reference)));
  const { id, steps } = new Summary(source.entries).result();
  const count = steps.filter((step) => step.id === from).length;
  if (from !== undefined && count === 0) {
    throw new Refusal(
      `Run ${id} never began a step "${from}". ${suggest(from, [...new Set(steps.map((step) => step.id))])}`,
    );
  }
  if (from !== undefined && !(Number.isInteger(attempt) && attempt >= 1 && attempt <= count)) {
    throw new Refusal(`Give an attempt from 1 to ${count}, which is how many run ${id} made at "${from}".`);
  }
  return forkAs(newRunId(), source, from === undefined ? undefined : { step: from, attempt }, options);
}

export const forkAs = (id: string, source: History, from: Course["from"], options: ResumeOptions) =>
  whileClaimed(options.journal, id, options.signal, async (signal) => {
    const { journal } = options;
    const { entries, objects } = await withWorkspace(
      { ...options, signal },
      (opened) => begin(id, source, from, options, { ...opened, signal }),
      { run: startOf(source.entries).id, entries: source.entries },
    );
    const save = () => journal.append({ run: id, position: 0, entries, objects });
    const history = new History(entries);
    if (isResumable(history.state))
      return takeUp(id, history, { ...options, signal }, { casting: options, unsaved: { objects, save } });
    await save();
    return new Summary(entries).result();
  });

async function begin(
  id: string,
  { entries: earlier, exchanges }: History,
  from: Course["from"],
  options: ResumeOptions,
  opened: Opened & { readonly signal: AbortSignal },
) {
  const { session, objects, notify } = opened;
  const original = new Summary(earlier).result();
  const first = startOf(earlier);
  const before = launchOf(earlier);
  // A fork stands alone, so it takes all of the original's objects.
  await objects.load(earlier.flatMap((entry) => entry.objects));
  const programme = await recall(original.id, earlier, original.base, options, opened);
  // Only the steps that remain need agents that work, and those are known once the run has been retraced.
  const lineup = { steps: [], pending: [], isOpen: true, mayRehearse: false };
  const cast = await opened.castFor(recast(before, options, session.root), lineup, { isQuiet: true });
  const host = { ...opened, run: id, cast, flows: programme?.flows, tested: new Map() };
  const remade = await programme?.remake?.(host, first.work.commands);
  const steps: readonly StepSpec[] =
    remade?.steps ?? (programme ? first.steps : SEVEN_STAGES.map((step) => cast.seatPanel(step, "")));
  await session.keep(id, original.base, new Map(), []);

  const launch: Launch = {
    ...before,
    key: undefined,
    asked: undefined,
    temporal: undefined,
    lineage: before.lineage ?? original.id,
    ...remade?.launch,
  };
  const start = { ...first, id, steps, launch, budget: {}, atMs: Date.now() };
  const [opening, ...rest] = await retrace(start, { exchanges, planWriters: planWritersIn(earlier), from }, host);
  const event = { ...start, launch: { ...launch, fork: { of: original.id, entries: 1 + rest.length } } };
  const entries = [{ ...(opening as Entry<Roles>), event, objects: [...objects.touched.keys()] }, ...rest];
  notify(describeFork(original, new Summary(entries).result()));
  return { entries, objects: objects.touched };
}

function planWritersIn(entries: readonly Entry[]): Set<string> {
  const wrotePlan = (output: unknown) =>
    Object.keys((output as Product | null)?.artifacts ?? {}).some((path) => path.endsWith("/plan.md"));
  const ended = entries.flatMap(({ decisions }) => decisions).filter((made) => made.type === "step-ended");
  return new Set(ended.filter(({ output }) => wrotePlan(output)).map(({ step }) => step));
}

function describeFork(original: RunResult, fork: RunResult): string {
  const finishedIn = ({ steps }: RunResult) =>
    new Set(steps.flatMap(({ id, stage, outcome }) => (outcome === "done" && stage !== "reporter" ? id : [])));
  const kept = finishedIn(fork);
  const list = (ids: Iterable<string>) => abridgeList([...ids]).join(", ") || "none";
  return [
    `Run ${fork.id} is a fork of ${original.id}.`,
    `  Kept:            ${list(kept)}`,
    `  No longer valid: ${list([...finishedIn(original)].filter((id) => !kept.has(id)))}`,
  ].join("\n");
}
