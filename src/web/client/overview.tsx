import { useEffect, useState } from "preact/hooks";
import { formatCost, formatCount, formatDuration } from "../../text/figures.ts";
import type { RunDetail } from "../detail.ts";
import { StepGraph } from "./graph.tsx";
import { usePage } from "./paging.tsx";
import { type Attempt, Findings, Folded, MARKS, nameOf, type TabProps, Text } from "./parts.tsx";

const TICK_MS = 250;
const PAGE = 100;

/** The time up to which the run is drawn. It moves only while the run does. */
function useNow({ status, isOrphaned, latestAtMs }: RunDetail): number {
  const isMoving = status === "running" && !isOrphaned;
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isMoving ? setInterval(() => tick(Date.now()), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isMoving]);
  return isMoving ? Date.now() : latestAtMs;
}

function Details({ run, attempt, index }: { run: RunDetail; attempt: Attempt; index: number }) {
  const call = run.calls.findIndex((made) => made.attempt === index);
  return (
    <div class="details">
      <p>{attempt.summary}</p>
      <Findings run={run} attempt={attempt} />
      <p class="links">
        {attempt.agent && (
          <span class="muted">
            {attempt.agent}, {formatCount(attempt.tokens)} tokens, {formatCost(attempt.costUsd)}
            {attempt.isReused && ", reused"}
          </span>
        )}
        {call >= 0 && <a href={`#/${run.id}/calls/${call}`}>Prompt and reply</a>}
        {attempt.batch && <a href={`#/${run.id}/batches/${index}`}>Plan and batch</a>}
        <a href={`#/${run.id}/journal/${attempt.last ?? attempt.first}`}>In the journal</a>
      </p>
    </div>
  );
}

function Timeline({ run, item }: TabProps) {
  const nowMs = useNow(run);
  const share = (ms: number) => `${(100 * ms) / Math.max(1, nowMs - run.startedAtMs)}%`;
  const { page, pager } = usePage(run.attempts, PAGE, item ?? (run.endedAtMs === null ? run.attempts.length - 1 : 0));
  return (
    <>
      <div class="card timeline">
        {page.map(([attempt, index]) => {
          const { outcome, startedAtMs, summary, findings } = attempt;
          const ms = outcome === "running" ? Math.max(0, nowMs - startedAtMs) : attempt.durationMs;
          const isOpen = index === item;
          return (
            <div key={index} class={outcome}>
              <a class="item" href={`#/${run.id}/overview${isOpen ? "" : `/${index}`}`} aria-expanded={isOpen}>
                <span class="mark" role="img" aria-label={outcome}>
                  {MARKS[outcome]}
                </span>
                <b>{nameOf(attempt)}</b>
                <span>
                  {findings[0] && outcome !== "done" ? `${findings[0].rule}: ${findings[0].message}` : summary}
                </span>
                <span class="track">
                  <i style={{ left: share(startedAtMs - run.startedAtMs), width: share(ms) }} />
                </span>
                <span class="figure">{attempt.isReused ? "reused" : formatDuration(ms)}</span>
              </a>
              {isOpen && <Details run={run} attempt={attempt} index={index} />}
            </div>
          );
        })}
      </div>
      {pager}
    </>
  );
}

function Tests({ run }: { readonly run: RunDetail }) {
  const { page, pager } = usePage(run.testing.runs, PAGE);
  return (
    <>
      <h2>
        Tests <code class="muted">{run.testCommand}</code>
      </h2>
      {page.map(([{ subject, exitCode, tree, log }, index]) => {
        const caption = (
          <>
            {subject}: <b>{exitCode === 0 ? "passed" : exitCode === null ? "ran out of time" : "failed"}</b>{" "}
            <code class="muted">{tree.slice(0, 12)}</code>
          </>
        );
        return <Folded key={index} run={run} id={log} caption={caption} />;
      })}
      {pager}
      <p class="muted">{run.testing.verdicts.join(" ")}</p>
    </>
  );
}

export const Overview = ({ run, item }: TabProps) => (
  <>
    <StepGraph run={run} position={run.length - 1} />
    <Timeline run={run} item={item} />
    {run.conclusion && (
      <>
        <h2>Result</h2>
        <Text>{run.conclusion}</Text>
      </>
    )}
    {run.testing.runs.length > 0 && <Tests run={run} />}
    {run.artifacts.length > 0 && <h2>Artifacts</h2>}
    {run.artifacts.map(({ path, id }) => (
      <Folded key={path} run={run} id={id} caption={<code>{path}</code>} />
    ))}
  </>
);
