/** Reads JavaScript calls such as `it.concurrent.each(table)("adds", { skip: true }, run)`. */
import { matchFrom } from "../patterns.ts";
import { pairBrackets } from "../syntax.ts";
import type { Source } from "./outline.ts";

/** All that tells arguments apart is near their start. */
const MAX_ARGUMENT_LENGTH = 200;

export interface Argument {
  /** Its start, without comments and strings. */
  readonly code: string;
  readonly offset: number;
}

export interface Call {
  /** The names after the first, each with its first argument if it takes any. */
  readonly members: ReadonlyMap<string, string | undefined>;
  readonly args: readonly Argument[];
  readonly end: number;
}

const MEMBER = /\s*\.\s*(\w+)(?:<[^()]{0,400}>)?|\["{3,20}\]/y;
const OPENING = /\s*\(/y;
const TAGGED_TEMPLATE = /"+/y;
const SEPARATOR = /[,([{]/g;

export class CallReader {
  readonly #source: Source;
  readonly #closerOf: (open: number) => number;
  readonly #curried: ReadonlySet<string>;

  /** `curried` members take arguments of their own, and return the function that is then called. */
  constructor(source: Source, curried: ReadonlySet<string>) {
    this.#source = source;
    this.#closerOf = pairBrackets(source.code);
    this.#curried = curried;
  }

  /** The call whose first name ends at an offset, or null if nothing is called. */
  callAt(offset: number): Call | null {
    const { text, code } = this.#source;
    const members = new Map<string, string | undefined>();
    let at = offset;
    for (let member = matchFrom(MEMBER, code, at); member; member = matchFrom(MEMBER, code, at)) {
      at = MEMBER.lastIndex;
      const name = member[1] ?? text.slice(member.index + '["'.length, at - '"]'.length);
      const curried = this.#curried.has(name) ? this.#argumentsAt(at) : null;
      members.set(name, curried?.args[0]?.code);
      at = curried?.end ?? at;
    }
    const called = this.#argumentsAt(at);
    return called && { members, ...called };
  }

  /** The parts between a bracket and its partner, as commas divide them. */
  partsAt(open: number): Argument[] {
    const close = this.#closerOf(open);
    const inside = this.#source.code.slice(0, close);
    const parts: Argument[] = [];
    let start = open + 1;
    for (let at = start; start < close;) {
      const stop = matchFrom(SEPARATOR, inside, at);
      if (stop && stop[0] !== ",") {
        at = this.#closerOf(stop.index);
        continue;
      }
      const end = stop?.index ?? close;
      const part = inside.slice(start, end).trimStart();
      if (part !== "") parts.push({ code: part.slice(0, MAX_ARGUMENT_LENGTH).trimEnd(), offset: end - part.length });
      start = at = end + 1;
    }
    return parts;
  }

  #argumentsAt(offset: number): Pick<Call, "args" | "end"> | null {
    const { code } = this.#source;
    if (matchFrom(TAGGED_TEMPLATE, code, offset)) return { args: [], end: TAGGED_TEMPLATE.lastIndex };
    if (!matchFrom(OPENING, code, offset)) return null;
    const open = OPENING.lastIndex - 1;
    return { args: this.partsAt(open), end: this.#closerOf(open) + 1 };
  }
}
