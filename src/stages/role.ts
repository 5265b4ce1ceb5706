import { castDraft, type Draft, produce } from "immer";
import type { Ending, Finding, Outcome, Reducer, Stage, StageStarted } from "../kernel/types.ts";
import type { Brief, Memory, Question, Request, Result, ResultOf, Roles, Work } from "./types.ts";

/** How often a question is put again after an unusable reply. */
export const MAX_CORRECTIONS = 2;

export const ANSWER_TO = {
  plan: "planned",
  code: "proposed",
  score: "scored",
  document: "proposed",
  inspect: "inspected",
  lock: "locked",
  write: "written",
  test: "tested",
} as const satisfies Record<Request["type"], Result["type"]>;

/** What a role sees when it decides. It reads `work`, and records what it learns on the draft `next`. */
export interface Desk {
  readonly id: string;
  readonly work: Work;
  readonly memory: Memory;
  readonly next: Draft<Work>;
}

/** A role's next move: one request of a type that it declares, or the end of its attempt. */
export type Move<Asks extends Request["type"]> = (Request & { readonly type: Asks }) | Outcome;

/** A role hears only the answers to the requests that it declares, so its match is checked against exactly those. */
type Heard<Asks extends Request["type"]> = StageStarted | ResultOf<(typeof ANSWER_TO)[Asks]>;

const FRESH: Memory = { awaiting: null, calls: 0 };

export const isQuestion = (request: Request): request is Question => "brief" in request;

/**
 * Makes a pure reducer from a role's decisions. It supplies what all roles have in common: an event that the role is
 * not waiting for changes nothing, an unusable reply is asked for again, and an error fails the step.
 */
export function defineRole<Asks extends Request["type"]>(
  decide: (event: Heard<Asks>, desk: Desk) => Move<Asks>,
  giveUp: (finding: Finding, desk: Desk) => Outcome = (finding) => failed(finding.message, [finding]),
): Reducer<Roles> {
  function moveAfter(event: StageStarted | Result, desk: Desk): Move<Request["type"]> {
    if (event.type === "errored") return failed(`Step ${desk.id} failed: ${event.message}`);
    if (event.type !== "unusable") return decide(event as Heard<Asks>, desk);
    const question = desk.memory.awaiting as Question;
    const { reply, message, excerpt } = event;
    const count = (question.correction?.count ?? 0) + 1;
    if (count <= MAX_CORRECTIONS)
      return { ...question, call: question.call + 1, correction: { reply, message, count } };
    const why = `Step ${desk.id} got no usable reply in ${count} calls. ${message} The last one began: ${excerpt}`;
    return giveUp({ rule: "unusable-reply", path: null, message: why, evidence: reply }, desk);
  }

  return (stage, event) => {
    if (!isAwaited(stage, event)) return { state: stage, effects: [] };
    const memory = stage.memory ?? FRESH;
    const effects: Request[] = [];
    const state = produce(stage, (draft) => {
      const move = moveAfter(event, { id: stage.step.id, work: stage.work, memory, next: draft.work });
      if ("output" in move) {
        draft.outcome = castDraft(move);
        draft.memory = { awaiting: null, calls: memory.calls };
      } else {
        effects.push(move);
        draft.memory = castDraft({ awaiting: move, calls: isQuestion(move) ? move.call : memory.calls });
      }
    });
    return { state, effects };
  };
}

function isAwaited({ memory, outcome }: Stage<Roles>, event: StageStarted | Result): boolean {
  const awaiting = memory?.awaiting;
  if (outcome) return false;
  // A fresh start always counts, since the kernel may have abandoned the attempt before it.
  if (event.type === "started") return true;
  if (!awaiting) return false;
  return event.type === "unusable" ? isQuestion(awaiting) : [ANSWER_TO[awaiting.type], "errored"].includes(event.type);
}

/** The latest tree: where edits are located, and what a model is shown. */
export const treeOf = (work: Work) => work.written?.tree ?? work.base;

export function ask<Type extends Question["type"]>(
  type: Type,
  { work, memory }: Desk,
  particulars: Partial<Brief> = {},
): Question<Type> {
  const { task, fence, baseline, plan, commands, written } = work;
  const brief = { task, fence, baseline, plan, tree: treeOf(work), testCommand: commands.test };
  return {
    type,
    call: memory.calls + 1,
    brief: { ...brief, change: written?.change ?? null, rejected: null, findings: [], ...particulars },
    correction: null,
  };
}

export const done = (output: unknown, findings: readonly Finding[] = []): Outcome => ({
  type: "done",
  output,
  findings,
});

export const ended = (ending: Ending, findings: readonly Finding[], output: unknown): Outcome => ({
  type: "failed",
  ending,
  findings,
  output,
});

export const failed = (reason: string, findings: readonly Finding[] = []) =>
  ended({ status: "failed", reason }, findings, null);

export const back = (to: string, ending: Ending, findings: readonly Finding[], output: unknown): Outcome => ({
  type: "back",
  to,
  ending,
  findings,
  output,
});
