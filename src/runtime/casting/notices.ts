import type { StepSpec } from "../../kernel/types.ts";
import { shownId } from "../../stages/shared/names.ts";
import { abridgeList, MAX_LISTED } from "../../text/display.ts";
import { findSelfReviews } from "../../workflows/reviews.ts";
import { modelOf } from "../settings/presets.ts";
import { partsOf } from "./choice.ts";

// What the user is told of a run's agents, before anything is spent.

export const REHEARSAL_NOTICE =
  "No model was called: this is a rehearsal with a built-in script, and it does not do the task.";

interface Named {
  readonly name: string;
  readonly identity: string;
}

export function describeCast(agents: ReadonlyMap<string, Named>, steps: readonly StepSpec[]): string[] {
  const width = Math.max(...Array.from(agents.keys(), (id) => shownId(id).length).slice(0, MAX_LISTED));
  const lines = Array.from(
    agents,
    ([id, { name, identity }]) => `${shownId(id).padEnd(width)}  ${name}${identity === name ? "" : ` (${identity})`}`,
  );
  const modelsOf = (step: StepSpec) => partsOf(step).map(({ id }) => modelOf((agents.get(id) as Named).identity));
  const cautions = findSelfReviews(steps, modelsOf).map(({ message }) => message);
  return [["Agents:", ...abridgeList(lines)].join("\n  "), ...abridgeList(cautions)];
}
