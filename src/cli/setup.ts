import { redact, separateCredentials } from "../process/credentials.ts";
import { type Check, diagnose } from "../runtime/diagnosis.ts";
import { oneLine } from "../text/display.ts";
import { findRepository } from "../workspace/git/repository.ts";
import { viewNext } from "./next.ts";
import { EXIT, type Terminal } from "./terminal.ts";

const MARK = { ok: "✓", warning: "!", failed: "✗" } as const;

const isReady = (checks: readonly Check[]) => checks.every(({ status }) => status !== "failed");

/** Its output gets pasted into bug reports, and a command may hold a credential. */
async function examine(): Promise<Check[]> {
  const { conceal } = separateCredentials(process.env);
  return (await diagnose(".", process.env)).map((check) => ({ ...check, message: redact(check.message, conceal) }));
}

function viewChecks(checks: readonly Check[], columns: number): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.map(({ name, status, message }) =>
    status === "ok"
      ? `${MARK.ok} ${oneLine(name).padEnd(width)}  ${oneLine(message)}`
      : `${MARK[status]} ${oneLine(name)}\n${message.replace(/^/gm, "    ")}`,
  );
  const agent = checks.some(({ name }) => name === "agent") ? " --agent NAME" : "";
  const next = isReady(checks)
    ? ([`run "Your task"${agent}`, "your files change only on apply"] as const)
    : (["doctor", "check again, once that is mended"] as const);
  return [...lines, "", viewNext([next], columns)].join("\n");
}

export async function doctor(terminal: Terminal): Promise<void> {
  const checks = await examine();
  terminal.result({ ready: isReady(checks), checks }, () => viewChecks(checks, terminal.columns));
  if (!isReady(checks)) process.exitCode = EXIT.unsuccessful;
}

export async function init(terminal: Terminal, { agent }: { readonly agent?: string }): Promise<void> {
  const { root } = await findRepository(".");
  const written = await (await import("../runtime/init.ts")).initialise(root, process.env, agent);
  const checks = await examine();
  const kept = written.length === 1 ? " Your configuration is kept as it is." : " Commit them for your team.";
  terminal.result(
    { written, ready: isReady(checks), checks },
    () => `Wrote ${written.join(" and ")}.${kept}\n\n${viewChecks(checks, terminal.columns)}`,
  );
}
