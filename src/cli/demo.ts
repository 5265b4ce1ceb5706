import { cpSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { shippedFile } from "../installation.ts";
import { memoryJournal } from "../journal/memory.ts";
import { renderReport } from "../runtime/report/markdown.ts";
import { runWorkflow } from "../runtime/run.ts";
import { Git } from "../workspace/git/git.ts";
import { gitWorkspace } from "../workspace/git/workspace.ts";
import { viewNext } from "./next.ts";
import { runInTerminal } from "./progress.ts";
import type { Terminal } from "./terminal.ts";
import { exitCodeOf } from "./views.ts";

const TASK = "Give up after three attempts, and throw the last error";

const fixture = (path: string) => fileURLToPath(shippedFile(`fixtures/${path}`));

/** A real run, with real git and real tests, in a folder that is removed afterwards. Only the replies are scripted. */
export async function demo(terminal: Terminal): Promise<void> {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "planbound-demo-"));
  const project = join(scratch.path, "sample");
  cpSync(fixture("sample"), project, { recursive: true });
  await new Git(project).bytes(["init", "-q"]);

  terminal.progress(`No model was called: the replies are scripted, and all else is real.\nTask: ${TASK}\n`);
  const journal = memoryJournal();
  const run = await runInTerminal(terminal, (more) =>
    runWorkflow({
      task: TASK,
      script: fixture("scripts/demo.yaml"),
      workspace: gitWorkspace(project, { cacheDir: join(scratch.path, "cache") }),
      journal,
      ...more,
    }),
  );
  // A terminal cannot fold the logs away.
  const report = (await renderReport(journal, run)).replace(/^<details>.*?^<\/details>\n\n/gms, "");
  const next = viewNext([["init", "set it up in a repository of your own"]], terminal.columns);
  terminal.document(run, `\n${report}\n${next}\n`);
  process.exitCode = exitCodeOf(run);
}
