import { formatCost, formatCount } from "../../text/figures.ts";
import type { Exchange } from "../api.ts";
import { useApi } from "./api.ts";
import { Split } from "./paging.tsx";
import { type Attempt, Problem, type TabProps, Text, When } from "./parts.tsx";

function Call({ path }: { readonly path: string }) {
  return (
    <When loaded={useApi<Exchange>(path)}>
      {({ messages, problem, isContinuation, reply, error }) => (
        <>
          <h2>Reply</h2>
          <Problem error={error} />
          {reply === null ? !error && <p class="muted">The call has not come back.</p> : <Text>{reply}</Text>}
          {(messages || problem) && <h2>Prompt</h2>}
          <Problem error={problem} />
          {messages && (
            <p class="muted">
              Rendered again from the run's record, in this version's wording.
              {isContinuation && " An agent that still had its conversation was sent only the last message."}
            </p>
          )}
          {messages?.map(({ role, content }, index) => (
            <details key={index} open>
              <summary>
                {role} <span class="muted">{formatCount(content.length)} characters</span>
              </summary>
              <Text>{content}</Text>
            </details>
          ))}
        </>
      )}
    </When>
  );
}

export function Calls({ run, item = 0 }: TabProps) {
  const chosen = run.calls[item];
  if (!chosen) return <p class="empty">No model has been called.</p>;
  const choices = run.calls.map(({ attempt, number, usage, result }, index) => ({
    href: `#/${run.id}/calls/${index}`,
    title: `${(run.attempts[attempt] as Attempt).id}, call ${number}`,
    note: usage
      ? `${usage.agent}, ${formatCount(usage.inputTokens + usage.outputTokens)} tokens, ${formatCost(usage.costUsd)}`
      : "no reply",
    tone: result === null ? "running" : result === "errored" || result === "unusable" ? "failed" : "done",
  }));
  return (
    <Split label="Model calls" choices={choices} chosen={item}>
      <Call
        key={`${chosen.key} ${chosen.result}`}
        path={`runs/${run.id}/calls?key=${encodeURIComponent(chosen.key)}`}
      />
    </Split>
  );
}
