import { SOLID } from "../../review/rubric.ts";
import { formatCost, formatCount } from "../../text/figures.ts";
import type { RunDetail } from "../detail.ts";
import { usePage } from "./paging.tsx";
import { nameOf, type TabProps } from "./parts.tsx";

const POINTS = [1, 2, 3];

const Score = ({ score }: { readonly score: number }) => (
  <span class={`score ${score >= SOLID ? "done" : "failed"}`} role="img" aria-label={`${score} of 3`}>
    {POINTS.map((point) => (
      <i key={point} class={point <= score ? "filled" : ""} />
    ))}
    {score}
  </span>
);

function Rubric({ run, id, reviews }: { readonly run: RunDetail } & RunDetail["reviews"][number]) {
  const columns = reviews.flatMap(({ scores, verdict, members = [] }, index) => [
    ...members.map(({ member, scores }) => ({ heading: member, note: `in review ${index + 1}`, scores })),
    { heading: `Review ${index + 1}`, note: verdict, scores },
  ]);
  return (
    <>
      <h2>
        Rubric{" "}
        <span class="muted">
          {id}. Approval needs {SOLID} of 3 on each.
        </span>
      </h2>
      <table class="chart">
        <thead>
          <tr>
            <th>Criterion</th>
            {columns.map(({ heading, note }) => (
              <th key={heading + note}>
                {heading} <span class="muted">{note}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {run.criteria.map(({ key, label }) => (
            <tr key={key}>
              <td>{label}</td>
              {columns.map(({ heading, note, scores }) => (
                <td key={heading + note}>
                  <Score score={scores[key]} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {reviews.at(-1)?.remarks.map(({ path, message }) => (
        <p key={`${path} ${message}`} class="finding remark">
          {path && <code>{path}</code>} {message}
        </p>
      ))}
    </>
  );
}

function Costs({ run }: { readonly run: RunDetail }) {
  const paid = run.attempts.filter(({ agent }) => agent !== null);
  const { page, pager } = usePage(paid, 100);
  const most = (key: "tokens" | "costUsd") => paid.reduce((top, attempt) => Math.max(top, attempt[key] ?? 0), 0) || 1;
  const [mostTokens, mostCost] = [most("tokens"), most("costUsd")];
  const bar = (kind: string, part: number, whole: number) => (
    <i class={kind} style={{ width: `${(100 * part) / whole}%` }} />
  );
  return (
    <>
      <h2>
        Cost <span class="muted">{formatCost(run.costUsd)} in all</span>
      </h2>
      <table class="chart costs">
        <thead>
          <tr>
            <th>Step</th>
            <th>Agent</th>
            <th colSpan={2}>Cost</th>
            <th colSpan={2}>
              Tokens{" "}
              <span class="legend muted">
                <i class="cached" /> cached <i class="input" /> input <i class="output" /> output
              </span>
            </th>
          </tr>
        </thead>
        <tbody>
          {page.map(([attempt, index]) => (
            <tr key={index}>
              <td>{nameOf(attempt)}</td>
              <td class="muted">{attempt.agent}</td>
              <td class="figure">{attempt.isReused ? "reused" : formatCost(attempt.costUsd)}</td>
              <td class="bars">{bar("input", attempt.costUsd ?? 0, mostCost)}</td>
              <td class="figure">{formatCount(attempt.tokens)}</td>
              <td class="bars">
                {bar("cached", attempt.cachedTokens, mostTokens)}
                {bar("input", attempt.inputTokens - attempt.cachedTokens, mostTokens)}
                {bar("output", attempt.outputTokens, mostTokens)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {pager}
    </>
  );
}

export const Charts = ({ run }: TabProps) => (
  <>
    {run.reviews.length === 0 && <p class="empty">No model has scored a change.</p>}
    {run.reviews.map((review) => (
      <Rubric key={review.id} run={run} {...review} />
    ))}
    <Costs run={run} />
  </>
);
