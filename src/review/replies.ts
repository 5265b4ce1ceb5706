import * as v from "valibot";
import { closedObject, describeIssue } from "../schema/errors.ts";
import { type Candidate, findJson } from "./find-json.ts";
import { MAX_BATCH_PATHS, TOO_MANY_PATHS } from "./limits.ts";
import { withoutDotSlash } from "./paths.ts";
import { ACTIONS, toPlanEntry } from "./plan.ts";
import { CRITERIA, type Criterion } from "./rubric.ts";
import { maskSecrets } from "./source/secrets.ts";
import type { Change } from "./types.ts";

const MAX_PROSE_LENGTH = 8000;
const MAX_POINTS = 50;

// Optional keys are nullish, since providers that enforce a schema write null for a key that they have no use for.

const prose = v.pipe(
  v.string(),
  v.transform((text) => maskSecrets(text).slice(0, MAX_PROSE_LENGTH)),
);
const path = v.pipe(v.string(), v.transform(withoutDotSlash));
const action = v.nullish(v.picklist(ACTIONS), "edit");

const planEntries = v.array(
  v.pipe(
    v.union([v.string(), v.object({ path, action })]),
    v.transform((entry) => toPlanEntry(entry)),
  ),
);

const change = v.pipe(
  closedObject({
    path,
    from: v.nullish(path),
    content: v.nullish(v.string()),
    edits: v.nullish(v.array(closedObject({ search: v.string(), replace: v.string() }))),
    delete: v.nullish(v.boolean()),
    executable: v.nullish(v.boolean()),
  }),
  v.transform(
    (given): Change => ({
      path: given.path,
      from: given.from && given.from !== given.path ? given.from : undefined,
      content: given.content ?? undefined,
      edits: given.edits?.length ? given.edits : undefined,
      delete: given.delete || undefined,
      executable: given.executable ?? undefined,
    }),
  ),
  v.check(
    ({ from, content, edits, executable, delete: deletes }) =>
      deletes
        ? [from, content, edits].every((field) => field === undefined)
        : (content === undefined || !edits) && [from, content, edits, executable].some((field) => field !== undefined),
    'give exactly one of "content", "edits" and "delete", or "from" for a rename. Whole "content" needs no "edits".',
  ),
);

const MAX_FILES_READ = 20;
const read = v.nullish(v.pipe(v.array(path), v.maxLength(MAX_FILES_READ, `ask for ${MAX_FILES_READ} at most.`)), []);

const score = v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(3));

/** It only sorts a report, so one that makes no sense costs no second call. */
const criterion = v.fallback(v.nullish(v.picklist(CRITERIA)), undefined);

const remark = v.pipe(
  v.union([prose, v.object({ path: v.nullish(path, null), message: prose, criterion })]),
  v.transform((given): { path: string | null; message: string; criterion?: Criterion } => {
    if (typeof given === "string") return { path: null, message: given };
    return { path: given.path, message: given.message, ...(given.criterion && { criterion: given.criterion }) };
  }),
);

const proposed = {
  changes: v.nullish(v.pipe(v.array(change), v.maxLength(MAX_BATCH_PATHS, TOO_MANY_PATHS)), []),
  needs: v.nullish(v.array(v.object({ path, action, reason: v.nullish(prose, "") })), []),
  read,
};

const points = v.nullish(v.pipe(v.array(prose), v.maxLength(MAX_POINTS, `give ${MAX_POINTS} at most.`)), []);
const said = v.pipe(
  prose,
  v.check((text) => text.trim() !== "", "it is empty."),
);
const between = (least: number, most: number) => v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));
const approach = v.object({ name: said, description: said, pros: points, cons: points });

