import { stripVTControlCharacters } from "node:util";
import type { ObjectStore } from "../../objects/store.ts";
import type { Question } from "../../stages/types.ts";
import { abridge } from "../markdown.ts";
import { loadDiff } from "./diff.ts";
import { loadFiles, loadGuidance, type Rendering } from "./files.ts";
import type { Access } from "./instructions.ts";

const LOG_LENGTH = 8000;
const REPLY_LENGTH = 24_000;

/** All that a prompt shows of stored objects. A part is null where this agent in this role has no need of it. */
export interface Material {
  readonly guidance: Rendering;
  readonly listing: Rendering | null;
  readonly plannedFiles: Rendering | null;
  readonly diff: Rendering | null;
  /** The files that each follow-up asked for. */
  readonly readings: readonly (Rendering | null)[];
  /** The output of a baseline that failed. */
  readonly redBaseline: string | null;
  log(id: string): string;
  reply(id: string): string;
}

export async function loadMaterial(
  { type, brief, followUps }: Question,
  access: Access,
  objects: ObjectStore,
): Promise<Material> {
  const { findings, baseline, change, plan, rejected, tree, task } = brief;
  const texts = [
    baseline?.log,
    rejected,
    ...findings.map(({ evidence }) => evidence),
    ...followUps.map(({ reply }) => reply),
  ];
  await objects.load(texts.filter((id) => typeof id === "string"));
  const textUpTo = (length: number) => (id: string) =>
    abridge(stripVTControlCharacters(Buffer.from(objects.get(id)).toString()), length);
  const log = textUpTo(LOG_LENGTH);
  const redBaseline = baseline && !baseline.passed ? log(baseline.log) : null;

  const load = (paths: readonly string[]) => loadFiles(objects, tree, paths, `${task}\n${redBaseline ?? ""}`);
  const isShownFilesAs = (...types: Question["type"][]) => !access.hasCheckout && types.includes(type);
  const planned = (type === "document" ? plan.docs : plan.paths).filter(({ lockfileOf }) => !lockfileOf);
  const [guidance, listing, plannedFiles, diff, ...readings] = await Promise.all([
    loadGuidance(objects, brief),
    isShownFilesAs("plan", "code") ? load(["./"]) : null,
    isShownFilesAs("code", "document") ? load(planned.map(({ path }) => path)) : null,
    change === null ? null : loadDiff(objects, change),
    ...followUps.map((followUp) => ("paths" in followUp ? load(followUp.paths) : null)),
  ]);
  return { guidance, listing, plannedFiles, diff, readings, redBaseline, log, reply: textUpTo(REPLY_LENGTH) };
}
