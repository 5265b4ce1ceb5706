import { judge, put } from "../../support/runs.ts";

/** Each finding up to its advice, as in "a.js loses 1 of its tests". None means that the batch was delivered. */
export function problemsOf({ findings, files }) {
  if (findings.length === 0 && !files) return ["nothing was delivered"];
  return findings.map(({ rule, message }) => `${rule}: ${message.split(". ")[0]}`);
}

/** The problems with replacing one file's text. A null `before` adds the file. */
export const problemsWith = async (path, before, after, options = {}) =>
  problemsOf(
    await judge({ files: before === null ? {} : { [path]: before }, changes: [put(path, after)], ...options }),
  );

export const lines = (...texts) => `${texts.join("\n")}\n`;

/** The paths that are said to change how tests are run, when these files get these texts. Null deletes a file. */
export async function runChangersAmong(files, texts, options = {}) {
  const entries = Object.entries(texts);
  const verdict = await judge({
    files,
    changes: entries.map(([path, text]) => (text === null ? { path, delete: true } : put(path, text))),
    paths: entries.map(([path, text]) => ({ path, action: text === null ? "delete" : "edit" })),
    ...options,
  });
  return problemsOf(verdict).map((problem) => problem.replace(/^unplanned-action: (.*) changes how the tests.*/, "$1"));
}
