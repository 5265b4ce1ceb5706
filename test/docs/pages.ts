import fs from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/cli.ts";

export const read = (page) => fs.readFileSync(join(ROOT, page), "utf8");

export const pagesIn = (folder) =>
  fs
    .readdirSync(join(ROOT, folder), { recursive: true })
    .flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : []));

export const MANUAL = ["README.md", ...pagesIn("docs")];

/** Each block of code in the manual, by a name such as "gate sh 2": its page, its language, and its place among those. */
export const SAMPLES = Object.fromEntries(
  MANUAL.flatMap((page) => {
    const counts = {};
    return Array.from(read(page).matchAll(/^```(\w+)\n(.*?)^```/gms), ([, language, code]) => {
      counts[language] = (counts[language] ?? 0) + 1;
      return [`${page.replace(/^docs\/|\.md$/g, "")} ${language} ${counts[language]}`, code];
    });
  }),
);
