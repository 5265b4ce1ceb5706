import { Refusal } from "../refusal.ts";
import { foldersAbove } from "../review/paths.ts";
import { CRITERIA, SOLID } from "../review/rubric.ts";
import { type ModelAdapter, SCRIPTED } from "./types.ts";

/** Each step's replies, in order. A string is the model's raw text, and anything else is sent as its JSON. */
export type Script = Readonly<Record<string, readonly unknown[]>>;

const FREE = { inputTokens: 0, outputTokens: 0, costUsd: 0 };

/** What a step that the script leaves out says, however often it is asked. */
const STAND_INS = new Map<string, unknown>([
  ["senior-reviewer", { scores: Object.fromEntries(CRITERIA.map((criterion) => [criterion, SOLID])), findings: [] }],
  ["documenter", { summary: "Nothing to add", changes: [] }],
]);

const deaf = new WeakSet<ModelAdapter["complete"]>();

/** A script answers the same whatever it is asked, so nothing need be loaded for its prompt. One that is wrapped may not. */
export const ignoresPrompts = ({ complete }: ModelAdapter) => deaf.has(complete);

/** A model that reads its replies from a script. It keeps no state, so one adapter can serve any number of runs. */
export function scripted(script: Script): ModelAdapter {
  if (typeof script !== "object" || script === null || Array.isArray(script)) {
    throw new Refusal('A script maps step ids to lists of replies. Start it with "planner:" and "coder:".');
  }
  const replies = new Map(Object.entries(script));
  for (const [step, list] of replies) {
    if (!Array.isArray(list))
      throw new Refusal(`The script's "${step}" must be a list of replies. Start each with "- ".`);
  }
  const adapter: ModelAdapter = {
    name: SCRIPTED,
    steps: [...replies.keys()],
    async complete({ step, call }) {
      // A panel's members share the replies of their step, unless they have their own.
      const list = [step, ...foldersAbove(step)].map((id) => replies.get(id)).find(Boolean);
      const reply = list
        ? list[call - 1]
        : step
            .split("/")
            .map((part) => STAND_INS.get(part))
            .find(Boolean);
      if (reply === undefined) {
        return { text: `The script has no reply number ${call} for "${step}". Add one.`, finish: "error", usage: FREE };
      }
      return { text: typeof reply === "string" ? reply : JSON.stringify(reply), finish: "stop", usage: FREE };
    },
  };
  deaf.add(adapter.complete);
  return adapter;
}

const NOTE = "planbound-rehearsal.md";

const addNote = {
  summary: "Add the rehearsal's note",
  changes: [
    { path: NOTE, content: "# Rehearsal\n\nPlanbound wrote this note without calling a model. Delete it freely.\n" },
  ],
};

const UNTHOUGHT = "No model was called: this is a rehearsal.";

/** Takes any repository through any built-in workflow, without a model and without doing the task. */
export const REHEARSAL: Script = {
  planner: [{ summary: "No model was called: this rehearsal only adds a note.", paths: [NOTE] }],
  // If the note is turned down, repeating it ends the run with that cause rather than with a spent script.
  coder: [addNote, addNote],
  review: [{ summary: UNTHOUGHT, concerns: [] }],
  brainstorm: [
    { approaches: ["Add a note", "Add two notes", "Do nothing"].map((name) => ({ name, description: UNTHOUGHT })) },
  ],
  consensus: [{ reasoning: UNTHOUGHT, approach: 1, confidence: 1 }],
  decide: [{ rationale: UNTHOUGHT, approach: 1 }],
  implement: [{ approach: 1, rationale: UNTHOUGHT, summary: UNTHOUGHT, steps: [`Add ${NOTE}.`], files: [NOTE] }],
};
