import { useEffect, useState } from "preact/hooks";
import { formatDuration } from "../../text/figures.ts";
import type { Moment } from "../detail.ts";
import { useApi } from "./api.ts";
import { StepGraph } from "./graph.tsx";
import { highlightLines } from "./highlight.tsx";
import { type TabProps, Text, When } from "./parts.tsx";

const MAX_LINES = 3000;

function Json({ title, value }: { readonly title: string; readonly value: unknown }) {
  const lines = JSON.stringify(value, null, 2).split("\n");
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <Text>
        {highlightLines(lines.slice(0, MAX_LINES), "json").map((line) => [line, "\n"])}
        {lines.length > MAX_LINES && `… and ${lines.length - MAX_LINES} more lines`}
      </Text>
    </section>
  );
}

const describe = ({ event }: Moment) =>
  event.type === "result-arrived" ? `${event.result.type}, for ${event.key}` : event.type;

export function Journal({ run, item }: TabProps) {
  const last = run.length - 1;
  /** Until it is moved, it follows the run. */
  const [moved, move] = useState(item);
  useEffect(() => move(item), [item]);
  const position = Math.min(moved ?? last, last);
  const loaded = useApi<Moment>(`runs/${run.id}/entries/${position}`);
  const button = (label: string, to: number) => (
    <button type="button" disabled={to < 0 || to > last} onClick={() => move(to)}>
      {label}
    </button>
  );
  return (
    <>
      <div class="slider">
        {button("Back", position - 1)}
        <input
          type="range"
          aria-label="Entry of the journal"
          min={0}
          max={last}
          value={position}
          onInput={(event) => move(event.currentTarget.valueAsNumber)}
        />
        {button("Forward", position + 1)}
      </div>
      <When loaded={loaded}>
        {(moment) => (
          <>
            <p role="status">
              <b>
                Entry {moment.position + 1} of {run.length}
              </b>
              : {describe(moment)}{" "}
              <span class="muted">
                after {formatDuration(Math.max(0, moment.event.atMs - run.startedAtMs))}. Status: {moment.state.status}
              </span>
            </p>
            <StepGraph run={run} position={moment.position} />
            <div class="columns">
              <Json title="Event" value={moment.event} />
              <Json title="Decisions" value={moment.decisions} />
              <Json title="State" value={moment.state} />
            </div>
          </>
        )}
      </When>
    </>
  );
}
