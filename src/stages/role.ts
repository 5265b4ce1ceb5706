import { castDraft, produce } from "immer";
import type { Finding, Outcome, Reducer, Stage, StageStarted } from "../kernel/types.ts";
import { failed } from "./outcomes.ts";
import { followUp, isQuestion, retry } from "./questions.ts";
import type { Desk, Memory, Question, Request, Result, ResultOf, Roles } from "./types.ts";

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

/** A role's next move: one request of a type that it declares, or the end of its attempt. */
export type Move<Asks extends Request["type"]> = (Request & { readonly type: Asks }) | Outcome;

/** A role hears only the answers to the requests that it declares, so its match is checked against exactly those. */
type Heard<Asks extends Request["type"]> = StageStarted | ResultOf<(typeof ANSWER_TO)[Asks]>;

const FRESH: Memory = { awaiting: null, calls: 0, conversation: null };

const ADVICE = {
  "rate-limit": " The provider is limiting requests.",
  quota: " The agent's quota is spent.",
  login: " The agent is not logged in, or its key was refused.",
  transient: "",
  other: "",
};

/**
 * Makes a pure reducer from a role's decisions. It supplies what all roles have in common: an event that the role is
 * not waiting for changes nothing, a question is pursued until it has a usable answer, and an error fails the step.
 */
export function defineRole<Asks extends Request["type"]>(
  decide: (event: Heard<Asks>, desk: Desk) => Move<Asks>,
  giveUp: (finding: Finding, desk: Desk) => Outcome = (finding) => failed(finding.message, [finding]),
): Reducer<Roles> {
  function moveAfter(event: StageStarted | Result, desk: Desk): Move<Request["type"]> {
    const question = desk.memory.awaiting as Question;
    if (event.type === "errored") {
      const reason = `Step ${desk.id} failed:${ADVICE[event.failure?.kind ?? "other"]} ${event.message}`;
      return (isQuestion(question) && retry(question, event)) || failed(reason);
    }
    if (event.type !== "unusable" && event.type !== "files-wanted") return decide(event as Heard<Asks>, desk);
    const next = followUp(question, event, desk);
    return "rule" in next ? giveUp(next, desk) : next;
  }

  return (stage, event) => {
    if (!isAwaited(stage, event)) return { state: stage, effects: [] };
    const memory = remember(stage.memory ?? FRESH, event);
    const effects: Request[] = [];
    const state = produce(stage, (draft) => {
      const move = moveAfter(event, { id: stage.step.id, work: stage.work, memory, next: draft.work });
      if ("output" in move) draft.outcome = castDraft(move);
      else effects.push(move);
      draft.memory = castDraft({ ...memory, awaiting: effects[0] ?? null });
    });
    return { state, effects };
  };
}

/** Only a call that brought a reply is counted, so one that is made again keeps its number. */
const remember = (memory: Memory, event: StageStarted | Result): Memory =>
  "reply" in event ? { ...memory, calls: memory.calls + 1, conversation: event.call?.conversation ?? null } : memory;

function isAwaited({ memory, outcome }: Stage<Roles>, event: StageStarted | Result): boolean {
  const awaiting = memory?.awaiting;
  if (outcome) return false;
  // A fresh start always counts, since the kernel may have abandoned the attempt before it.
  if (event.type === "started") return true;
  if (!awaiting) return false;
  if (event.type === "unusable" || event.type === "files-wanted") return isQuestion(awaiting);
  return event.type === "errored" || event.type === ANSWER_TO[awaiting.type];
}
