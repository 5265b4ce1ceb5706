import { readFileSync } from "node:fs";
import { shippedFile } from "../../installation.ts";
import type { Question } from "../../stages/types/index.ts";

const PAGE = {
  plan: "planner",
  code: "coder",
  score: "senior-reviewer",
  document: "documenter",
  work: "agent",
  answer: "llm",
  analyse: "advisers",
  brainstorm: "advisers",
  vote: "advisers",
  decide: "advisers",
  design: "advisers",
} as const;

/** How an agent gets at the files. */
export interface Access {
  readonly hasCheckout: boolean;
  readonly mayEdit: boolean;
}

/** The subheadings of a prompt, each with the agents that are sent what stands under it. */
const AUDIENCES: Readonly<Record<string, (access: Access, type: Question["type"]) => boolean>> = {
  "For an agent that replies with its changes": ({ mayEdit }) => !mayEdit,
  "For an agent that edits files": ({ mayEdit }) => mayEdit,
  "For an agent without a checkout": ({ hasCheckout }) => !hasCheckout,
  "For an agent that only reads its checkout": ({ hasCheckout, mayEdit }) => hasCheckout && !mayEdit,
  "For the analyst": (_, type) => type === "analyse",
  "For the brainstormer": (_, type) => type === "brainstorm",
  "For a member of the consensus": (_, type) => type === "vote",
  "For the decider": (_, type) => type === "decide",
  "For the architect": (_, type) => type === "design",
  "For an adviser that may ask for files": ({ hasCheckout }, type) =>
    !hasCheckout && type !== "vote" && type !== "decide",
};

const pages = new Map<string, string>();

/** What follows the "Prompt" heading on a role's page, without the parts that are meant for other agents. */
export function instructionsFor(type: Question["type"], access: Access): string {
  const page = pages.getOrInsertComputed(type, () => readFileSync(shippedFile(`phases/${PAGE[type]}.md`), "utf8"));
  const [common = "", ...parts] = (page.split(/^## Prompt$/m)[1] as string).split(/^### (.*)$/m);
  const meant = parts.filter((_, index) => index % 2 === 1 && AUDIENCES[parts[index - 1] as string]?.(access, type));
  return [common, ...meant].map((part) => part.trim()).join("\n\n");
}
