import type { Remark } from "../../review/panel.ts";
import { CRITERIA, type Criterion, type Scores } from "../../review/rubric.ts";
import type { Review } from "../../stages/types/index.ts";
import { markdownCode as code, markdownText as text } from "../../text/display.ts";
import { list, paragraphs, section, table } from "../../text/markdown.ts";
import { outputOf, type RunResult, type StepRecord } from "../record/result.ts";

const AXES = { Delivery: CRITERIA.slice(0, 3), Engineering: CRITERIA.slice(3) };

/** The review that a model scored in this attempt, if one did. */
export function reviewIn(step: Readonly<StepRecord>): Review | null {
  const output = outputOf(step, "senior-reviewer") ?? outputOf(step, "reviewer");
  return typeof output === "object" && output?.scores ? output : null;
}

/** Oldest first, by the step that asked for them. */
export function reviewsOf({ steps }: Pick<RunResult, "steps">): Map<string, Review[]> {
  const reviews = new Map<string, Review[]>();
  for (const step of steps) {
    const review = reviewIn(step);
    if (review) reviews.getOrInsert(step.id, []).push(review);
  }
  return reviews;
}

/** A review's remarks under Delivery, Engineering, and Other for those that name no criterion. */
export function remarksByAxis({ remarks }: Review): Record<string, Remark[]> {
  const under = (criteria: readonly (Criterion | undefined)[]) =>
    remarks.filter(({ criterion }) => criteria.includes(criterion));
  return { Delivery: under(AXES.Delivery), Engineering: under(AXES.Engineering), Other: under([undefined]) };
}

export const describeFinders = ({ foundBy }: Remark) => (foundBy ? ` (found by ${foundBy.join(", ")})` : "");

const describeRemark = (remark: Remark) =>
  `${remark.path === null ? "" : `${code(remark.path)}: `}${text(remark.message + describeFinders(remark))}`;

export const inWords = (criterion: string) => criterion.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

/** One column for each review, and before the last one a column for each member of its panel. */
function columnsOf(reviews: readonly Review[]): (readonly [heading: string, scores: Scores])[] {
  return reviews.flatMap(({ scores, members }, index) => {
    const heading = reviews.length > 1 ? `Review ${index + 1}` : members ? "Lowest" : "Score";
    const shown = index === reviews.length - 1 ? (members ?? []) : [];
    return [...shown.map((opinion) => [text(opinion.member), opinion.scores] as const), [heading, scores] as const];
  });
}

export function reviewSections(run: RunResult): (string | false)[] {
  const all = reviewsOf(run);
  return Array.from(all, ([id, reviews]) => {
    const columns = columnsOf(reviews);
    const parts = Object.entries(remarksByAxis(reviews.at(-1) as Review)).map(([axis, remarks]) => {
      const criteria = AXES[axis as keyof typeof AXES] ?? [];
      const rows = criteria.map((name) => [inWords(name), ...columns.map(([, scores]) => `${scores[name]} of 3`)]);
      const body = paragraphs(
        table(["Criterion", ...columns.map(([heading]) => heading)], rows),
        list(remarks.map(describeRemark)),
      );
      return body && paragraphs(`### ${axis}`, body);
    });
    const verdicts = `Verdict: ${reviews.map(({ verdict }) => verdict).join(", then ")}.`;
    return section(all.size > 1 ? `Review: ${text(id)}` : "Review", verdicts, ...parts);
  });
}
