import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import * as v from "valibot";
import type { Entry, Journal } from "../../journal/types.ts";
import { readFoldersAbove } from "../../objects/tree.ts";
import { isWithin } from "../../process/paths.ts";
import { Refusal } from "../../refusal.ts";
import { STANCES, stanceAt } from "../../review/advice.ts";
import { describeUnsafeName } from "../../review/paths.ts";
import { entryAt, fileAt } from "../../review/resolve.ts";
import { checked } from "../../schema/checked.ts";
import { closedObject } from "../../schema/errors.ts";
import { described, flag, name } from "../../schema/values.ts";
import { isAdvising } from "../../stages/adviser.ts";
import { paragraphs } from "../../text/markdown.ts";
import type { Workflow } from "../../workflows/types.ts";
import type { Casting } from "../casting/choice.ts";
import type { Host } from "../host/types.ts";
import { holdsCredentials, MAX_FILE_LENGTH, MAX_SHOWN_LENGTH } from "../prompt/files.ts";
import { rootTermsOf } from "../record/launch.ts";
import type { RunResult } from "../record/result.ts";

// What a pipeline is asked, which is the same from the command line, the library and MCP.

const MAX_FILES = 50;
const MAX_MEMBERS = 9;
const MAX_BACKGROUND_LENGTH = 60_000;
/** Room for the name and the fence around each file. */
const FILE_OVERHEAD = 1100;

const offered = <Schema extends v.GenericSchema>(schema: Schema, text: string) => v.optional(described(schema, text));

const Member = closedObject({ model: name, stance: v.optional(v.picklist(STANCES)), stance_prompt: v.optional(name) });

export const REQUEST = {
  task_description: offered(name, "What should be built or changed."),
  issue_description: offered(name, "The problem to solve."),
  feature_description: offered(name, "The feature to build."),
  requirements: offered(v.union([v.string(), v.array(v.string())]), "What any solution must meet."),
  context_files: offered(
    v.pipe(v.array(name, "write a list of paths."), v.maxLength(MAX_FILES, `name ${MAX_FILES} at most.`)),
    "Files that every step is shown: absolute, or from the repository's root.",
  ),
  skip_review: offered(flag, "Leave out the review of the existing code."),
  evaluation_models: offered(
    v.pipe(
      v.array(v.union([name, Member])),
      v.minLength(1, "name a model."),
      v.maxLength(MAX_MEMBERS, `name ${MAX_MEMBERS} at most.`),
    ),
    "The panel, by names from listmodels. Members take the stances for, against and neutral in turn.",
  ),
  decide_model: offered(name, "The model that makes the decision."),
  models: offered(v.record(v.string(), name), 'The models of other steps, as in {"brainstorm": "codex"}.'),
  auto_implement: offered(
    flag,
    "Also write, review and test the code. The user's files still change only when they apply it.",
  ),
  continuation_id: offered(
    name,
    "Continues that run if it stopped short. With a new description, starts a follow-up that sees its results.",
  ),
};

export type Request = v.InferOutput<ReturnType<typeof closedObject<typeof REQUEST>>>;

export const isPipeline = ({ outline }: Workflow) => outline.some(({ step }) => isAdvising(step.stage));

/** A copy of a pipeline may have conditions of its own, whose inputs are let through too. */
export function readRequest(input: unknown, workflow: Workflow): Request {
  const flags = workflow.format === "markdown" ? workflow.flags : [];
  const given = typeof input === "string" ? { task_description: input } : (input ?? {});
  const request = checked(
    closedObject({ ...v.entriesFromList(flags, v.optional(flag)), ...REQUEST }),
    given,
    "Bad input",
  );
  const hasPanel = workflow.outline.some(({ step }) => step.stage === "consensus");
  const idle = Object.entries(request).find(([key, value]) =>
    key === "evaluation_models" ? !hasPanel : value === true && !flags.includes(key),
  );
  if (idle) throw new Refusal(`Bad input: ${workflow.name} has no step that "${idle[0]}" bears on. Leave it out.`);
  return request;
}

export const descriptionIn = (request: Request) =>
  request.task_description ?? request.issue_description ?? request.feature_description;

/** What all of a pipeline's steps share. Of its input, only the flags are still needed. */
export async function scopeFor(request: Request, description: string, site: Pick<Host, "session" | "objects">) {
  if (description === "")
    throw new Refusal('There is no task. Describe it, or give the "continuation_id" of an earlier run.');
  const requirements = [request.requirements ?? []].flat().join("\n").trim();
  const flags = Object.entries(request).filter(([, value]) => typeof value === "boolean");
  return {
    task: paragraphs(description, requirements && `Requirements:\n${requirements}`),
    input: flags.length > 0 ? Object.fromEntries(flags) : undefined,
    files: await findContextFiles(request.context_files ?? [], site),
  };
}

