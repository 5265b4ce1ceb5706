import type { Batch } from "../api.ts";
import { useApi } from "./api.ts";
import { Split } from "./paging.tsx";
import { Findings, nameOf, type TabProps, When } from "./parts.tsx";
import { Patches } from "./patches.tsx";

const Cell = ({ path, note }: { readonly path: string; readonly note: string }) => (
  <>
    <code>{path}</code> <span class="muted">{note}</span>
  </>
);

function Pairings({ path }: { readonly path: string }) {
  return (
    <When loaded={useApi<Batch>(path)}>
      {({ shown, more }) => (
        <table class="pairings">
          <thead>
            <tr>
              <th>Plan</th>
              <th>Batch</th>
              <th>Rules</th>
            </tr>
          </thead>
          <tbody>
            {shown.map(({ path, planned, touched, isEarlier, rule }) => (
              <tr key={path} class={rule ? "broken" : ""}>
                <td>{planned ? <Cell path={path} note={planned} /> : <b>not planned</b>}</td>
                <td>
                  {touched ? (
                    <Cell path={path} note={isEarlier ? `${touched} earlier` : touched} />
                  ) : (
                    <span class="muted">untouched</span>
                  )}
                </td>
                <td>{rule ? <b>✗ {rule}</b> : touched && <span class="done mark">✓</span>}</td>
              </tr>
            ))}
          </tbody>
          {more > 0 && <caption>And {more} more.</caption>}
        </table>
      )}
    </When>
  );
}

export function Batches({ run, item }: TabProps) {
  const batches = run.attempts.flatMap((attempt, index) => (attempt.batch ? { attempt, index } : []));
  const chosen = batches.find(({ index }) => index === item) ?? batches[0];
  if (!chosen) return <p class="empty">No batch has come before the rules.</p>;
  const choices = batches.map(({ attempt, index }, place) => ({
    href: `#/${run.id}/batches/${index}`,
    title: `Batch ${place + 1}`,
    note: `${nameOf(attempt)}: ${attempt.batch === "rejected" ? "broke the rules" : attempt.summary}`,
    tone: attempt.batch === "rejected" ? "failed" : attempt.outcome,
  }));
  return (
    <Split label="Batches" choices={choices} chosen={batches.indexOf(chosen)}>
      <div key={`${chosen.index} ${chosen.attempt.outcome}`}>
        <Pairings path={`runs/${run.id}/batches/${chosen.index}`} />
        <Findings run={run} attempt={chosen.attempt} />
        <h2>The whole change with this batch</h2>
        <Patches path={`runs/${run.id}/changes/${chosen.index}`} />
      </div>
    </Split>
  );
}
