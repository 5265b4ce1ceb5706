import { findJson } from "./find-json.ts";
import { parseReply, type Reply } from "./replies.ts";
import { maskSecrets } from "./source/secrets.ts";
import type { JsonSchema } from "./types.ts";

// The reply to a workflow's own step: free text, JSON of the step's schema, or a proposal that carries either.

const MAX_ANSWER_LENGTH = 200_000;

export type Answer = Omit<Reply<"work">, "summary" | "output"> & { readonly value: unknown };

const THOUGHTS = /^\s*<think>[\s\S]*?<\/think>/;
const CLOSING_BLOCK = /^(?:([\s\S]*)\n)?```(?:json)?[ \t]*\r?\n([\s\S]*)\n\s*```$/i;
const REFUSAL = /\bnot[\s_-]+approved\b/i;

/** The JSON that is all of a text, or the code block that closes it. Any other text stays text. */
function jsonIn(text: string): unknown {
  const reply = text.replace(THOUGHTS, "").trim();
  const opening = Math.max(0, reply.lastIndexOf("\n```", reply.length - "\n```".length - 1));
  const block = CLOSING_BLOCK.exec(reply.slice(opening))?.[2];
  // Prose that contradicts its own block leaves no answer to trust.
  const isContradicted = block !== undefined && REFUSAL.test(reply.slice(0, opening)) && /"approved"/i.test(block);
  try {
    return isContradicted ? text : JSON.parse(block ?? reply);
  } catch {
    return text;
  }
}

/** An answer that changes nothing and asks for nothing. */
export const plainAnswer = (text: string, schema: JsonSchema | undefined): { value: Answer } | { error: string } =>
  withValue({ changes: [], needs: [], read: [] }, text, schema);

function withValue(rest: Omit<Answer, "value">, text: string, schema: JsonSchema | undefined) {
  if (text.length > MAX_ANSWER_LENGTH) return { error: `The answer is over ${MAX_ANSWER_LENGTH} characters long.` };
  const masked = maskSecrets(text);
  return { value: { ...rest, value: schema ? jsonIn(masked) : masked } };
}

/** Whether a text sets out to be a proposal, and does not merely quote JSON or follow a schema with the same keys. */
function isProposal(text: string, schema: JsonSchema | undefined): boolean {
  const marks = ["changes", "needs", "read"].filter((mark) => !Object.hasOwn(Object(schema?.properties), mark));
  const found = findJson(text);
  if (found === "cut off") return text.includes('"changes"');
  return found.some((candidate) => {
    if ("error" in candidate) return candidate.text.includes('"changes"');
    const given = Object(candidate.value);
    return marks.some((mark) => Array.isArray(given[mark])) || (Array.isArray(given.changes) && "output" in given);
  });
}

export function parseAnswer(text: string, schema: JsonSchema | undefined): { value: Answer } | { error: string } {
  if (!isProposal(text, schema)) {
    const { summary, ...others } = Object(jsonIn(text));
    const isSummaryAlone = !schema && typeof summary === "string" && Object.keys(others).length === 0;
    return plainAnswer(isSummaryAlone ? summary : text, schema);
  }
  const parsed = parseReply("work", text);
  if ("error" in parsed) return parsed;
  const { summary, output, ...rest } = parsed.value;
  return withValue(rest, schema && output != null ? JSON.stringify(output) : summary, schema);
}

/** An agent that edits files says its answer in plain words, which may close with a request for more paths. */
export function parseReport(text: string, schema: JsonSchema | undefined): { value: Answer } | { error: string } {
  const parsed = parseAnswer(text, schema);
  return "value" in parsed && parsed.value.needs.length > 0 ? parsed : plainAnswer(text, schema);
}
