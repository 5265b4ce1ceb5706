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

// biome-ignore lint/a11y/noNoninteractiveTabindex: it must be possible to scroll it by keyboard
export const Text = ({ children }: { readonly children: ComponentChildren }) => <pre tabIndex={0}>{children}</pre>;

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

export const useTitle = (title: string) =>
  useEffect(() => {
    document.title = `${title} · Planbound`;
  }, [title]);
