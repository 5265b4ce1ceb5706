import { useEffect } from "preact/hooks";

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
