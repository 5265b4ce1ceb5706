import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { Message } from "../models/types.ts";
import type { ObjectStore } from "../objects/store.ts";
import type { PlanEntry } from "../review/plan.ts";
import { maskSecrets } from "../review/source/secrets.ts";
import type { Brief, Question } from "../stages/types.ts";
import { loadDiff, loadListing, loadPlannedFiles, type Rendering } from "./context.ts";
import { abridge, codeBlock, paragraphs, section } from "./markdown.ts";

const LOG_LENGTH = 8000;
const EARLIER_REPLY_LENGTH = 24_000;
const MAX_FINDINGS = 200;

const PAGE = { plan: "planner", code: "coder", score: "senior-reviewer", document: "documenter" } as const;
const instructions = new Map<string, string>();

/** All that follows the "Prompt" heading on a role's page. */
function instructionsFor(type: Question["type"]): string {
  const known =
    instructions.get(type) ??
    readFileSync(new URL(`../../phases/${PAGE[type]}.md`, import.meta.url), "utf8")
      .replace(/^[\s\S]*?^## Prompt\s+/m, "")
      .trim();
  instructions.set(type, known);
  return known;
}

/**
 * Loads what a question's prompt shows, and returns the function that renders it. Scripted models never look, so the
 * diffs and the search for secrets are left until an adapter does.
 */
export async function preparePrompt(
  { type, brief, correction }: Question,
  objects: ObjectStore,
): Promise<() => Message[]> {
  const { findings, baseline, change, rejected } = brief;
  const textIds = [...findings.map(({ evidence }) => evidence), baseline?.log, rejected, correction?.reply];
  const [listing, files, diff] = await Promise.all([
    type === "plan" ? loadListing(objects, brief) : null,
    type === "code" || type === "document" ? loadPlannedFiles(objects, brief, type === "document") : null,
    change === null ? null : loadDiff(objects, change),
    objects.load(textIds.filter((id) => typeof id === "string")),
  ]);
  const show = (id: string, length: number) =>
    abridge(stripVTControlCharacters(Buffer.from(objects.get(id)).toString()), length);
  const rendered = (title: string, rendering: Rendering | null) => rendering && section(title, rendering());

  return () => {
    // What stays the same between a step's calls comes first, so that a provider can cache it.
    const request = paragraphs(
      section("Task", brief.task),
      section("Limits set by the user", describeFence(brief)),
      section("Tests", describeTests(brief), baseline && !baseline.passed && codeBlock(show(baseline.log, LOG_LENGTH))),
      rendered("Files in the repository", listing),
      (type !== "plan" || findings.length > 0) && section("Plan", describePlan(brief)),
      rendered("Planned files as they are now", files),
      rendered(type === "score" ? "Change to review" : "Change written so far", diff),
      rejected &&
        section("Your last reply, which was rejected and discarded", codeBlock(show(rejected, EARLIER_REPLY_LENGTH))),
      section(
        type === "plan" ? "Requests to rule on" : "Findings to address",
        ...findings
          .slice(0, MAX_FINDINGS)
          .map(({ rule, path, message, evidence }) =>
            paragraphs(
              `- ${rule}${path && !message.includes(path) ? ` (${path})` : ""}: ${message}`,
              evidence && codeBlock(show(evidence, LOG_LENGTH)),
            ),
          ),
        findings.length > MAX_FINDINGS && `[${findings.length - MAX_FINDINGS} more left out]`,
      ),
    );
    const messages: Message[] = [
      { role: "system", content: instructionsFor(type) },
      { role: "user", content: maskSecrets(request) },
    ];
    if (!correction) return messages;
    return [
      ...messages,
      { role: "assistant", content: show(correction.reply, EARLIER_REPLY_LENGTH).trim() || "[empty]" },
      { role: "user", content: `${correction.message} Reply again, with one JSON object and nothing else.` },
    ];
  };
}

const describeFence = ({ fence: { allow, protect, unprotect } }: Brief) =>
  paragraphs(
    allow && `Only these may change: ${allow.join(", ")}`,
    protect?.length ? `These may not change: ${protect.join(", ")}` : null,
    unprotect?.length ? `These are usually protected, but may change here: ${unprotect.join(", ")}` : null,
  );

function describeTests({ testCommand, baseline }: Brief): string {
  if (testCommand === null) return "There is no test command, so nothing will be tested.";
  const state = baseline?.passed ? "It passed before any change." : "It failed before any change, with this output:";
  return `The test command is \`${testCommand}\`. ${state}`;
}

function describePlan({ plan }: Brief): string {
  const list = (entries: readonly PlanEntry[]) =>
    entries
      .map(({ path, action, lockfileOf }) => `- ${path} (${lockfileOf ? `lockfile of ${lockfileOf}` : action})`)
      .join("\n");
  return paragraphs(
    plan.summary,
    `Paths:\n${list(plan.paths) || "none"}`,
    plan.docs.length > 0 && `Docs:\n${list(plan.docs)}`,
  );
}
