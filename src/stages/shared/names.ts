import type { StepSpec } from "../../kernel/types.ts";
import type { Scope, Terms } from "../types/terms.ts";

/** Ends the id of each step that Planbound adds to a workflow, which leaves every plain name to the workflow's author. */
const OWN = "#0";

export const ownId = (name: string) => `${name}${OWN}`;

/** The step that conducts the run's own workflow. */
export const ROOT = ownId("workflow");

/** A step's id as users and scripts know it. */
export const shownId = (id: string) => (id.endsWith(OWN) ? id.slice(0, -OWN.length) : id);

/** Returns a function that gives each name an id of its own: the name, then "name#2" and so on. */
export function namer(taken: Iterable<string> = []): (name: string) => string {
  const used = new Set(taken);
  const counts = new Map<string, number>();
  return (name) => {
    let count = counts.get(name) ?? 1;
    let id = name;
    while (used.has(id) || id.endsWith(OWN)) id = `${name}#${++count}`;
    counts.set(name, count);
    used.add(id);
    return id;
  };
}

/** A workflow's step as a step of the run. A child workflow's first step brings its own scope. */
export const adopt = (step: StepSpec, scope: Scope): StepSpec => ({
  ...step,
  id: scope.prefix + step.id,
  dependsOn: (step.dependsOn ?? []).map((id) => scope.prefix + id),
  terms: { scope, ...(step.terms as Terms) },
});
