import { lookUp, valuesOf } from "../kernel/table.ts";
import type { StepState } from "../kernel/types.ts";
import type { Trace } from "../runtime/record/trace.ts";
import { ownId, ROOT, shownId } from "../stages/shared/names.ts";

export interface GraphNode {
  /** The kernel's id, and the one that users know. */
  readonly step: string;
  readonly id: string;
  readonly after: readonly string[];
}

/** A flow's calls declare no dependencies, so each follows the one that had ended last when it began. */
function predecessorsIn({ entries, state }: Trace): Map<string, string | undefined> {
  const lastEnded = new Map<string, string>();
  const predecessors = new Map<string, string | undefined>();
  for (const made of entries.flatMap(({ decisions }) => decisions)) {
    const parent = "step" in made && lookUp(state.steps, made.step)?.parent;
    if (!parent || lookUp(state.steps, parent)?.spec.stage !== "flow") continue;
    if (made.type === "step-ended") lastEnded.set(parent, made.step);
    if (made.type === "step-started" && !predecessors.has(made.step))
      predecessors.set(made.step, lastEnded.get(parent));
  }
  return predecessors;
}

/** The steps that a run knows of, each with those that it follows. The step that conducts a workflow is not shown. */
export function graphOf(trace: Trace): GraphNode[] {
  const { state, summary, entries } = trace;
  const predecessors = predecessorsIn(trace);
  const starts = new Map(
    summary
      .attempts()
      .toReversed()
      .map(({ step, first }) => [step, first]),
  );
  const startOf = ({ spec }: StepState) => starts.get(spec.id) ?? entries.length;
  // A step that had nothing to do is done, but made no attempt worth showing.
  const steps = valuesOf(state.steps)
    .filter(({ spec, phase }) => spec.id === ROOT || phase !== "done" || starts.has(spec.id))
    .sort((a, b) => startOf(a) - startOf(b));

  const families = new Map<string | null, StepState[]>();
  for (const step of steps) {
    // A step that calls on the Planner goes on afterwards, so nothing follows that.
    if (step.spec.always || step.spec.id.endsWith(ownId("planner"))) continue;
    families.getOrInsert(step.parent, []).push(step);
  }
  const siblingsBefore = ({ spec }: StepState) =>
    spec.dependsOn?.length ? spec.dependsOn : [predecessors.get(spec.id) ?? []].flat();

  /** What follows a step follows the last of its children, if it has any. */
  function endsOf(id: string | null): string[] {
    const children = families.get(id);
    if (!children) return id === null ? [] : [id];
    const leading = new Set(children.flatMap(siblingsBefore));
    return children.flatMap(({ spec }) => (leading.has(spec.id) ? [] : endsOf(spec.id)));
  }
  function followed(step: StepState): string[] {
    const siblings = siblingsBefore(step);
    const direct = step.spec.always ? endsOf(null) : siblings.length > 0 ? siblings.flatMap(endsOf) : [step.parent];
    return direct.flatMap((id) => (id === ROOT ? followed(lookUp(state.steps, ROOT) as StepState) : (id ?? [])));
  }
  return steps.flatMap((step) => {
    const { id } = step.spec;
    return id === ROOT ? [] : { step: id, id: shownId(id), after: followed(step) };
  });
}
