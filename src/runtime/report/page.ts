import { readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";
import { shippedFile } from "../../installation.ts";
import type { Journal } from "../../journal/types.ts";
import { maskSecrets } from "../../review/source/secrets.ts";
import { plain } from "../../text/display.ts";
import { counted } from "../../text/figures.ts";
import { concealerAt } from "../host/secrecy.ts";
import { Archive } from "../record/archive.ts";
import { titleOf } from "../record/outcomes.ts";
import type { Patch } from "../record/patches.ts";
import type { RunResult } from "../record/result.ts";
import { Trace } from "../record/trace.ts";
import { renderReport } from "./markdown.ts";

const MAX_FILES = 500;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
/** The only markup that a report holds of its own. */
const FOLD = /^(?:<details><summary>[\w ]+<\/summary>|<\/details>)\n?$/;

const markdown = new MarkdownIt({ html: true }).disable(["html_inline", "image", "link", "autolink"]);
const asHtml = (text: string) => markdown.utils.escapeHtml(plain(text));
markdown.renderer.rules.html_block = (tokens, index) => {
  const html = tokens[index]?.content as string;
  return FOLD.test(html) ? html : asHtml(html);
};

function renderPatch({ path, how, hunks, note }: Patch): string {
  const rows = hunks.map((lines) =>
    lines
      .map(({ kind, old, now, text }) => `<tr class="${kind}"><td>${old ?? ""}<td>${now ?? ""}<td>${asHtml(text)}`)
      .join("\n"),
  );
  return `<details class="patch" open><summary><code>${asHtml(path)}</code> <span class="muted">${asHtml(how)}</span></summary>
<table>${rows.map((hunk) => `<tbody>${hunk}</tbody>`).join("\n")}</table>${note === null ? "" : `<p class="muted">${asHtml(note)}</p>`}</details>`;
}

/** The report and the diff as one page, which has no script and loads nothing. */
export async function renderPage(journal: Journal, root: string, run: RunResult): Promise<string> {
  const trace = new Trace(await journal.read(run.id));
  const change = trace.state.work.written?.change;
  const archive = new Archive(trace, { journal, root }, await concealerAt(root));
  const { patches, total } = change ? await archive.patches(change, 0, MAX_FILES) : { patches: [], total: 0 };
  const heading = run.status === "succeeded" ? "The change" : "The last approved batch, which is not delivered";
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${asHtml(titleOf(maskSecrets(run.task)))}</title>
<style>${readFileSync(shippedFile("dist/viewer/base.css"), "utf8")}</style>
<main class="report">
${markdown.render(await renderReport(journal, run, trace))}
${total > 0 ? `<h2>${heading}</h2>` : ""}
${patches.map(renderPatch).join("\n")}
${total > MAX_FILES ? `<p>And ${counted(total - MAX_FILES, "more file")}.</p>` : ""}
</main>
</html>
`;
}
