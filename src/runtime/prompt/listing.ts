import { foldersAbove, nameOf } from "../../review/paths.ts";
import { counted } from "../../text/figures.ts";
import { codeBlock, paragraphs } from "../../text/markdown.ts";

const MAX_LISTED = 400;
const MAX_FOLDERS = 40;

const wordsIn = (text: string) =>
  new Set(
    (text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\d+|\p{Lo}+/gu) ?? []).map((word) =>
      // Enough of a stem that "retries" finds "retry".
      word.toLowerCase().replace(/(?<=...)(?:ies|ing|e[sd]|[sey])$/, ""),
    ),
  );

/** The paths that have most to do with some text: those that it names, then those that share its rarer words. */
function rank(paths: readonly string[], about: string): string[] {
  const wanted = wordsIn(about);
  const named = new Set(about.match(/[\p{L}\d_.@[\]/-]*[\p{L}\d]/gu));
  const matchesIn = new Map<string, string[]>();
  const matching = (name: string) =>
    matchesIn.getOrInsertComputed(name, () => [...wordsIn(name)].filter((word) => wanted.has(word)));
  const found = paths.map((path) => ({ path, parts: path.split("/").map(matching) }));
  const frequency = new Map<string, number>();
  for (const { parts } of found) for (const word of parts.flat()) frequency.set(word, (frequency.get(word) ?? 0) + 1);
  const weigh = (words: readonly string[]) =>
    words.reduce((sum, word) => sum + Math.log(1 + paths.length / (frequency.get(word) as number)), 0);

  return found
    .map(({ path, parts }) => {
      const mention = named.has(path) ? 1000 : named.has(nameOf(path)) ? 10 : 0;
      // A word counts twice in the file's own name. Among equals, the file nearer the root wins.
      return { path, score: mention + weigh(parts.flat()) + weigh(parts.at(-1) ?? []) - parts.length / 10 };
    })
    .sort((a, b) => b.score - a.score)
    .map(({ path }) => path);
}

/** A bounded list of the files beneath a folder, most relevant to `about` where not all fit, and where the others are. */
export function renderListing(paths: readonly string[], about: string, folder = ""): string {
  if (paths.length <= MAX_LISTED) return codeBlock(paths.toSorted().join("\n"));
  const ranked = rank(paths, about);
  const depth = folder.split("/").length;
  const hidden = new Map<string, number>();
  for (const path of ranked.slice(MAX_LISTED)) {
    const above = foldersAbove(path).reverse();
    const holder = `${above[depth + 1] ?? above.at(-1)}/`.replace(/^\/$/, "./");
    hidden.set(holder, (hidden.get(holder) ?? 0) + 1);
  }
  const largest = [...hidden].sort(([, a], [, b]) => b - a).slice(0, MAX_FOLDERS);
  const others = hidden.size > MAX_FOLDERS ? `, and ${counted(hidden.size - MAX_FOLDERS, "smaller folder")}` : "";
  return paragraphs(
    codeBlock(ranked.slice(0, MAX_LISTED).sort().join("\n")),
    `These are the ${MAX_LISTED} of ${paths.length} files whose names best fit the task. The others were left out, and ` +
      `are in: ${largest.map(([holder, count]) => `${holder} (${count})`).join(", ")}${others}.`,
  );
}
