import { freeze, produce } from "immer";
import type { ChildrenDone, Finding, Outcome, Reducer, Stage, StageEvent, StageStarted } from "../../kernel/types.ts";
import type { Awaited, Desk, Memory, Question, Request, Result, ResultOf, Roles } from "../types/index.ts";
import type { Terms } from "../types/terms.ts";
import { recordArtifacts } from "./batch.ts";
import { shownId } from "./names.ts";
import { failed } from "./outcomes.ts";
import { followUp, isQuestion, retry, treeOf } from "./questions.ts";

export const ANSWER_TO = {
  plan: "planned",
  code: "proposed",
  score: "scored",
  document: "proposed",
  work: "worked",
  answer: "worked",
  analyse: "advised",
  brainstorm: "advised",
  vote: "advised",
  decide: "advised",
  design: "advised",
  inspect: "inspected",
  lock: "locked",
  write: "written",
  test: "tested",
  run: "ran",
  check: "checked",
  survey: "surveyed",
  tick: "ticked",
  advance: "advanced",
  waiting: "answered",
  delegated: "children-done",
} as const satisfies Record<Awaited["type"], (Result | ChildrenDone)["type"]>;

type Asked = Awaited["type"];

/** A role's next move: one request of a type that it declares, a pause, or the end of its attempt. */
export type Move<Asks extends Asked> = (Request & { readonly type: Asks }) | Outcome;

/** A role hears only the answers to the requests that it declares, so its match is checked against exactly those. */
export type Answer<Asks extends Asked> = Extract<Result | ChildrenDone, { readonly type: (typeof ANSWER_TO)[Asks] }>;

const FRESH: Memory = { awaiting: null, calls: 0, conversation: null, notes: {} };

const ADVICE = {
  "rate-limit": " The provider is limiting requests.",
  quota: " The agent's quota is spent.",
  login: " The agent is not logged in, or its key was refused.",
  transient: "",
  other: "",
};

interface Manner<Given extends Terms, Notes> {
  /** What the role has noted before its first attempt. */
  readonly notes?: Notes;
  /** How it ends when no reply is usable. By default, it fails. */
  readonly giveUp?: (finding: Finding, desk: Desk<Given, Notes>) => Outcome;
  /** How it ends after an error that it can bear. */
  readonly endure?: (error: ResultOf<"errored">, desk: Desk<Given, Notes>) => Outcome | null;
}

/**
 * Makes a pure reducer from a role's decisions. It supplies what all roles have in common: an event that the role is
 * not waiting for changes nothing, a question is pursued until it has a usable answer, and an error fails the step.
 */
export function defineRole<Asks extends Asked, Given extends Terms = Terms, Notes = unknown>(
  decide: (event: StageStarted | Answer<Asks>, desk: Desk<Given, Notes>) => Move<Asks>,
  { notes: blank, giveUp = (finding) => failed(finding.message, [finding]), endure }: Manner<Given, Notes> = {},
): Reducer<Roles> {
  function moveAfter(event: StageEvent<Roles>, desk: Desk<Given, Notes>): Move<Asked> {
    const { unfinished } = desk.memory;
    // What the attempt had got so far may have been paid for. It holds as long as no other step has written since.
    if (event.type === "started" && event.isResumed && unfinished?.tree === treeOf(desk.work)) {
      const { move } = unfinished;
      return "paid" in move ? { ...move, retry: null } : move;
    }
    const question = desk.memory.awaiting as Question;
    if (event.type === "errored") {
      return (isQuestion(question) && retry(question, event)) || endure?.(event, desk) || failAfter(event, desk.id);
    }
    if (event.type !== "unusable" && event.type !== "files-wanted") return decide(event as Answer<Asks>, desk);
    const next = followUp(question, event, desk);
    return "rule" in next ? giveUp(next, desk) : next;
  }

  return (stage, event) => {
    if (!isAwaited(stage, event)) return { state: stage, effects: [] };
    const memory = remember(stage.memory ?? FRESH, event);
    const { id, terms = {} } = stage.step;
    const notes = { ...blank, ...memory.notes };
    let move!: Move<Asked>;
    const work = produce(stage.work, (next) => {
      const desk = { id, terms: terms as Given, work: stage.work, memory, notes: notes as Notes, next };
      if ("reply" in event) recordArtifacts(desk, event.call?.artifacts ?? {});
      move = moveAfter(event, desk);
    });
    const [outcome, effects] = "output" in move ? [move, []] : [null, [move]];
    const pause = move.type === "waiting" || move.type === "delegated" ? { type: move.type } : null;
    const isOpen = effects.length > 0 || move.type === "waiting";
    const isCutShort = event.type === "errored" && move.type === "failed";
    const unfinished = isOpen ? { move, tree: treeOf(work) } : isCutShort ? memory.unfinished : null;
    const remembered = { ...memory, notes, awaiting: effects[0] ?? pause, unfinished };
    return { state: freeze({ step: stage.step, work, memory: remembered, outcome }, true), effects };
  };
}

const failAfter = ({ message, failure, rule }: ResultOf<"errored">, id: string) =>
  failed(
    `Step ${shownId(id)} failed:${ADVICE[failure?.kind ?? "other"]} ${message}`,
    rule ? [{ rule, path: null, message }] : [],
  );

/** Only a call that brought a reply is counted, so one that is made again keeps its number. */
const remember = (memory: Memory, event: StageEvent<Roles>): Memory =>
  "reply" in event ? { ...memory, calls: memory.calls + 1, conversation: event.call?.conversation ?? null } : memory;

function isAwaited({ memory, outcome }: Stage<Roles>, event: StageEvent<Roles>): boolean {
  const awaiting = memory?.awaiting;
  if (outcome) return false;
  // A fresh start always counts, since the kernel may have abandoned the attempt before it.
  if (event.type === "started") return true;
  if (!awaiting) return false;
  if (event.type === "unusable" || event.type === "files-wanted") return isQuestion(awaiting);
  return event.type === "errored" || event.type === ANSWER_TO[awaiting.type];
}
