import { useRef, useState } from "preact/hooks";
import type { ListedRun } from "../api.ts";
import { useApi } from "./api.ts";
import { useKeys, walkList } from "./keys.ts";
import { Pager } from "./paging.tsx";
import { localTime, Status, useTitle, When } from "./parts.tsx";

const PAGE = 50;
const POLL_MS = 2000;
const STATUSES = [
  "running",
  "waiting",
  "succeeded",
  "rejected",
  "failed",
  "declined",
  "canceled",
] satisfies ListedRun["status"][];

/** It outlives the list, so that coming back from a run finds the list as it was left. */
let remembered = { search: "", status: "", offset: 0 };

export function RunList() {
  const [filter, setFilter] = useState(remembered);
  remembered = filter;
  const { search, status, offset } = filter;
  const query = new URLSearchParams({ search, status, offset: String(offset), limit: String(PAGE) });
  const loaded = useApi<ListedRun[]>(`runs?${query}`, POLL_MS);
  const field = useRef<HTMLInputElement>(null);
  useTitle("Runs");
  useKeys((key) => {
    if (key === "/") field.current?.focus();
    return key === "/" || walkList(key);
  });

  return (
    <>
      <div class="heading">
        <h1>Runs</h1>
        <input
          ref={field}
          type="search"
          aria-label="Search by task or id"
          placeholder="Search by task or id  ( / )"
          value={search}
          onInput={(event) => setFilter({ status, search: event.currentTarget.value, offset: 0 })}
        />
        <select
          aria-label="Status"
          value={status}
          onChange={(event) => setFilter({ search, status: event.currentTarget.value, offset: 0 })}
        >
          <option value="">any status</option>
          {STATUSES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <When loaded={loaded}>
        {(runs) => (
          <div class="card runs">
            {runs.map((run) => (
              <a key={run.id} class="item" href={`#/${run.id}`}>
                <span>
                  <Status {...run} />
                </span>
                <span class="title">{run.title}</span>
                <code class="muted">{run.id}</code>
                <span class="muted">{localTime(run.startedAtMs)}</span>
              </a>
            ))}
            {runs.length === 0 && (
              <p class="empty">
                {search || status ? "No run matches." : 'There are no runs yet. Start one with "planbound run".'}
              </p>
            )}
          </div>
        )}
      </When>
      <Pager
        offset={offset}
        size={PAGE}
        total={loaded.total ?? 0}
        onTurn={(to) => setFilter({ ...filter, offset: to })}
      />
    </>
  );
}
