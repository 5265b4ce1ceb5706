import type { Reply } from "./replies.ts";
import { CRITERIA, type Scores } from "./rubric.ts";

export type Remark = Reply<"review">["findings"][number] & { readonly foundBy?: readonly string[] };

export interface Opinion extends Reply<"review"> {
  readonly member: string;
}

/** The share of their words that two remarks must have in common to be one. */
const SAME_REMARK = 0.6;

const FILLER = new Set("a an and are be in is it its of on or that the this to when which with".split(" "));

const wordsOf = ({ message }: Remark) =>
  new Set((message.toLowerCase().match(/[\p{L}\d_]+/gu) ?? []).filter((word) => !FILLER.has(word)));

function isSame(a: Set<string>, b: Set<string>): boolean {
  const shared = a.intersection(b);
  // Remarks that differ in a number are about different lines or values.
  const differsInNumber = [a, b].every((words) =>
    words
      .difference(shared)
      .values()
      .some((word) => /\d/.test(word)),
  );
  return !differsInNumber && shared.size >= SAME_REMARK * a.union(b).size;
}

/** One review from several: each criterion's lowest score, and each remark once, with all who made it. */
export function mergeOpinions(opinions: readonly Opinion[]): { scores: Scores; remarks: Remark[] } {
  const merged: { remark: Remark; words: Set<string>; foundBy: string[] }[] = [];
  for (const { member, findings } of opinions) {
    for (const remark of findings) {
      const words = wordsOf(remark);
      const twin = merged.find(
        (other) => other.remark.path === remark.path && !other.foundBy.includes(member) && isSame(other.words, words),
      );
      if (twin) twin.foundBy.push(member);
      else merged.push({ remark, words, foundBy: [member] });
    }
  }
  const lowest = CRITERIA.map((name) => [name, Math.min(...opinions.map(({ scores }) => scores[name]))]);
  return {
    scores: Object.fromEntries(lowest),
    remarks: merged.map(({ remark, foundBy }) => ({ ...remark, foundBy })),
  };
}
