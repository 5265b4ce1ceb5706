import type { Finding } from "../kernel/types.ts";
import type { Brief, Desk, FollowUp, Question, Request, ResultOf, Work } from "./types.ts";

// How a question is put to a model, and put again when the first answer will not do.

const MAX_CORRECTIONS = 2;
const MAX_READINGS = 3;
const MAX_RETRIES = 4;
const FIRST_DELAY_MS = 1000;
/** A provider that asks for a longer wait has, in effect, run out of quota. */
const MAX_DELAY_MS = 5 * 60_000;

export const isQuestion = (request: Request): request is Question => "brief" in request;

/** The latest tree: where edits are located, and what a model is shown. */
export const treeOf = (work: Work) => work.written?.tree ?? work.base;

export function ask<Type extends Question["type"]>(
  type: Type,
  { work, memory }: Desk,
  particulars: Partial<Brief> = {},
): Question<Type> {
  const { task, fence, base, baseline, plan, commands, written } = work;
  const brief = { task, fence, base, baseline, plan, commands, tree: treeOf(work), change: written?.change ?? null };
  return {
    type,
    paid: true,
    call: memory.calls + 1,
    conversation: memory.conversation,
    brief: { ...brief, rejected: null, findings: [], ...particulars },
    followUps: [],
    retry: null,
  };
}

/** The same call again, after a wait, if its failure may pass. */
export function retry(question: Question, { failure }: ResultOf<"errored">): Question | null {
  const count = (question.retry?.count ?? 0) + 1;
  const mayPass = failure?.kind === "rate-limit" || failure?.kind === "transient";
  const delayMs = Math.max(failure?.retryAfterMs ?? 0, FIRST_DELAY_MS * 2 ** (count - 1));
  return mayPass && count <= MAX_RETRIES && delayMs <= MAX_DELAY_MS ? { ...question, retry: { count, delayMs } } : null;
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
  const why = `Step ${id} got no usable reply in ${question.followUps.length + 1} calls. ${message}${excerpt}`;
  return { rule: "unusable-reply", path: null, message: why, evidence: reply };
}
