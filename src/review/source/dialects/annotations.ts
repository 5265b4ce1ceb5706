/** Decorators, attributes and annotations, which all stand before the item that they describe. */
import { matchFrom, pattern } from "../patterns.ts";
import type { Skip } from "./outline.ts";

/** All that tells annotations apart is near their start. */
const MAX_ANNOTATION_LENGTH = 2000;

interface Annotation {
  readonly code: string;
  readonly offset: number;
}

export interface Item {
  readonly heading: RegExpExecArray;
  readonly annotations: readonly Annotation[];
}

interface ItemSyntax {
  /** The start of an annotation, up to and including its opening bracket if it has one. */
  readonly annotation: RegExp;
  /** The heading of an item, with its name in the group `name`. */
  readonly heading: RegExp;
}

export function* itemsIn(code: string, closerOf: (open: number) => number, syntax: ItemSyntax): Generator<Item> {
  const landmarks = pattern("gm")`(?<annotation>${syntax.annotation})|${syntax.heading}|[;{}]`;
  let annotations: Annotation[] = [];
  for (let mark = landmarks.exec(code), end = 0; mark; mark = matchFrom(landmarks, code, end)) {
    const { annotation, name } = mark.groups as Record<string, string | undefined>;
    end = landmarks.lastIndex;
    if (annotation) {
      if (annotation.endsWith("(") || annotation.endsWith("[")) end = closerOf(end - 1) + 1;
      annotations.push({ code: code.slice(mark.index, end).slice(0, MAX_ANNOTATION_LENGTH), offset: mark.index });
      continue;
    }
    if (name) yield { heading: mark, annotations };
    annotations = [];
  }
}

export const skipsAmong = (annotations: readonly Annotation[], markers: Record<Skip["when"], RegExp>): Skip[] =>
  annotations.flatMap(({ code, offset }): Skip[] => {
    if (markers.always.test(code)) return [{ when: "always", offset }];
    return markers.sometimes.test(code) ? [{ when: "sometimes", offset }] : [];
  });
