/** Something in a reply that sets out to be a JSON object. One that fails keeps its text, to tell what it was meant for. */
export type Candidate = { readonly value: unknown } | { readonly error: string; readonly text: string };

/** The candidates in order, or that the reply stops inside an object or a reasoning block. */
type Found = readonly Candidate[] | "cut off";

const REASONING = "(?:think|thinking|thought|reasoning|reflection|scratchpad)";
const STRING = String.raw`"[^"\\]*(?:\\[\s\S][^"\\]*)*"?`;
const COMMENT = String.raw`//.*|/\*[\s\S]*?(?:\*/|$)`;

/** A brace opens an object only before a key, or where the reply stops before one. Others belong to quoted code. */
const SHORT_COMMENTS = String.raw`(?:(?://.{0,400}\n|/\*[^*]{0,400}\*/)\s*){0,8}`;
const OPENER = String.raw`\{\s*(?=${SHORT_COMMENTS}(?:"[^"\n]{0,200}"\s*:|(?:"[^"\n]{0,200}"?\s*)?$))`;
const TAG = `(?<!\`)<(?<closes>/?)(?<tag>${REASONING})>`;

/** Each costs a pass over the rest of the reply. */
const MAX_LOOSE_ENDS = 20;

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

function parse(text: string): Candidate {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return { error: (error as Error).message, text };
  }
}

const startsLine = (text: string, offset: number) =>
  /(?:^|\n)[ \t]*$/.test(text.slice(Math.max(0, offset - 40), offset));

/** Looks through prose and code fences, and past reasoning, whose drafts are not answers. */
export function findJson(text: string): Found {
  const whole = parse(text);
  if ("value" in whole) return [whole.value].flat().map((value) => ({ value }));

  let candidates: Candidate[] = [];
  let looseEnds = 0;
  const landmarks = new RegExp(`${OPENER}|${TAG}`, "gi");
  for (let mark = landmarks.exec(text); mark && looseEnds <= MAX_LOOSE_ENDS; mark = landmarks.exec(text)) {
    const { closes, tag } = mark.groups as Record<string, string | undefined>;
    const end = tag ? text.indexOf(`</${tag}>`, mark.index) : endOfObject(text, mark.index);
    if (closes) {
      // Some chat templates open the block themselves, so everything up to here was reasoning.
      candidates = [];
    } else if (end === -1) {
      // A tag in mid-sentence is only a mention, and an object whose code block closes is only an excerpt.
      if (tag && startsLine(text, mark.index)) return "cut off";
      const resumeAt = tag ? landmarks.lastIndex : text.indexOf("\n```", mark.index);
      if (resumeAt === -1) return "cut off";
      if (!tag) candidates.push({ error: "An object is not closed.", text: text.slice(mark.index, resumeAt) });
      landmarks.lastIndex = resumeAt;
      looseEnds += 1;
    } else if (tag) {
      const thoughts = text.slice(landmarks.lastIndex, end);
      landmarks.lastIndex = end + `</${tag}>`.length;
      const isAlone = text.trim().length === landmarks.lastIndex - mark.index;
      if (isAlone && /\}[\s`]*$/.test(thoughts.slice(-40))) return conclusionOf(thoughts);
    } else {
      candidates.push(parse(mend(text.slice(mark.index, end))));
      landmarks.lastIndex = end;
    }
  }
  return looseEnds > MAX_LOOSE_ENDS ? "cut off" : candidates;
}

/** A reply that is nothing but reasoning has its answer only where the reasoning ends with one. */
function conclusionOf(thoughts: string): Found {
  const found = findJson(thoughts);
  return found === "cut off" ? found : found.slice(-1);
}
