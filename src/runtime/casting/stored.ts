import { relative, resolve } from "node:path";
import { Refusal } from "../../refusal.ts";
import { type Casting, type Choice, isPanel } from "./choice.ts";

/** A casting as the journal keeps it. An adapter cannot be stored, so null marks its place. */
export interface StoredCasting extends Pick<Casting, "stances"> {
  /** A built-in script played every step. */
  readonly isRehearsal?: boolean;
  /** The name that each step's agent came to have. */
  readonly names?: Readonly<Record<string, string>>;
  readonly script?: string | undefined;
  readonly model?: string | null | undefined;
  readonly steps?: Readonly<Record<string, string | readonly string[] | null>>;
}

const isName = (choice: unknown) => typeof choice === "string";

export function storeCasting({ script, model, steps = {}, stances }: Casting, root: string): StoredCasting {
  const nameOf = (given: Choice | readonly Choice[]) =>
    isName(given) || (isPanel<string>(given) && given.every(isName)) ? (given as string | string[]) : null;
  return {
    stances,
    script: script && relative(root, typeof script === "string" ? script : script.file),
    model: model === undefined ? undefined : isName(model) ? model : null,
    steps: Object.fromEntries(Object.entries(steps).map(([id, given]) => [id, nameOf(given)])),
  };
}

/** The casting that a run last had, with the caller's changes. */
export const recast = (stored: StoredCasting, changes: Casting, root: string): Casting => ({
  ...agentsAfter(stored, changes, root),
  stances: changes.stances ?? stored.stances,
});

function agentsAfter(stored: StoredCasting, changes: Casting, root: string): Casting {
  if (changes.script !== undefined || changes.model !== undefined) return changes;
  const steps = { ...stored.steps, ...changes.steps };
  const named = steps as Casting["steps"];
  if (stored.script !== undefined)
    return changes.steps ? changes : { script: resolve(root, stored.script), steps: named };
  if (stored.model === null || Object.values(steps).includes(null)) {
    throw new Refusal("The run's model was passed in by a program, and was not stored. Give it a model again.");
  }
  return { model: stored.model, steps: named };
}
