import * as fc from "fast-check";
import { match } from "ts-pattern";
import type { Effect, RunEvent } from "../kernel/types.ts";
import { toPlanEntry } from "../review/plan.ts";
import type { Scores } from "../review/rubric.ts";
import type { PathFacts } from "../review/types.ts";
import { ANSWER_TO } from "../stages/shared/role.ts";
import type { Result, Roles } from "../stages/types/index.ts";
import { initialState, initialWork, SEVEN_STAGES, step } from "../stages/workflow.ts";
import { reviews } from "./replies.ts";

const mostly = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, fc.constantFrom(...others));

const entries = (...paths: string[]) => paths.map(toPlanEntry);

/** The raw material of one event. Which event it becomes depends on what the run is waiting for by then. */
const choices = fc.record({
  kind: fc.oneof(
    { arbitrary: fc.constant("answer" as const), weight: 40 },
    {
      arbitrary: fc.constantFrom("repeat" as const, "stale" as const, "unusable" as const, "files-wanted" as const),
      weight: 12,
    },
    fc.constantFrom("errored" as const, "mismatch" as const, "cancel" as const),
  ),
  pick: fc.nat(),
  id: fc.nat(40).map(String),
  docs: fc.constantFrom(entries(), entries("README.md")),
  needs: mostly([], [{ path: "other.js", action: "edit" as const, reason: "Needed" }]),
  facts: mostly<readonly PathFacts[]>(
    [{ path: "README.md" }],
    [{ path: "a.js" }, { path: "stray.js" }],
    [{ path: "a.js", placeholderLine: 1 }],
    [{ path: "a.test.js", editsTestFile: true }],
    [{ path: "package.json" }],
    [],
  ),
  scores: reviews().map(({ scores }) => scores as Scores),
  exitCode: mostly<number | null>(0, 1, null),
});

type Choice = typeof choices extends fc.Arbitrary<infer T> ? T : never;

const ANSWERS = ["planned", "proposed", "scored", "inspected", "locked", "written", "tested"] as const;

/** What the seven stages can hear. */
type Heard = (typeof ANSWERS)[number] | "unusable" | "files-wanted" | "errored";

const resultOf = (type: Heard, { id, docs, needs, facts, scores, exitCode }: Choice): Result =>
  match(type)
    .returnType<Result>()
    .with("planned", (type) => ({
      type,
      reply: id,
      plan: { summary: "Plan", paths: entries("a.js", "a.test.js", "package.json", "README.md"), docs },
    }))
    .with("proposed", (type) => ({ type, reply: id, summary: "Change", needs }))
    .with("scored", (type) => ({ type, reply: id, scores, findings: [] }))
    .with("inspected", (type) => ({ type, batch: `batch ${id}`, change: `change ${id}`, paths: facts }))
    .with("locked", (type) => ({ type, exitCode, log: id, files: [] }))
    .with("written", (type) => ({ type, tree: `tree ${id}` }))
    .with("tested", (type) => ({ type, exitCode, log: id }))
    .with("unusable", (type) => ({ type, reply: id, message: "Not JSON.", excerpt: "Hello" }))
    .with("files-wanted", (type) => ({ type, reply: id, paths: ["a.js"] }))
    .with("errored", (type) => ({
      type,
      message: "It broke.",
      failure: { kind: exitCode === 0 ? "transient" : "login" },
    }))
    .exhaustive();

const among = <T>(items: readonly T[], pick: number) => items[pick % items.length] as T;

function eventOf(
  choice: Choice,
  events: readonly RunEvent<Roles>[],
  effects: readonly Effect<Roles>[],
): RunEvent<Roles> {
  const atMs = events.length;
  const latest = effects.at(-1) as Effect<Roles>;
  const answer = ({ key, request }: Effect<Roles>, type = ANSWER_TO[request.type] as Heard): RunEvent<Roles> => ({
    type: "result-arrived",
    atMs,
    key,
    result: resultOf(type, choice),
  });
  return match(choice.kind)
    .returnType<RunEvent<Roles>>()
    .with("answer", () => answer(latest))
    .with("stale", () => answer(among(effects, choice.pick)))
    .with("repeat", () => among(events, choice.pick))
    .with("unusable", "files-wanted", (type) => answer(latest, "brief" in latest.request ? type : undefined))
    .with("errored", (type) => answer(latest, type))
    .with("mismatch", () => answer(latest, among(ANSWERS, choice.pick)))
    .with("cancel", () => ({ type: "run-canceled", atMs, reason: "Canceled." }))
    .exhaustive();
}

/** Long enough that most sequences go on past their run's end. */
const LENGTH = { minLength: 30, maxLength: 60 };

/**
 * Events for `step`, starting a seven-stage run. Most answer what the run is waiting for, well or badly. The others are
 * stale, repeated, of the wrong type, or a cancellation.
 */
export const eventSequences = (): fc.Arbitrary<RunEvent<Roles>[]> =>
  fc
    .tuple(mostly("test", null), fc.constantFrom(null, "lock"), fc.array(choices, LENGTH))
    .map(([test, lock, chosen]) => {
      const commands = { test, lock, setup: null, timeoutMs: 1000 };
      const work = initialWork({ task: "Task", fence: {}, commands, base: "base", lockfiles: [] });
      const events: RunEvent<Roles>[] = [];
      const effects: Effect<Roles>[] = [];
      let state = initialState;
      const feed = (event: RunEvent<Roles>) => {
        const transition = step(state, event);
        state = transition.state;
        events.push(event);
        effects.push(...transition.effects);
      };
      feed({ type: "run-started", atMs: 0, id: "run", title: "Task", steps: SEVEN_STAGES, work, budget: {} });
      for (const choice of chosen) feed(eventOf(choice, events, effects));
      return events;
    });
