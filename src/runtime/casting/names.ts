import { Refusal } from "../../refusal.ts";
import { foldersAbove } from "../../review/paths.ts";
import { nearest, suggest } from "../../review/schema-errors.ts";
import { shownId } from "../../stages/names.ts";
import { MODEL_ROLES, type Part, withoutCount } from "./choice.ts";

// A misspelt name would pass unnoticed: its step would get the default agent, or the stand-in that approves everything.

const namesOf = (parts: readonly Part[]) =>
  new Set([
    ...MODEL_ROLES,
    ...parts.flatMap(({ id, seat }) => [withoutCount(shownId(id)), seat?.panelOf ?? []].flat()),
  ]);

/** `isOpen` says that steps may yet be added, so that only a near miss of a role is sure to be a mistake. */
export function refuseUnknownSteps(
  names: readonly string[],
  parts: readonly Part[],
  isOpen: boolean,
  complaint: (name: string) => string,
): string[] {
  const known = namesOf(parts);
  const unknown = names.filter((name) => ![name, ...foldersAbove(name)].some((id) => known.has(withoutCount(id))));
  const isMisspeltRole = (name: string) => {
    const role = nearest(name, MODEL_ROLES);
    return role !== undefined && !names.includes(role) && parts.some(({ id, seat }) => (seat?.role ?? id) === role);
  };
  const mistake = isOpen ? unknown.find(isMisspeltRole) : unknown[0];
  if (mistake === undefined) return unknown;
  throw new Refusal(`${complaint(mistake)}, but no such step calls a model. ${suggest(mistake, [...known])}`);
}
