import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

// Long lists, a page at a time.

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