/** The request's own choice of models, which outranks the caller's. */
export function castingFor(
  { evaluation_models: panel, decide_model: decider, models }: Request,
  given: Casting,
  { outline }: Workflow,
): Casting {
  const members = panel?.map(
    (member): v.InferOutput<typeof Member> => (typeof member === "string" ? { model: member } : member),
  );
  // One model argues all three sides.
  const seated = members?.length === 1 && !members[0]?.stance ? STANCES.flatMap(() => members) : members;
  const stances = seated?.map((member, place) => ({
    stance: member.stance ?? stanceAt(place),
    prompt: member.stance_prompt,
  }));
  const pairs = (seated ?? []).map(({ model }, place) => `${model} (${stances?.[place]?.stance})`);
  const repeated = pairs.find((pair, place) => pairs.indexOf(pair) < place);
  if (repeated) throw new Refusal(`Bad input: evaluation_models seats ${repeated} twice. Give one another stance.`);
  // Where no step decides, the one that plans does.
  const deciding = outline.some(({ step }) => step.stage === "decider") ? "decider" : "architect";
  const idsOf = (stage: string) => outline.flatMap(({ step }) => (step.stage === stage ? step.id : []));
  const steps = {
    ...given.steps,
    ...models,
    ...Object.fromEntries(decider ? idsOf(deciding).map((id) => [id, decider]) : []),
    ...Object.fromEntries(seated ? idsOf("consensus").map((id) => [id, seated.map(({ model }) => model)]) : []),
  };
  return {
    script: given.script,
    model: given.model,
    steps: Object.keys(steps).length > 0 ? steps : undefined,
    stances,
  };
}

/** The context files by their paths in the run's first tree. It refuses any that a model may not or cannot be shown. */
async function findContextFiles(
  given: readonly string[],
  { session, objects: all }: Pick<Host, "session" | "objects">,
): Promise<string[]> {
  const refusal = (file: string, why: string) => new Refusal(`The context file ${file} ${why}`);
  const found = new Map<string, string>();
  for (const file of given) {
    const spelt = resolve(session.root, file);
    const real = existsSync(spelt) ? realpathSync(spelt) : spelt;
    const path = relative(session.root, real);
    if (!isWithin(real, session.root))
      throw refusal(file, `is outside the repository ${session.root}. Name only files within it.`);
    if (holdsCredentials(path) || holdsCredentials(spelt))
      throw refusal(file, "may hold credentials, which no model is shown. Leave it out.");
    if (describeUnsafeName(path)) throw refusal(file, "is no file of the project. Name the files that matter.");
    found.set(path, file);
  }
  const objects = all.fork();
  const folders = await readFoldersAbove(objects, session.base, [...found.keys()]);
  let room = MAX_SHOWN_LENGTH;
  for (const [path, file] of found) {
    if (!entryAt(folders, path))
      throw refusal(file, "does not exist, or git ignores it. Check the path: there are no wildcards.");
    const entry = fileAt(folders, path);
    const length = entry ? (await objects.readText(entry.id)).length : 0;
    room -= length + FILE_OVERHEAD;
    if (length > MAX_FILE_LENGTH || room < 0) {
      const limits = `${MAX_FILE_LENGTH} characters in one file and ${MAX_SHOWN_LENGTH} in all`;
      throw new Refusal(`Too much context: ${file} passes the limits of ${limits}. Name fewer or smaller files.`);
    }
  }
  return [...found.keys()];
}

/** What a follow-up is told of an earlier run, and of those that it followed in turn. The newest survives a cut. */
export async function backgroundFrom(earlier: RunResult, entries: readonly Entry[], journal: Journal): Promise<string> {
  const { background, task = earlier.task } = rootTermsOf(entries)?.scope ?? {};
  const [older] = await journal.objects(earlier.id, background ? [background] : []);
  const results = earlier.steps.filter(({ stage, outcome }) => outcome === "done" && isAdvising(stage));
  const account = {
    task,
    ...(earlier.changed.length > 0 && { changed: earlier.changed, note: "The user may not have applied this change." }),
    status: earlier.status,
    reason: earlier.reason,
    ...(results.length > 0
      ? Object.fromEntries(results.map(({ id, output }) => [id, output]))
      : { output: earlier.output }),
  };
  const text = paragraphs(older && Buffer.from(older.bytes).toString(), JSON.stringify(account));
  return text.length > MAX_BACKGROUND_LENGTH ? `[…]${text.slice(-MAX_BACKGROUND_LENGTH)}`.toWellFormed() : text;
}
