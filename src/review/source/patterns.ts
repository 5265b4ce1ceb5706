const sourceOf = (part: string | RegExp) => (typeof part === "string" ? part : part.source);

/** Builds a pattern from named parts. Each part is grouped, so a quantifier after it applies to all of it. */
export const pattern =
  (flags = "") =>
  (template: TemplateStringsArray, ...parts: readonly RegExp[]) =>
    new RegExp(String.raw(template, ...parts.map(({ source }) => `(?:${source})`)), flags);

export const anyOf = (...choices: readonly (string | RegExp)[]) => new RegExp(choices.map(sourceOf).join("|"));

/** The first match of a global pattern from an offset on, or that of a sticky one at the offset. */
export function matchFrom(search: RegExp, text: string, offset: number): RegExpExecArray | null {
  search.lastIndex = offset;
  return search.exec(text);
}

/** Searches for several patterns in one pass, and says whose matched. They must have no capturing groups. */
export function firstOf<Choice>(choices: readonly Choice[], patternOf: (choice: Choice) => RegExp) {
  const combined = new RegExp(choices.map((choice) => `(${patternOf(choice).source})`).join("|"), "g");
  return (text: string, from: number) => {
    const found = matchFrom(combined, text, from);
    return found && { choice: choices[found.indexOf(found[0], 1) - 1] as Choice, text: found[0], offset: found.index };
  };
}
