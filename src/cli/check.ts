import { loadConfig } from "../runtime/settings/config.ts";
import { type CheckedStep, type CheckResult, checkWorkflow } from "../runtime/workflows/check.ts";
import { oneLine } from "../text/display.ts";
import { counted } from "../text/figures.ts";
import { findRepository } from "../workspace/git/repository.ts";
import { readConfigs, readProjectFile } from "../workspace/project.ts";
import { castingOf } from "./casting.ts";
import type { Terminal } from "./terminal.ts";

const BOXES = { pending: "[ ]", done: "[x]", blocked: "[!]", skipped: "[-]" };
const MAX_NAME_COLUMN = 40;

/** It needs no repository, but takes the presets of the one that it is in. */
export async function check(terminal: Terminal, reference: string, flags: { agent?: string[] }): Promise<void> {
  const root = await findRepository(".").then(
    (found) => found.root,
    () => process.cwd(),
  );
  const config = await loadConfig(readConfigs(root), {});
  const shelf = {
    root,
    readFile: (path: string) => readProjectFile(root, path),
    presets: Object.keys(config.agents ?? {}),
  };
  const checked = await checkWorkflow(reference, castingOf(flags), config, shelf);
  terminal.result(checked, () => viewCheck(checked));
}

function viewStep({ name, state, kind, agent, resolved, gates, worstCaseCalls }: CheckedStep, width: number): string {
  const vacancy =
    agent === null ? (resolved.length > 1 ? "one that is not defined" : "no agent yet") : `${agent} (not defined)`;
  const details = [
    resolved.map((found) => found ?? vacancy).join(" + ") || kind,
    gates.length > 0 && `gate ${gates.join(", ")}`,
    worstCaseCalls !== 0 &&
      (worstCaseCalls === null ? "any number of calls" : `up to ${counted(worstCaseCalls, "call")}`),
  ];
  return `  ${BOXES[state]} ${oneLine(name).padEnd(width)}  ${oneLine(details.filter(Boolean).join(", "))}`;
}

function viewCheck({ name, steps, isOpen, worstCaseCalls, warnings }: CheckResult): string {
  const width = steps.reduce((widest, step) => Math.max(widest, Math.min(step.name.length, MAX_NAME_COLUMN)), 0);
  const bound =
    worstCaseCalls === null
      ? "Only a run can tell how many model calls it makes."
      : `At worst, these make ${counted(worstCaseCalls, "model call")}.`;
  return [
    `${oneLine(name)}: ${counted(steps.length, "step")}`,
    ...steps.map((step) => viewStep(step, width)),
    "",
    `${bound}${isOpen ? " It may add steps as it runs." : ""}`,
    ...warnings.map((warning) => `! ${oneLine(warning)}`),
  ].join("\n");
}
