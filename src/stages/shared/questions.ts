import type { Finding } from "../../kernel/types.ts";
import type { Assignment, Awaited, Brief, Desk, FollowUp, Question, ResultOf, Work } from "../types/index.ts";
import { shownId } from "./names.ts";

// How a question is put to a model, and put again when the first answer will not do.

export const MAX_ATTEMPTS = 3;
export const MAX_AMENDMENTS = 2;
export const MAX_CORRECTIONS = 2;
export const MAX_READINGS = 3;
const MAX_HANDOVERS = 8;
const MAX_RETRIES = 4;
const FIRST_DELAY_MS = 1000;
/** A provider that asks for a longer wait has, in effect, run out of quota. */
const MAX_DELAY_MS = 5 * 60_000;

export const isQuestion = (request: Awaited): request is Question => "brief" in request;

/** The latest tree: where edits are located, and what a model is shown. */
export const treeOf = (work: Work) => work.written?.tree ?? work.base;

export function ask<Type extends Question["type"]>(
  type: Type,
  desk: Desk,
  particulars: Partial<Brief> = {},
): Question<Type> {
  const { work, memory, terms } = desk;
  const task = terms.scope?.task ?? work.task;
  const { fence, base, baseline, plan, commands, written } = work;
  const brief = { task, fence, base, baseline, plan, commands, tree: treeOf(work), change: written?.change ?? null };
  return {
    type,
    paid: true,
    seat: terms.seat,
    call: memory.calls + 1,
    conversation: memory.conversation,
    brief: { ...brief, assignment: assignmentOf(desk), rejected: null, findings: [], ...particulars },
    followUps: [],
    retry: null,
  };
}

/** A workflow's artifacts. Those of its parent or its children are not its own. */
export function artifactsOf({ work, terms }: Pick<Desk, "work" | "terms">) {
  const folder = terms.scope?.folder;
  if (folder === undefined) return null;
  const own = Object.entries(work.artifacts ?? {}).filter(([path]) => path.startsWith(`${folder}/`));
  return { folder, files: Object.fromEntries(own) };
}

/** Only the steps of a checklist read what earlier ones said. Elsewhere a step gets just what its author passes it. */
export function assignmentOf(
  desk: Desk,
  readsEarlier = desk.terms.scope?.folder !== undefined,
): Assignment | undefined {
  const { instruction, context } = desk.terms;
  if (instruction === undefined) return undefined;
  const { folder, files = {} } = artifactsOf(desk) ?? {};
  const handovers = readsEarlier ? (desk.work.handovers ?? []) : [];
  const { files: shown, background } = desk.terms.scope ?? {};
  const advice = readsEarlier ? desk.work.advice : undefined;
  return { instruction, context, folder, artifacts: files, handovers, advice, files: shown, background };
}

/** Keeps the id of what was said in this step, for later ones. */
export function passOn({ id, work, next }: Desk, text: string, step = shownId(id)): void {
  const others = (work.handovers ?? []).filter((earlier) => earlier.step !== step);
  next.handovers = [...others, { step, text }].slice(-MAX_HANDOVERS);
}

/** The same call again, after a wait, if its failure may pass. */
export function retry(question: Question, { failure }: ResultOf<"errored">): Question | null {
  const count = (question.retry?.count ?? 0) + 1;
  const mayPass = failure?.kind === "rate-limit" || failure?.kind === "transient";
  const limit = (failure?.kind === "transient" ? question.seat?.retries : undefined) ?? MAX_RETRIES;
  const delayMs = Math.max(failure?.retryAfterMs ?? 0, FIRST_DELAY_MS * 2 ** (count - 1));
  return mayPass && count <= limit && delayMs <= MAX_DELAY_MS ? { ...question, retry: { count, delayMs } } : null;
}

/** Reading ends with the first correction too, since a model that is going in circles must be made to answer. */
export const mayRead = ({ followUps }: Question) =>
  followUps.length < MAX_READINGS && followUps.every((earlier) => "paths" in earlier);

/** The question continued with the files that the model wants or the error in its reply, or why it is given up. */
export function followUp(
  question: Question,
  event: ResultOf<"files-wanted" | "unusable">,
  { id, memory }: Desk,
): Question | Finding {
  const { reply } = event;
  const alreadyRead = question.followUps.flatMap((earlier) => ("paths" in earlier ? earlier.paths : []));
  const corrections = question.followUps.filter((earlier) => "message" in earlier).length;
  const continued = (next: FollowUp): Question => ({
    ...question,
    call: memory.calls + 1,
    conversation: memory.conversation,
    followUps: [...question.followUps, next],
    retry: null,
  });

  if (event.type === "files-wanted" && mayRead(question) && event.paths.some((path) => !alreadyRead.includes(path))) {
    return continued({ reply, paths: event.paths });
  }
  const message = event.type === "unusable" ? event.message : "No more files can be read. Answer with what you have.";
  if (corrections < MAX_CORRECTIONS) return continued({ reply, message });
  const excerpt = event.type === "unusable" ? ` The last one began: ${event.excerpt}` : "";
  const why = `Step ${shownId(id)} got no usable reply in ${question.followUps.length + 1} calls. ${message}${excerpt}`;
  return { rule: "unusable-reply", path: null, message: why, evidence: reply };
}
