import type { StepSpec } from "../kernel/types.ts";
import type { GatedTerms } from "../stages/types/terms.ts";
import type { StepState, Workflow } from "./types.ts";

export const isToDo = ({ state }: { readonly state: StepState }) => state === "pending" || state === "blocked";

export const pendingIn = ({ outline }: Workflow): StepSpec[] => outline.filter(isToDo).map(({ step }) => step);

/** Whether steps that its outline does not show may be added as it runs. */
export function isOpen(workflow: Workflow): boolean {
  const has = (wanted: string) => pendingIn(workflow).some(({ stage }) => stage === wanted);
  if (workflow.format === "flow") return !workflow.isWhole || has("child");
  // Any step that can write an artifact can rewrite the plan.
  return workflow.format === "markdown" && (workflow.outline.length === 0 || has("agent") || has("coder"));
}

export const gatesOf = ({ terms }: StepSpec) => (terms as Partial<GatedTerms> | undefined)?.gates ?? [];
