import { stripVTControlCharacters } from "node:util";
import type { ObjectStore } from "../../objects/store.ts";
import type { Declared } from "../../review/scope.ts";
import type { Question } from "../../stages/types/index.ts";
import { abridge, paragraphs } from "../../text/markdown.ts";
import { loadDiff } from "./diff.ts";
import { loadFiles, loadGuidance, type Rendering } from "./files.ts";
import type { Access } from "./instructions.ts";

const LOG_LENGTH = 8000;
const REPLY_LENGTH = 24_000;
const CONTEXT_LENGTH = 200_000;

/** All that a prompt shows of stored objects. A part is null where this agent in this role has no need of it. */
export interface Material {
  readonly guidance: Rendering | null;
  readonly listing: Rendering | null;
  readonly plannedFiles: Rendering | null;
  readonly artifacts: Rendering;
  readonly contextFiles: Rendering | null;
  readonly background: string | null;
  readonly diff: Rendering | null;
  /** The files that each follow-up asked for. */
  readonly readings: readonly (Rendering | null)[];
  /** The output of a baseline that failed. */
  readonly redBaseline: string | null;
  /** What the workflow says to all of its steps. */
  readonly context: string | null;
  log(id: string): string;
  reply(id: string): string;
}

export async function loadMaterial(
  { type, brief, followUps }: Question,
  access: Access,
  objects: ObjectStore,
): Promise<Material> {
  const { findings, baseline, change, plan, rejected, tree, task, assignment } = brief;
  const texts = [
    baseline?.log,
    rejected,
    assignment?.context,
    assignment?.background,
    ...(assignment?.handovers ?? []).map(({ text }) => text),
    ...findings.map(({ evidence }) => evidence),
    ...followUps.map(({ reply }) => reply),
  ];
  await objects.load(texts.filter((id) => typeof id === "string"));
  const textUpTo = (length: number) => (id: string) =>
    abridge(stripVTControlCharacters(Buffer.from(objects.get(id)).toString()), length);
  const log = textUpTo(LOG_LENGTH);
  const redBaseline = baseline && !baseline.passed ? log(baseline.log) : null;

  const about = paragraphs(task, assignment?.instruction, redBaseline);
  const load = (paths: readonly string[]) => loadFiles(objects, tree, paths, about);
  const isShownFilesAs = (...types: Question["type"][]) => !access.hasCheckout && types.includes(type);
  const entries: readonly Declared[] = (type === "document" ? plan?.docs : plan?.paths) ?? [];
  const planned = entries.filter(({ lockfileOf, isGlob }) => !lockfileOf && !isGlob);
  // The bare list of a workflow's steps is of use only to a step that may rewrite it.
  const kept = Object.keys(assignment?.artifacts ?? {}).filter(
    (path) => type === "work" || path !== `${assignment?.folder}/plan.md`,
  );
  const [guidance, listing, plannedFiles, artifacts, contextFiles, diff, ...readings] = await Promise.all([
    type === "answer" ? null : loadGuidance(objects, brief),
    isShownFilesAs("plan", "code", "work", "analyse", "brainstorm", "design") ? load(["./"]) : null,
    isShownFilesAs("code", "document", "work") ? load(planned.map(({ path }) => path)) : null,
    access.hasCheckout ? () => kept.join("\n") : load(kept),
    // They are read as they were at the start, so that they stay the same for every call.
    assignment?.files?.length ? loadFiles(objects, brief.base, assignment.files, about) : null,
    change === null ? null : loadDiff(objects, change),
    ...followUps.map((followUp) => ("paths" in followUp ? load(followUp.paths) : null)),
  ]);
  const context = assignment?.context ? textUpTo(CONTEXT_LENGTH)(assignment.context) : null;
  const reply = textUpTo(REPLY_LENGTH);
  const background = assignment?.background ? textUpTo(CONTEXT_LENGTH)(assignment.background) : null;
  return {
    guidance,
    listing,
    plannedFiles,
    artifacts,
    contextFiles,
    background,
    diff,
    readings,
    redBaseline,
    context,
    log,
    reply,
  };
}
