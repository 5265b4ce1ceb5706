#!/usr/bin/env node
// Stands in for every agent that the manual's samples name.
import fs from "node:fs";
import { CRITERIA } from "../../dist/review/rubric.js";

const FILE = "src/retry.js";

const REPLIES = {
  planner: { summary: "Limit the attempts", paths: [FILE] },
  review: { summary: "It never gives up.", concerns: [], scores: Object.fromEntries(CRITERIA.map((key) => [key, 3])) },
  brainstorm: { approaches: ["Count", "Time", "Ask"].map((name) => ({ name, description: name })) },
  consensus: { reasoning: "It is the simplest.", approach: 1, confidence: 8 },
  decide: { rationale: "It is the simplest.", approach: 1 },
  implement: { approach: 1, rationale: "It is the simplest.", summary: "Count", steps: ["Count"], files: [FILE] },
  llm: { risk: "low" },
  audit: { verdict: "approved" },
};

fs.readFileSync(0);
const parts = process.env.PLANBOUND_STEP.replace("senior-reviewer", "review").split("/");
if (parts.includes("coder") || parts.includes("Implement")) fs.appendFileSync(FILE, "export const LIMIT = 3;\n");
console.log(JSON.stringify(parts.map((part) => REPLIES[part] ?? REPLIES[part.toLowerCase()]).find(Boolean) ?? "Done."));
