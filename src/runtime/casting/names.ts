import { Refusal } from "../../refusal.ts";
import { foldersAbove } from "../../review/paths.ts";
import { nearest, suggest } from "../../schema/errors.ts";
import { shownId } from "../../stages/shared/names.ts";
import { type Casting, MODEL_ROLES, type Part, withoutCount } from "./choice.ts";

// A misspelt name would pass unnoticed: its step would get the default agent, or the stand-in that approves everything.

const isAmong = (known: ReadonlySet<string | undefined>, name: string) =>
  [name, ...foldersAbove(name)].some((id) => known.has(withoutCount(id)));

/**
 * Refuses a name that is sure to be a mistake, and returns the others that no step has. `isOpen` says that steps may
 * yet be added, so that only a near miss of a role is.
 */
export function refuseUnknownSteps(
  names: readonly string[],
  parts: readonly Part[],
  isOpen: boolean,
  complaint: (name: string) => string,
): string[] {
  // Any step may come to need the Planner.
  const used = new Set([
    "planner",
    ...parts.flatMap(({ id, seat }) => [withoutCount(shownId(id)), seat?.panelOf ?? [], seat?.role ?? []].flat()),
  ]);
  const unused = names.filter((name) => !isAmong(used, name));
  const isMisspeltRole = (name: string) => {
    const role = nearest(name, MODEL_ROLES);
    return role !== undefined && !names.includes(role) && parts.some(({ id, seat }) => (seat?.role ?? id) === role);
  };
  const mistake = unused.find((name) => !MODEL_ROLES.includes(name) && (!isOpen || isMisspeltRole(name)));
  if (mistake === undefined) return unused;
  throw new Refusal(`${complaint(mistake)}, but no such step calls a model. ${suggest(mistake, [...used])}`);
}

export const named = (name: string) => `An agent is named for "${name}"`;

/** Warnings about the steps that a caller has named agents for. */
export const describeUnusedNames = ({ steps = {} }: Casting, parts: readonly Part[], isOpen: boolean): string[] =>
  refuseUnknownSteps(Object.keys(steps), parts, isOpen, named).map(
    (name) => `${named(name)}, but the workflow has no such step${isOpen ? " so far" : ""}.`,
  );
