import type { Finding } from "../../kernel/types.ts";
import type { Message } from "../../models/types.ts";
import { redact } from "../../process/credentials.ts";
import { CUT_OFF } from "../../review/replies.ts";
import type { Declared } from "../../review/scope.ts";
import type { Assignment, Brief, FollowUp, Question } from "../../stages/types/index.ts";
import { abridge, codeBlock, paragraphs, section } from "../../text/markdown.ts";
import type { Host } from "../host/types.ts";
import { describeAssignment, describeQuestion, describeStance } from "./assignment.ts";
import { type Access, instructionsFor } from "./instructions.ts";
import { loadMaterial, type Material } from "./material.ts";

const MAX_FINDINGS = 200;
const RESTATED_LENGTH = 500;

const CLOSING = {
  plan: "Now plan this task:",
  code: "Now change the code for this task:",
  score: "Now score the change against this task:",
  document: "Now update the docs for this task:",
  work: "Now carry out this step:",
  analyse: "Now review the code for this task:",
  brainstorm: "Now propose approaches to this task:",
  vote: "Now vote on the approaches to this task:",
  decide: "Now choose the approach to this task:",
  design: "Now plan the work for this task:",
} as const;

export interface Prompt {
  messages(): Message[];
  /** What to say to an agent that remembers the step's earlier calls. */
  continuation(): string;
}

/** Loads what a question's prompt shows. The rendering, with its diffs and its search for secrets, is left for later. */
export async function preparePrompt(
  question: Question,
  access: Access,
  { objects, conceal }: Pick<Host, "objects" | "conceal">,
): Promise<Prompt> {
  const { type, followUps } = question;
  const material = await loadMaterial(question, access, objects);
  const safe = (text: string) => redact(text, conceal);
  const situation = () => safe(describeSituation(question, access, material));
  const answerTo = (followUp: FollowUp, index: number) =>
    safe(
      "paths" in followUp
        ? paragraphs(material.readings[index]?.(), "Now reply with your answer.")
        : `${followUp.message} ${askAgain(question, access)}`,
    );

  return {
    messages: () => [
      { role: "system", content: safe(paragraphs(instructionsFor(type, access), describeSetting(question, material))) },
      { role: "user", content: situation() },
      ...followUps.flatMap((followUp, index): Message[] => [
        { role: "assistant", content: recall(followUp, material) },
        { role: "user", content: answerTo(followUp, index) },
      ]),
    ],
    continuation() {
      const last = followUps.at(-1);
      return last ? answerTo(last, followUps.length - 1) : situation();
    },
  };
}

/** The same for every call of a step, so it goes first, where a provider can cache it. */
function describeSetting(
  { type, brief }: Question,
  { guidance, context, contextFiles, background, redBaseline }: Material,
): string {
  if (type === "answer") return paragraphs(section("Task", brief.task));
  return paragraphs(
    section("The repository's own guidance", guidance?.()),
    section("Task", brief.task),
    section("What the workflow says to every step", context),
    section("Earlier runs that this one follows, oldest first", background && codeBlock(background)),
    section("Files that the user points to, as they were at the start", contextFiles?.()),
    section("Limits set by the user", describeFence(brief)),
    section("Tests", describeTests(brief), redBaseline && codeBlock(redBaseline)),
  );
}

function describeSituation({ type, brief }: Question, access: Access, material: Material): string {
  const { findings, rejected, task, assignment } = brief;
  const { mayEdit } = access;
  const toAddress = section(
    type === "plan" ? "Requests to rule on" : "Findings to address",
    describeFindings(findings, material),
  );
  if (type === "answer") return paragraphs(describeQuestion(assignment as Assignment), toAddress);
  const isForStep = assignment?.instruction && (type === "work" || task === "" || assignment.isErrand);
  return paragraphs(
    section("Files in the repository", material.listing?.()),
    (type !== "plan" || findings.length > 0) && section("Plan", describePlan(type, brief)),
    section("Planned files as they are now", material.plannedFiles?.()),
    section(type === "score" ? "Change to review" : "Change written so far", material.diff?.()),
    // An agent's account of its edits would tell it nothing.
    !mayEdit &&
      rejected &&
      section("Your last reply, which was rejected and discarded", codeBlock(material.reply(rejected))),
    assignment && describeAssignment(assignment, access, material),
    section("Your stance", brief.position && describeStance(brief.position)),
    toAddress,
    mayEdit && section("Your checkout", describeCheckout(brief)),
    access.hasCheckout && type === "score" && section("Your checkout", describeReviewed(brief)),
    // Small models act on what they read last.
    `${CLOSING[type]} ${abridge(isForStep ? assignment.instruction : task, RESTATED_LENGTH)}`,
  );
}

/** A model that is shown its own runaway reply writes it out again. */
function recall(followUp: FollowUp, { reply }: Material): string {
  if ("message" in followUp && followUp.message === CUT_OFF) return "[cut off]";
  return reply(followUp.reply).trim() || "[empty]";
}

function askAgain({ type, brief }: Question, { mayEdit }: Access): string {
  if (mayEdit) return `${describeCheckout(brief)} Try again.`;
  return type === "answer" ? "Answer again." : "Reply again, with one JSON object and nothing else.";
}

function describeFindings(findings: readonly Finding[], { log }: Material): string {
  const described = findings.slice(0, MAX_FINDINGS).map(({ rule, path, message, evidence }) => {
    const where = path && !message.includes(path) ? ` (${path})` : "";
    return paragraphs(`- ${rule}${where}: ${message}`, evidence && codeBlock(log(evidence)));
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

const describeReviewed = ({ isWritten }: Brief) =>
  `It holds the repository ${isWritten ? "with the change" : "without the batch"} under review.`;

const describeFence = ({ fence: { allow, protect, unprotect } }: Brief) =>
  paragraphs(
    allow && `Only these may change: ${allow.join(", ")}`,
    protect?.length ? `These may not change: ${protect.join(", ")}` : null,
    unprotect?.length ? `These are usually protected, but may change here: ${unprotect.join(", ")}` : null,
  );

function describeTests({ commands: { test: testCommand }, baseline }: Brief): string | null {
  if (testCommand === null) return "There is no test command, so nothing will be tested.";
  // A workflow that writes nothing runs no tests.
  if (baseline === null) return null;
  const state = baseline.passed ? "It passed before any change." : "It failed before any change, with this output:";
  return `The test command is \`${testCommand}\`. ${state}`;
}

function describePlan(type: Question["type"], { plan, isWritten }: Brief): string | null {
  // An adviser, or a review of work that is already written, may come before any plan.
  if (
    plan === null ||
    (plan.paths.length === 0 && (isWritten || !["code", "score", "document", "work"].includes(type)))
  )
    return null;
  const describe = ({ path, action, lockfileOf, isGlob }: Declared) =>
    `- ${isGlob ? "any that match " : ""}${path} (${lockfileOf ? `lockfile of ${lockfileOf}` : action})`;
  const list = (entries: readonly Declared[]) => entries.map(describe).join("\n");
  return paragraphs(
    plan.summary,
    `Paths:\n${list(plan.paths) || "none"}`,
    plan.docs.length > 0 && `Docs:\n${list(plan.docs)}`,
  );
}
