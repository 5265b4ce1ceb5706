import { current, type Draft, isDraft } from "immer";

/** The value behind a draft: safe to hand out, and far quicker to search. */
export const undrafted = <T>(value: T): T => (isDraft(value) ? current(value as Draft<T>) : value);

// Lists of ids are replaced whole and frozen at once, which spares immer a walk over each element.

export const withId = (ids: string[], id: string) => Object.freeze([...undrafted(ids), id]) as string[];

export const withoutId = (ids: string[], id: string) =>
  Object.freeze(undrafted(ids).filter((other) => other !== id)) as string[];
