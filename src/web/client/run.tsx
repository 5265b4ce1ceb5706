import { formatCost, formatDuration } from "../../text/figures.ts";
import type { RunDetail } from "../detail.ts";
import { Actions, Questions } from "./actions.tsx";
import { useApi } from "./api.ts";
import { Batches } from "./batches.tsx";
import { Calls } from "./calls.tsx";
import { Charts } from "./charts.tsx";
import { Journal } from "./journal.tsx";
import { useKeys, walkList } from "./keys.ts";
import { Overview } from "./overview.tsx";
import { localTime, Status, type TabProps, Text, useTitle, When } from "./parts.tsx";
import { Change } from "./patches.tsx";

const POLL_MS = 500;

const TABS = [
  { path: "overview", label: "Overview", View: Overview },
  { path: "batches", label: "Plan and batch", View: Batches },
  { path: "change", label: "Change", View: Change },
  { path: "calls", label: "Prompts", View: Calls },
  { path: "charts", label: "Rubric and cost", View: Charts },
  { path: "journal", label: "Journal", View: Journal },
] as const;

function Facts({ run }: { readonly run: RunDetail }) {
  const facts = {
    Run: <code>{run.id}</code>,
    "Fork of": run.forkedFrom && <a href={`#/${run.forkedFrom}`}>{run.forkedFrom}</a>,
    Workflow: run.workflow,
    Started: localTime(run.startedAtMs),
    Took: run.endedAtMs && formatDuration(run.endedAtMs - run.startedAtMs),
    Tests: run.endedAtMs && run.testing.outcome,
    Cost: formatCost(run.costUsd),
    "To take it": run.changed.length > 0 && <code>planbound apply {run.id}</code>,
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function RunPage({ id, tab, item }: { id: string; tab: string | undefined; item: TabProps["item"] }) {
  const loaded = useApi<RunDetail>(`runs/${id}`, POLL_MS);
  const { View, path: chosen } = TABS.find(({ path }) => path === tab) ?? TABS[0];
  useTitle(loaded.data?.title ?? id);
  useKeys((key) => {
    const numbered = TABS[Number(key) - 1];
    if (numbered) location.hash = `#/${id}/${numbered.path}`;
    if (key === "Escape") location.hash = "#/";
    return !!numbered || walkList(key);
  });

  return (
    <When loaded={loaded}>
      {(run) => (
        <>
          <div class="heading">
            <Status {...run} />
            <h1>{run.title}</h1>
            <Actions run={run} />
          </div>
          {run.notice && <p class="problem">{run.notice}</p>}
          {run.result && <p class="result">{run.result}</p>}
          {run.task.trim() !== run.title && (
            <details>
              <summary>The whole task</summary>
              <Text>{run.task}</Text>
            </details>
          )}
          <Facts run={run} />
          <Questions run={run} />
          <nav class="tabs" aria-label="Views">
            {TABS.map(({ path, label }, index) => (
              <a
                key={path}
                href={`#/${id}/${path}`}
                aria-current={path === chosen}
                aria-keyshortcuts={String(index + 1)}
              >
                <kbd aria-hidden>{index + 1}</kbd> {label}
              </a>
            ))}
          </nav>
          <View run={run} item={item} />
        </>
      )}
    </When>
  );
}
