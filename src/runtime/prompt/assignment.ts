import type { Advice, Stance } from "../../review/advice.ts";
import type { Assignment } from "../../stages/types/index.ts";
import { codeBlock, paragraphs, section } from "../../text/markdown.ts";
import type { Access } from "./instructions.ts";
import type { Material } from "./material.ts";

// What a workflow asks of one step.

const ABOUT_THE_PLAN =
  'plan.md there lists the steps of this workflow, each under a line "### [ ] Step: NAME", and is read again after ' +
  "your step. Your box is ticked for you. Change later steps only if your step says so, and keep any other plan in " +
  'another file. If you cannot go on without a person, set your own box to "[!]" and say why.';

const json = (value: unknown) => codeBlock(JSON.stringify(value), "json");

const withInput = ({ instruction, input = null }: Assignment) =>
  paragraphs(instruction, input !== null && `input:\n${JSON.stringify(input)}`);

/** All that a step without files is sent. */
export const describeQuestion = (assignment: Assignment) =>
  paragraphs(
    withInput(assignment),
    assignment.schema && `Reply with JSON that fits this schema, and nothing else:\n${json(assignment.schema)}`,
  );

const STANCES = {
  for: "For. Look for the approach with the most to gain, and make the best honest case for it.",
  against: "Against. Look for how each approach could fail, what it would cost, and whether less would do.",
  neutral: "Neutral. Weigh the gains against the risks as the evidence has them, favouring none.",
};

export const describeStance = ({ stance, prompt }: Stance) => prompt ?? STANCES[stance];

const describeAdvice = ({ analysis, approaches, consensus, decision, design }: Advice) => [
  section("Review of the code", analysis && json(analysis)),
  section("Approaches", approaches && json(approaches.map((approach, index) => ({ number: index + 1, ...approach })))),
  section("The panel's votes", consensus && json(consensus)),
  section("Decision", decision && json(decision)),
  section("Implementation plan", design && json(design)),
];

export function describeAssignment(assignment: Assignment, { mayEdit, hasCheckout }: Access, material: Material) {
  const { folder, handovers, schema, cwd, access, isErrand } = assignment;
  const form = mayEdit ? "End your reply with a code block of JSON" : 'Give your answer under "output", as JSON';
  return paragraphs(
    section(
      "What earlier steps said",
      ...handovers.map(({ step, text }) => `${step}:\n${codeBlock(material.reply(text))}`),
    ),
    ...describeAdvice(assignment.advice ?? {}),
    section(
      "Artifacts",
      (access === "write" || material.artifacts() !== "") &&
        folder !== undefined &&
        `Files in ${folder}/ pass between steps. They need no plan, and are no part of the change that is delivered.`,
      access === "write" && folder !== undefined && ABOUT_THE_PLAN,
      material.artifacts(),
    ),
    section(
      isErrand ? "The step to plan" : "Your step",
      withInput(assignment),
      isErrand && "Plan only the files that this step must change. Other steps are planned apart.",
      cwd !== undefined &&
        `It works in the folder ${cwd}/${hasCheckout ? ", as you do" : ""}. Paths in your reply still start at the repository's root.`,
      access === "read" && "This step may only read. Change nothing.",
      schema && `${form} that fits this schema:\n${json(schema)}`,
    ),
  );
}
