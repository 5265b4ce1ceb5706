/** A code block that nothing inside it can close. */
export function codeBlock(text: string, language = ""): string {
  const longestRun = (text.match(/`{3,}/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return `${fence}${language}\n${text}${text.endsWith("\n") ? "" : "\n"}${fence}`;
}

/** A long text's start and end, saying how much is missing between them. Failures are told mostly at the end. */
export function abridge(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.floor(length / 4);
  return `${text.slice(0, head)}\n[${text.length - length} characters left out]\n${text.slice(head - length)}`.toWellFormed();
}

type Part = string | false | null | undefined;

/** Joins the parts that have something to say. */
export const paragraphs = (...parts: Part[]) => parts.filter(Boolean).join("\n\n");

export const section = (title: string, ...parts: Part[]) => parts.some(Boolean) && paragraphs(`## ${title}`, ...parts);

export const list = (items: readonly string[]) => items.map((item) => `- ${item}`).join("\n");

export const table = (header: readonly string[], rows: readonly (readonly (string | number)[])[]) =>
  rows.length > 0 && [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** Shown on a click. The caption is markup, so it must be our own words. */
export const folded = (caption: string, body: string) =>
  paragraphs(`<details><summary>${caption}</summary>`, body, "</details>");
