import type { Entry } from "../journal/types.ts";
import type { Budget, Usage } from "../kernel/budget.ts";
import type { Result, Roles } from "../stages/types.ts";
import type { StepRecord, Summary } from "./summary.ts";

export type Progress =
  /** The run, or its resumption, is in the journal. */
  | { readonly type: "started"; readonly id: string }
  | { readonly type: "notice"; readonly message: string }
  | { readonly type: "step-ended"; readonly step: Readonly<StepRecord> };

/** Returns a function that adds each new entry to the summary, and tells the user what is worth telling. */
export function narrate(summary: Summary, budget: Budget, tell: (progress: Progress) => void) {
  const told = new Set<string>();
  return (entry: Entry<Roles>): void => {
    const { event } = entry;
    const usage = event.type === "result-arrived" && event.result.type !== "errored" && event.usage;
    const changes = event.type === "result-arrived" ? describeUnrun(event.result) : [];
    for (const message of [usage && describeUncounted(usage, budget), ...changes]) {
      if (!message || told.has(message)) continue;
      told.add(message);
      tell({ type: "notice", message });
    }
    for (const step of summary.add(entry)) tell({ type: "step-ended", step });
  };
}

/** Says if a call escaped a limit that the user set. */
function describeUncounted({ agent, inputTokens, outputTokens, costUsd }: Usage, budget: Budget): string | null {
  const escapesDollars = budget.dollars !== undefined && costUsd === null;
  if (inputTokens + outputTokens === 0 && (budget.tokens !== undefined || escapesDollars)) {
    return `${agent} reports no usage, so only a budget in time can limit it.`;
  }
  if (!escapesDollars) return null;
  return `The price of ${agent} is unknown, so the dollar budget does not count it. Set its "prices".`;
}

function describeUnrun(result: Result): string[] {
  if (!("skipped" in result)) return [];
  return [
    ...result.skipped.map((name) => `The step "${name}" is marked [-], so it is passed over.`),
    ...result.dropped.map((name) => `The plan was rewritten, and the step "${name}" will not run.`),
  ];
}
