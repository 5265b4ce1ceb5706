import { writeFileSync } from "node:fs";
import { badPath, Refusal } from "../refusal.ts";
import { renderReport } from "../runtime/report/markdown.ts";
import type { Terminal } from "./terminal.ts";
import { atRun, type VenueFlags } from "./venue.ts";

export const report = (terminal: Terminal, reference: string, flags: VenueFlags & { readonly html?: string | true }) =>
  atRun(reference, flags, async ({ journal, root, run }) => {
    const [{ id }, file] = [run, flags.html];
    if (file === undefined) {
      const markdown = await renderReport(journal, run);
      return terminal.document({ id, report: markdown }, markdown);
    }
    // A slip such as "--html README.md" would otherwise cost the user a file.
    if (file !== true && !/\.html?$/i.test(file))
      throw new Refusal(`Give --html a name that ends in .html, not "${file}".`);
    const html = await (await import("../runtime/report/page.ts")).renderPage(journal, root, run);
    if (file === true && !process.stdout.isTTY) return terminal.document({ id, html }, html);

    const path = file === true ? `planbound-${id}.html` : file;
    try {
      writeFileSync(path, html);
    } catch (error) {
      throw badPath("write", path, error);
    }
    terminal.result({ id, file: path }, () => `Wrote ${path}`);
  });