/** Each kind of reply, with the keys that mark an object as an attempt at it. */
export const REPLIES = {
  plan: {
    marks: ["paths", "read"],
    schema: v.object({
      summary: v.nullish(prose, ""),
      paths: v.nullish(planEntries, []),
      docs: v.nullish(planEntries, []),
      read,
    }),
  },
  proposal: {
    marks: ["changes", "needs", "read"],
    schema: v.object({ summary: v.nullish(prose, ""), ...proposed }),
  },
  work: {
    marks: ["changes", "needs", "read"],
    schema: v.object({ summary: v.nullish(v.string(), ""), output: v.optional(v.unknown()), ...proposed }),
  },
  review: {
    marks: ["scores"],
    schema: v.object({
      scores: v.object(v.entriesFromList(CRITERIA, score)),
      findings: v.nullish(v.array(remark), []),
    }),
  },
  analysis: {
    marks: ["concerns", "read"],
    schema: v.object({ summary: v.nullish(prose, ""), concerns: points, read }),
  },
  approaches: {
    marks: ["approaches", "read"],
    schema: v.object({ approaches: v.nullish(v.array(approach), []), read }),
  },
  vote: {
    marks: ["approach"],
    schema: v.object({ reasoning: said, approach: between(0, 5), confidence: between(1, 10) }),
  },
  decision: { marks: ["approach"], schema: v.object({ rationale: said, approach: between(1, 5) }) },
  design: {
    marks: ["steps", "read"],
    schema: v.object({
      approach: v.nullish(between(1, 5)),
      rationale: v.nullish(prose, ""),
      summary: v.nullish(prose, ""),
      steps: points,
      files: points,
      tests: points,
      read,
    }),
  },
} as const;

export type ReplyKind = keyof typeof REPLIES;
export type Reply<Kind extends ReplyKind> = v.InferOutput<(typeof REPLIES)[Kind]["schema"]>;

export const CUT_OFF = "The reply was cut off before it ended. Send a shorter one, in full.";

/** A reply may quote other JSON with such a key, like the "paths" of a tsconfig, but not with the same kind of value. */
function isAttempt(candidate: Candidate, mark: string): boolean {
  if ("error" in candidate) return candidate.text.includes(`"${mark}"`);
  const given = Object(candidate.value)[mark];
  return mark === "scores" || mark === "approach" ? given !== undefined : Array.isArray(given);
}

/** The one answer in a model's raw text, or what the model must do differently. */
export function parseReply<Kind extends ReplyKind>(
  kind: Kind,
  text: string,
): { value: Reply<Kind> } | { error: string } {
  const { marks, schema } = REPLIES[kind];
  const found = findJson(text);
  if (found === "cut off") return { error: CUT_OFF };

  // The last attempt decides, so a draft is never taken in place of a final answer that has a fault.
  const attempts = found
    .filter((candidate) => marks.some((mark) => isAttempt(candidate, mark)))
    .map((attempt) => ("value" in attempt ? v.safeParse(schema, attempt.value, { abortEarly: true }) : attempt));
  const last = attempts.at(-1);
  if (!last) return { error: `The reply holds no JSON object whose "${marks[0]}" is as the instructions show.` };
  if ("error" in last) return { error: `The reply's JSON is not valid: ${maskSecrets(last.error)}` };
  if (!last.success)
    return { error: `The reply does not fit the schema. ${maskSecrets(describeIssue(last.issues[0]))}` };
  const differs = (other: unknown) => other !== last.output && JSON.stringify(other) !== JSON.stringify(last.output);
  if (attempts.some((attempt) => "success" in attempt && attempt.success && differs(attempt.output))) {
    return { error: "The reply holds several different answers. Send exactly one." };
  }
  return { value: last.output };
}

/** An agent that edits files has only its account to give, in prose that may close with a request for more. */
export function parseAccount(text: string): Pick<Reply<"proposal">, "summary" | "needs"> {
  const parsed = parseReply("proposal", text);
  const { summary = "", needs = [] } = "value" in parsed ? parsed.value : {};
  return { summary: summary || v.parse(prose, text.trim()), needs };
}
