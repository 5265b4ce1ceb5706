import { match } from "ts-pattern";
import type { Ending, Finding } from "../kernel/types.ts";
import { mergeOpinions, type Opinion } from "../review/panel.ts";
import { gapsIn, SOLID, verdictOf } from "../review/rubric.ts";
import { delegate, done } from "./shared/outcomes.ts";
import { ask } from "./shared/questions.ts";
import { type Answer, defineRole, type Move } from "./shared/role.ts";
import type { Desk, Outputs, Review } from "./types/index.ts";
import type { PanelistTerms, ReviewTerms, Seat } from "./types/terms.ts";

// How a change is scored on the rubric: by a step's one agent, or by a panel whose members do not see one another.

export type ScoringAsks = "score" | "delegated";

export const seatOnPanel = (panelOf: string, agent: string): Seat => ({ agent, panelOf, role: "senior-reviewer" });

export function seekScores(desk: Desk<ReviewTerms>, subject: PanelistTerms["subject"]): Move<ScoringAsks> {
  const { panel, ...shared } = desk.terms;
  if (!panel) return ask("score", desk, subject);
  return delegate(
    panel.map((agent) => ({
      id: `${desk.id}/${agent}`,
      stage: "panelist",
      terms: { ...shared, subject, seat: seatOnPanel(desk.id, agent) } satisfies PanelistTerms,
    })),
  );
}

export const panelist = defineRole<"score", PanelistTerms>((event, desk) =>
  match(event)
    .with({ type: "started" }, () => ask("score", desk, desk.terms.subject))
    .with({ type: "scored" }, ({ scores, findings }) =>
      done({ member: desk.terms.seat?.agent as string, scores, findings } satisfies Outputs["panelist"]),
    )
    .exhaustive(),
);

export function reviewFrom(heard: Answer<ScoringAsks>): Review {
  if (heard.type === "scored")
    return { verdict: verdictOf(heard.scores), scores: heard.scores, remarks: heard.findings };
  const opinions = heard.outputs.map(({ output }) => output as Opinion);
  const { scores, remarks } = mergeOpinions(opinions);
  const members = opinions.map(({ member, scores }) => ({ member, scores }));
  return { verdict: verdictOf(scores), scores, remarks, members };
}

/** What a review that is not merge-ready sends back, and how the run ends if nothing can be. */
export function objectionsOf({ verdict, scores, remarks }: Review): { ending: Ending; findings: Finding[] } {
  const gaps = gapsIn(scores).map((criterion) => `${criterion} ${scores[criterion]}`);
  const reason = `The review calls for ${verdict === "rework" ? "rework" : "a small follow-up"}: ${gaps.join(", ")}.`;
  return {
    ending: { status: "rejected", reason },
    findings: [
      { rule: "rubric", path: null, message: `${reason} Every criterion needs ${SOLID} or more.` },
      ...remarks.map(({ path, message }) => ({ rule: "rubric", path, message })),
    ],
  };
}
