import { countOf } from "./text.ts";

export const toLf = (text: string) => text.replaceAll("\r\n", "\n");

/** The line ending that most lines have, or null for text without one. */
export function usualEnding(text: string): "\n" | "\r\n" | null {
  if (!text.includes("\r\n")) return text.includes("\n") ? "\n" : null;
  return countOf(text, "\r\n") * 2 >= countOf(text, "\n") ? "\r\n" : "\n";
}

/** New text in the line endings of the text that it replaces. `fallback` serves if that has no line ending. */
export function withEndingsOf(original: string, content: string, fallback: string | null = null): string {
  const usual = usualEnding(original) ?? fallback;
  if (!original.includes("\r\n")) return usual ? toLf(content).replaceAll("\n", usual) : content;
  // Endings may be mixed, so each line that survives keeps its own.
  const endings = new Map<string, string[]>();
  for (const line of original.split("\n").slice(0, -1).reverse()) {
    const [text, ending] = line.endsWith("\r") ? [line.slice(0, -1), "\r\n"] : [line, "\n"];
    const known = endings.get(text);
    if (known) known.push(ending);
    else endings.set(text, [ending]);
  }
  const lines = toLf(content).split("\n");
  const last = lines.pop();
  return lines.map((line) => line + (endings.get(line)?.pop() ?? usual)).join("") + last;
}
