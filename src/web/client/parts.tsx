import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ListedRun } from "../api.ts";
import type { RunDetail } from "../detail.ts";
import { type Loaded, useApi } from "./api.ts";

// The small pieces that several views share.

export type Attempt = RunDetail["attempts"][number];

export interface TabProps {
  readonly run: RunDetail;
  /** The place of the chosen one among the things that the tab lists. */
  readonly item: number | undefined;
}

export const nameOf = ({ id, number }: Attempt) => (number > 1 ? `${id} (${number})` : id);

export const localTime = (ms: number) => new Date(ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Colour is never the only sign of an outcome. */
export const MARKS = { done: "✓", back: "✗", failed: "✗", abandoned: "–", running: "▶", waiting: "?", pending: "·" };

export function Status({ status, isOrphaned }: Pick<ListedRun, "status" | "isOrphaned">) {
  return <span class={`pill ${isOrphaned ? "failed" : status}`}>{isOrphaned ? "killed" : status}</span>;
}

export function Problem({ error }: { readonly error: string | null | undefined }) {
  return error ? (
    <p class="problem" role="alert">
      {error}
    </p>
  ) : null;
}

export function When<Data>({
  loaded,
  children,
}: {
  loaded: Loaded<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  return (
    <>
      <Problem error={loaded.error} />
      {loaded.data === undefined ? !loaded.error && <p class="muted">Loading…</p> : children(loaded.data)}
    </>
  );
}

/** It can take the focus, so that it can be scrolled by keyboard. */
// biome-ignore lint/a11y/noNoninteractiveTabindex: see above
export const Text = ({ children }: { readonly children: string }) => <pre tabIndex={0}>{children}</pre>;

function StoredText({ path }: { readonly path: string }) {
  return <When loaded={useApi<{ text: string }>(path)}>{({ text }) => <Text>{text || "It is empty."}</Text>}</When>;
}

/** A log or an artifact, which is loaded when it is opened. */
export function Folded({ run, id, caption }: { run: RunDetail; id: string; caption: ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{caption}</summary>
      {isOpen && <StoredText path={`runs/${run.id}/texts/${id}`} />}
    </details>
  );
}

export function Findings({ run, attempt }: { run: RunDetail; attempt: Attempt }) {
  return attempt.findings.map(({ rule, message, evidence }) => (
    <div class="finding" key={rule + message}>
      <code>{rule}</code> {message}
      {evidence && <Folded run={run} id={evidence} caption="Output" />}
    </div>
  ));
}

export function Pager(props: { offset: number; size: number; total: number; onTurn: (offset: number) => void }) {
  const { offset, size, total, onTurn } = props;
  if (total <= size && offset === 0) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <button type="button" disabled={offset === 0} onClick={() => onTurn(Math.max(0, offset - size))}>
        Previous
      </button>
      <span class="muted">
        {offset + 1} to {Math.min(offset + size, total)} of {total}
      </span>
      <button type="button" disabled={offset + size >= total} onClick={() => onTurn(offset + size)}>
        Next
      </button>
    </nav>
  );
}

/** A page of a long list, with each item's place in the whole. Until it is turned, it is the one that holds `start`. */
export function usePage<Item>(items: readonly Item[], size: number, start = 0) {
  const [turned, turn] = useState<number>();
  const offset = turned ?? Math.max(0, start - (start % size));
  return {
    page: items.slice(offset, offset + size).map((item, index) => [item, offset + index] as const),
    pager: <Pager offset={offset} size={size} total={items.length} onTurn={turn} />,
  };
}

export const useTitle = (title: string) =>
  useEffect(() => {
    document.title = `${title} · Planbound`;
  }, [title]);

/** Handles the keys that are pressed anywhere but in a field. */
export function useKeys(onKey: (key: string) => boolean): void {
  useEffect(() => {
    function listener(event: KeyboardEvent): void {
      const isTyping = (event.target as Element).matches("input:not([type=range]), textarea, select");
      if (!isTyping && !event.ctrlKey && !event.metaKey && !event.altKey && onKey(event.key)) event.preventDefault();
    }
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

/** Moves the focus through the page's list with j and k. */
export function walkList(key: string): boolean {
  const links = [...document.querySelectorAll<HTMLElement>("a.item")];
  const step = { j: 1, k: -1 }[key];
  if (step) links[Math.max(0, links.indexOf(document.activeElement as HTMLElement) + step)]?.focus();
  return step !== undefined;
}

/** A list to choose from, beside what is chosen. */
export function Split(props: {
  readonly label: string;
  readonly choices: readonly {
    readonly href: string;
    readonly title: string;
    readonly note: string;
    readonly tone: string;
  }[];
  readonly chosen: number;
  readonly children: ComponentChildren;
}) {
  const { page, pager } = usePage(props.choices, 100, props.chosen);
  return (
    <div class="split">
      <nav aria-label={props.label}>
        {page.map(([{ href, title, note, tone }, index]) => (
          <a key={href} class={`item ${tone}`} href={href} aria-current={index === props.chosen}>
            <b>{title}</b>
            <span class="muted">{note}</span>
          </a>
        ))}
        {pager}
      </nav>
      <section>{props.children}</section>
    </div>
  );
}
