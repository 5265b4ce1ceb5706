import { undrafted } from "./drafts.ts";

/** Step ids in the order of their turn. Taking one moves a cursor, so it costs the same however many are left. */
export interface Queue {
  readonly ids: readonly string[];
  readonly next: number;
}

const EMPTY: Queue = { ids: [], next: 0 };

export const peek = (queue = EMPTY): string | undefined => undrafted(queue.ids)[queue.next];

export const remaining = (queue = EMPTY): readonly string[] => undrafted(queue.ids).slice(queue.next);

export const queueOf = (ids: readonly string[]) => ({ ids: Object.freeze(ids) as string[], next: 0 });
