import { stripVTControlCharacters } from "node:util";
import type { Finding } from "../../kernel/types.ts";
import type { Message } from "../../models/types.ts";
import type { PlanEntry } from "../../review/plan.ts";
import { CUT_OFF } from "../../review/replies.ts";
import { maskSecrets } from "../../review/source/secrets.ts";
import type { Brief, FollowUp, Question } from "../../stages/types.ts";
import { abridge, codeBlock, paragraphs, section } from "../markdown.ts";
import type { Host } from "../types.ts";
import { loadDiff } from "./diff.ts";
import { loadFiles, loadGuidance, type Rendering } from "./files.ts";
import { type Access, instructionsFor } from "./instructions.ts";

const LOG_LENGTH = 8000;
const EARLIER_REPLY_LENGTH = 24_000;
const MAX_FINDINGS = 200;
const RESTATED_LENGTH = 500;

const CLOSING = {
  plan: "Now plan this task:",
  code: "Now change the code for this task:",
  score: "Now score the change against this task:",
  document: "Now update the docs for this task:",
} as const;

export interface Prompt {
  messages(): Message[];
  /** What to say to an agent that remembers the step's earlier calls. */
  continuation(): string;
}

/** Loads what a question's prompt shows. The rendering, with its diffs and its search for secrets, is left for later. */
export async function preparePrompt(
  { type, brief, followUps }: Question,
  access: Access,
  { objects, conceal }: Pick<Host, "objects" | "conceal">,
): Promise<Prompt> {
  const { findings, baseline, change, plan, tree, task } = brief;
  // An agent's account of its edits would tell it nothing.
  const rejected = access.mayEdit ? null : brief.rejected;
  const texts = [
    baseline?.log,
    rejected,
    ...findings.map(({ evidence }) => evidence),
    ...followUps.map(({ reply }) => reply),
  ];
  await objects.load(texts.filter((id) => typeof id === "string"));
  const show = (id: string, length: number) =>
    abridge(stripVTControlCharacters(Buffer.from(objects.get(id)).toString()), length);
  const redBaseline = baseline && !baseline.passed ? show(baseline.log, LOG_LENGTH) : "";

  const load = (paths: readonly string[]) => loadFiles(objects, tree, paths, `${task}\n${redBaseline}`);
  const planned = (type === "document" ? plan.docs : plan.paths).filter(({ lockfileOf }) => !lockfileOf);
  const [guidance, listing, files, diff, ...readings] = await Promise.all([
    loadGuidance(objects, brief),
    !access.hasCheckout && (type === "plan" || type === "code") ? load(["./"]) : null,
    !access.hasCheckout && (type === "code" || type === "document") ? load(planned.map(({ path }) => path)) : null,
    change === null ? null : loadDiff(objects, change),
    ...followUps.map((followUp) => ("paths" in followUp ? load(followUp.paths) : null)),
  ]);
  const rendered = (title: string, rendering: Rendering | null) => rendering && section(title, rendering());
  const safe = (text: string) => maskSecrets(conceal(text));

  /** The same for every call of a step, so it goes first, where a provider can cache it. */
  const setting = () =>
    paragraphs(
      rendered("The repository's own guidance", guidance),
      section("Task", task),
      section("Limits set by the user", describeFence(brief)),
      section("Tests", describeTests(brief), redBaseline && codeBlock(redBaseline)),
    );
  const situation = () =>
    paragraphs(
      rendered("Files in the repository", listing),
      (type !== "plan" || findings.length > 0) && section("Plan", describePlan(brief)),
      rendered("Planned files as they are now", files),
      rendered(type === "score" ? "Change to review" : "Change written so far", diff),
      rejected &&
        section("Your last reply, which was rejected and discarded", codeBlock(show(rejected, EARLIER_REPLY_LENGTH))),
      section(type === "plan" ? "Requests to rule on" : "Findings to address", describeFindings(findings, show)),
      access.mayEdit && section("Your checkout", describeCheckout(brief)),
      // Small models act on what they read last.
      `${CLOSING[type]} ${abridge(task, RESTATED_LENGTH)}`,
    );
  // A model that is shown its own runaway reply writes it out again.
  const recall = (followUp: FollowUp) =>
    "message" in followUp && followUp.message === CUT_OFF
      ? "[cut off]"
      : show(followUp.reply, EARLIER_REPLY_LENGTH).trim() || "[empty]";
  const answerTo = (followUp: FollowUp, index: number) =>
    "paths" in followUp
      ? paragraphs(readings[index]?.(), "Now reply with your answer.")
      : `${followUp.message} ${access.mayEdit ? `${describeCheckout(brief)} Try again.` : "Reply again, with one JSON object and nothing else."}`;

  return {
    messages: () => [
      { role: "system", content: safe(paragraphs(instructionsFor(type, access), setting())) },
      { role: "user", content: safe(situation()) },
      ...followUps.flatMap((followUp, index): Message[] => [
        { role: "assistant", content: recall(followUp) },
        { role: "user", content: safe(answerTo(followUp, index)) },
      ]),
    ],
    continuation() {
      const last = followUps.at(-1);
      return safe(last ? answerTo(last, followUps.length - 1) : situation());
    },
  };
}

function describeFindings(findings: readonly Finding[], show: (id: string, length: number) => string): string {
  const described = findings.slice(0, MAX_FINDINGS).map(({ rule, path, message, evidence }) => {
    const where = path && !message.includes(path) ? ` (${path})` : "";
    return paragraphs(`- ${rule}${where}: ${message}`, evidence && codeBlock(show(evidence, LOG_LENGTH)));
  });
  return paragraphs(
    ...described,
    findings.length > MAX_FINDINGS && `[${findings.length - MAX_FINDINGS} more left out]`,
  );
}

const describeCheckout = ({ change }: Brief) =>
  change === null
    ? "Your checkout holds the original files. Any edits that you made earlier were discarded."
    : "Your checkout holds the change written so far. Any other edits that you made earlier were discarded.";

const describeFence = ({ fence: { allow, protect, unprotect } }: Brief) =>
  paragraphs(
    allow && `Only these may change: ${allow.join(", ")}`,
    protect?.length ? `These may not change: ${protect.join(", ")}` : null,
    unprotect?.length ? `These are usually protected, but may change here: ${unprotect.join(", ")}` : null,
  );

function describeTests({ commands: { test: testCommand }, baseline }: Brief): string {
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
