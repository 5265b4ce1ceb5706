import type { RunResult } from "../runtime/record/result.ts";
import type { LiveRun } from "../runtime/record/stored.ts";

/** The arguments of a command, and what it is for. */
export type Suggestion = readonly [args: string, purpose: string];

const CAN_BUILD: readonly unknown[] = ["smart-implement", "consensus-implement"];

/** Each command has a line of its own, with its purpose as a shell comment, so that the whole line can be pasted. */
export function viewNext(suggestions: readonly (Suggestion | false)[], columns: number): string {
  const offered = suggestions.filter((suggestion) => suggestion !== false);
  const width = Math.max(...offered.map(([args]) => args.length));
  const lines = offered.map(([args, purpose]) => `  planbound ${args.padEnd(width)}  # ${purpose}`);
  const fits = lines.every((line) => line.length <= columns);
  return ["Next:", ...(fits ? lines : offered.map(([args]) => `  planbound ${args}`))].join("\n");
}

export function nextAfter(run: RunResult & Partial<LiveRun>): (Suggestion | false)[] {
  const { id, status, resumable, changed, waiting, artifacts, writtenTree, rehearsal } = run;
  const report: Suggestion = [`report ${id}`, "read the details"];
  const kept: Suggestion | false = Object.keys(artifacts).length > 1 && [`artifacts ${id}`, "list its artifacts"];
  if (status === "running" && !run.isOrphaned) {
    return [
      [`status ${id}`, "see how it stands"],
      !run.temporal && ["ui", "watch it in a browser"],
      [`cancel ${id}`, "stop it"],
    ];
  }
  if (status === "waiting") return [[`answer ${id}${waiting.length > 1 ? " STEP" : ""} yes`, "or no"], kept];
  if (resumable || status === "running") return [[`resume ${id}`, "continue, repeating no finished step"], report];
  if (rehearsal) return [["doctor", "see which real agents are here"], report];
  if (changed.length > 0) return [[`diff ${id}`, "read the change"], [`apply ${id}`, "take it"], kept];
  if (status === "succeeded" && CAN_BUILD.includes(run.workflow)) {
    const input = JSON.stringify({ continuation_id: id, auto_implement: true });
    return [report, [`run --workflow ${run.workflow} --input '${input}'`, "build that plan"]];
  }
  return [report, !!writtenTree && status !== "succeeded" && [`diff ${id}`, "read its last approved batch"], kept];
}
