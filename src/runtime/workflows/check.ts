import type { StepSpec } from "../../kernel/types.ts";
import { located, messageOf } from "../../refusal.ts";
import { warningsOf } from "../../workflows/lint.ts";
import { gatesOf, isOpen, isToDo } from "../../workflows/outline.ts";
import { findSelfReviews } from "../../workflows/reviews.ts";
import type { Outlined, StepState, Workflow } from "../../workflows/types.ts";
import { worstCaseCalls } from "../../workflows/worst-case.ts";
import { type Casting, choose, type Part, partsOf, seatPanel, withoutCount } from "../casting/choice.ts";
import { describeUnusedNames } from "../casting/names.ts";
import type { Config } from "../settings/config.ts";
import { describePreset, findPreset, modelOf } from "../settings/presets.ts";
import { loadChild, loadWorkflow, type Shelf, type WorkflowReference } from "./catalog.ts";
import { readSettings } from "./zenflow.ts";

export interface CheckedStep {
  readonly name: string;
  /** The agent that the file names for it. */
  readonly agent: string | null;
  readonly done: boolean;
  readonly state: StepState;
  readonly line: number;
  readonly kind: string;
  /** What would answer for it: nothing, one agent, or a panel's members. Null stands for one that is not defined. */
  readonly resolved: readonly (string | null)[];
  readonly gates: readonly string[];
  /** Null where a flow's loop or child decides. */
  readonly worstCaseCalls: number | null;
}

export interface CheckResult {
  readonly name: string;
  readonly format: Workflow["format"];
  readonly steps: readonly CheckedStep[];
  /** More steps may be added as it runs, by a plan that is rewritten or by a flow's code. */
  readonly isOpen: boolean;
  /** Of the steps that are listed. */
  readonly worstCaseCalls: number | null;
  readonly warnings: readonly string[];
}

/** Reads a workflow and says how it would run. It runs no step, and starts no agent. */
export async function checkWorkflow(
  reference: WorkflowReference,
  casting: Casting,
  config: Config,
  shelf: Shelf,
): Promise<CheckResult> {
  const workflow = await loadWorkflow(reference, shelf);
  const { name, format, source } = workflow;
  const outline = workflow.outline.map((item) => ({ ...item, step: seatPanel(item.step, "", casting, config) }));

  const unresolved: string[] = [];
  function resolve(part: Part, outlined: Outlined): string | null {
    const chosen = choose(part, casting, config);
    // A step that names nobody is complete as it stands, since any run can give it an agent.
    if (!chosen) return null;
    try {
      return describePreset(findPreset(chosen.choice as string, config.agents, chosen.model));
    } catch (error) {
      const warning = located(source, outlined.line, `The step "${outlined.name}" cannot run yet. ${messageOf(error)}`);
      if (isToDo(outlined)) unresolved.push(warning);
      return null;
    }
  }
  const agents = new Map(outline.map((item) => [item.step, partsOf(item.step).map((part) => resolve(part, item))]));
  const modelsOf = (step: StepSpec) => (agents.get(step) ?? []).flatMap((agent) => (agent ? modelOf(agent) : []));
  const lines = new Map(outline.map(({ step, line }) => [step.id, line]));
  const selfReviews = findSelfReviews([...agents.keys()], modelsOf).map(({ id, message }) =>
    located(source, lines.get(id) as number, message),
  );

  for (const { step, line } of outline) {
    // A name that the text does not spell out is left to the run.
    if (workflow.format !== "flow" || step.stage !== "child" || step.id.includes("…")) continue;
    const note = (error: unknown) => unresolved.push(located(source, line, messageOf(error)));
    await loadChild(withoutCount(step.id), workflow, shelf).catch(note);
  }

  const isVerified = !!(await readSettings(workflow, shelf)).verification_script;
  const calls = worstCaseCalls(outline, isVerified);
  const isCounted = outline.length > 0 && !calls.includes(null) && (workflow.format !== "flow" || workflow.isWhole);
  return {
    name,
    format,
    steps: outline.map(({ name, agent, state, line, step }, index) => ({
      name,
      agent,
      done: state === "done",
      state,
      line,
      kind: step.stage,
      resolved: agents.get(step) ?? [],
      gates: gatesOf(step).map(({ type }) => type),
      worstCaseCalls: calls[index] ?? null,
    })),
    isOpen: isOpen(workflow),
    worstCaseCalls: isCounted ? (calls as number[]).reduce((sum, count) => sum + count, 0) : null,
    warnings: [
      ...warningsOf(workflow),
      ...unresolved,
      ...selfReviews,
      ...describeUnusedNames(casting, [...agents.keys()].flatMap(partsOf), isOpen(workflow)),
    ],
  };
}
