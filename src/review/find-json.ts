/** The JSON objects that a reply offers as its answer, in order. */
export interface Found {
  readonly values: readonly unknown[];
  /** The reply stops inside an object or a reasoning block. */
  readonly isCutOff: boolean;
  /** Why the last object that could not be read is not JSON. */
  readonly syntaxError: string | null;
}

const REASONING = "(?:think|thinking|thought|reasoning|reflection|scratchpad)";
const STRING = String.raw`"[^"\\]*(?:\\[\s\S][^"\\]*)*"?`;
const COMMENT = String.raw`//.*|/\*[\s\S]*?(?:\*/|$)`;

/** Where the object that opens at `start` ends, or -1 if it never does. */
function endOfObject(text: string, start: number): number {
  const tokens = new RegExp(`${STRING}|${COMMENT}|[{}]`, "g");
  tokens.lastIndex = start;
  let depth = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === "{") depth += 1;
    if (token[0] === "}" && --depth === 0) return tokens.lastIndex;
  }
  return -1;
}

/**
 * Mends only the slips that have one possible meaning: comments, trailing commas, and raw line breaks or tabs in a
 * string. Guessing at anything else, such as the escape in "\d", could silently change the code that is delivered.
 */
const mend = (json: string) =>
  json
    .replace(new RegExp(`(${STRING})|${COMMENT}`, "g"), "$1")
    .replace(new RegExp(`(${STRING})|,(?=\\s*[}\\]])`, "g"), (_, string = "") =>
      string.replace(/[\n\r\t]/g, (raw: string) => JSON.stringify(raw).slice(1, -1)),
    );

function parse(json: string): { value: unknown } | { error: string } {
  try {
    return { value: JSON.parse(json) };
  } catch (error) {
    return { error: (error as Error).message };
  }
}

/** Looks through prose and code fences, and past reasoning, whose drafts are not answers. */
export function findJson(text: string): Found {
  const whole = parse(text);
  if ("value" in whole) return { values: [whole.value].flat(), isCutOff: false, syntaxError: null };

  let values: unknown[] = [];
  let syntaxError: string | null = null;
  const landmarks = new RegExp(`\\{\\s*(?=["/]|$)|(?<!\`)<(?<closes>/?)(?<tag>${REASONING})>`, "gi");
  for (let mark = landmarks.exec(text); mark; mark = landmarks.exec(text)) {
    const { closes, tag } = mark.groups as Record<string, string | undefined>;
    if (closes) {
      // Some chat templates open the block themselves, so everything up to here was reasoning.
      [values, syntaxError] = [[], null];
    } else if (tag) {
      const end = text.indexOf(`</${tag}>`, landmarks.lastIndex);
      if (end === -1) return { values, isCutOff: true, syntaxError };
      const thoughts = text.slice(landmarks.lastIndex, end);
      landmarks.lastIndex = end + `</${tag}>`.length;
      const isAlone = text.trim().length === landmarks.lastIndex - mark.index;
      if (isAlone && /\}[\s`]*$/.test(thoughts.slice(-40))) return conclusionOf(thoughts);
    } else {
      const end = endOfObject(text, mark.index);
      if (end === -1) return { values, isCutOff: true, syntaxError };
      const parsed = parse(mend(text.slice(mark.index, end)));
      if ("value" in parsed) values.push(parsed.value);
      else syntaxError = parsed.error;
      landmarks.lastIndex = end;
    }
  }
  return { values, isCutOff: false, syntaxError };
}

/** A reply that is nothing but reasoning has its answer only where the reasoning ends with one. */
function conclusionOf(thoughts: string): Found {
  const found = findJson(thoughts);
  return { ...found, values: found.values.slice(-1) };
}
