import { match, P } from "ts-pattern";
import { damaged, type Recording, readRecording, writeRecording } from "../journal/recording.ts";
import type { Entry, Journal } from "../journal/types.ts";
import { hashNameOf, ObjectStore } from "../objects/store.ts";
import { separateCredentials } from "../process/credentials.ts";
import { messageOf } from "../refusal.ts";
import type { Request, Result, Roles } from "../stages/types/index.ts";
import { initialState, step } from "../stages/workflow.ts";
import { quote } from "../text/quote.ts";
import { checkGate, inspect, treeAfter } from "./effects/derive.ts";
import { readReply } from "./effects/replies.ts";
import type { RunResult } from "./record/result.ts";
import { findRun } from "./record/stored.ts";
import { Summary } from "./record/summary.ts";

export interface ReplayResult extends Omit<RunResult, "status"> {
  /** The run's own status if every decision came out the same. Otherwise `reason` gives the first difference. */
  readonly status: RunResult["status"] | "diverged";
  /** Objects left out of the recording because they hold a secret. Results that need them were taken on trust. */
  readonly withheld: readonly string[];
}

/** A self-contained recording of a stored run, as JSON Lines. */
export const exportRun = async (journal: Journal, reference: string): Promise<string> =>
  writeRecording(journal, await findRun(journal, reference), separateCredentials(process.env).conceal);

/**
 * Decides a recorded run again. Raw replies, what commands did and the steps that a workflow added come from the
 * recording. Parsed replies, facts, gates, tree ids and decisions are all worked out afresh, with no model, command,
 * workflow file or repository.
 */
export async function replay(text: string, name = "The recording"): Promise<ReplayResult> {
  const recording = readRecording(text, name);
  const withheld = [...recording.objects].filter(([, object]) => object === null).map(([id]) => id);
  try {
    const { run, difference } = await decideAgain(recording);
    return { ...run, ...(difference && { status: "diverged", reason: difference, changed: [], tree: null }), withheld };
  } catch (error) {
    // The kernel accepts every event that a run can produce, so whatever trips it was altered afterwards.
    throw damaged(name, `its entries cannot be followed (${messageOf(error)}).`);
  }
}

class Withheld extends Error {}

async function decideAgain(recording: Recording): Promise<{ run: RunResult; difference: string | null }> {
  const entries = recording.entries as readonly Entry<Roles>[];
  const start = entries[0]?.event;
  if (start?.type !== "run-started") throw new Error("the first is not the start of a run");
  const objects = new ObjectStore(hashNameOf(start.work.base), async (ids) =>
    ids.map((id) => {
      const object = recording.objects.get(id);
      if (!object) throw object === null ? new Withheld() : new Error(`object ${id} is missing`);
      return object;
    }),
  );

  const summary = new Summary();
  const requests = new Map<string, Request>();
  let state = initialState;
  for (const [index, entry] of entries.entries()) {
    const { event } = entry;
    const request = event.type === "result-arrived" && requests.get(event.key);
    const { state: next, effects, decisions } = step(state, event);
    const difference =
      (request && differenceOf(event.result, await workOutAgain(request, event.result, objects), "result")) ||
      differenceOf(entry.decisions, decisions, "decisions");
    summary.add({ ...entry, decisions });
    if (difference) return { run: summary.result(), difference: `Entry ${index + 1} differs at ${difference}.` };
    for (const effect of effects) requests.set(effect.key, effect.request);
    state = next;
  }
  return { run: summary.result(), difference: null };
}

async function workOutAgain(request: Request, recorded: Result, objects: ObjectStore): Promise<Result> {
  if (recorded.type === "errored") return recorded;
  try {
    return await match(request)
      .with({ paid: true }, async (question) => {
        if (!("reply" in recorded)) return recorded;
        return readReply(question, await objects.readText(recorded.reply), recorded.call ?? {}, objects);
      })
      .with({ type: "inspect" }, (asked) => inspect(asked, objects))
      .with({ type: "write" }, async ({ base, change }) => ({
        type: "written" as const,
        tree: await treeAfter(objects, base, change),
      }))
      .with({ type: "check" }, (asked) => (asked.gate.type === "callback" ? recorded : checkGate(asked.gate, asked)))
      .with({ type: P.union("test", "lock", "run", "survey", "tick", "advance") }, () => recorded)
      .exhaustive();
  } catch (error) {
    if (error instanceof Withheld) return recorded;
    throw error;
  }
}

/** Wording may improve without breaking a recording. */
const PROSE = new Set(["message", "reason", "excerpt"]);

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

/** Where two JSON values first differ, and how. */
function differenceOf(recorded: unknown, replayed: unknown, path: string): string | null {
  if (!isContainer(recorded) || !isContainer(replayed)) {
    const show = (value: unknown) =>
      typeof value === "string" ? quote(value) : (JSON.stringify(value)?.slice(0, 160) ?? "nothing");
    return recorded === replayed ? null : `${path}: recorded ${show(recorded)}, but replay gives ${show(replayed)}`;
  }
  for (const key of new Set([...Object.keys(recorded), ...Object.keys(replayed)])) {
    const difference = PROSE.has(key) ? null : differenceOf(recorded[key], replayed[key], `${path}.${key}`);
    if (difference) return difference;
  }
  return null;
}
