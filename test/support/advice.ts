import { plan, proposal, put, review } from "./runs.ts";

export const approaches = (...names) => ({
  approaches: names.map((name) => ({ name, description: `Use a ${name}`, pros: ["Small"], cons: [] })),
});
export const vote = (approach, reasoning = "It is sound") => ({ approach, confidence: 7, reasoning });

/** A reply for each step of any pipeline, with one member dissenting. */
export const ADVICE = {
  review: [{ summary: "It counts to one", concerns: ["Nothing tests it"] }],
  brainstorm: [approaches("flag", "table", "plugin")],
  consensus: [vote(2)],
  "consensus/against": [vote(1, "A table is too much")],
  decide: [{ approach: 2, rationale: "It grows best" }],
  implement: [
    {
      approach: 2,
      rationale: "Most back it",
      summary: "Add a table",
      steps: ["Raise a.js"],
      files: ["a.js"],
      tests: ["It is two"],
    },
  ],
  planner: [plan(["a.js"])],
  coder: [proposal(put("a.js", "2\n"))],
  "senior-reviewer": [review()],
};
