import type { Turn } from "./turn.ts";
import type { Lane, Queue } from "./types.ts";

export const peek = (queue: Queue | undefined): string | undefined => queue?.ids[queue.next];

export const remaining = (queue: Queue | undefined): readonly string[] => queue?.ids.slice(queue.next) ?? [];

export function setQueue({ run }: Turn, lane: Lane, ids: readonly string[], next = 0): void {
  run.queues = { ...run.queues, [lane]: { ids, next } };
}

/** Takes the id that `peek` gives. */
export function advance(turn: Turn, lane: Lane): void {
  const { ids, next } = turn.run.queues[lane] as Queue;
  setQueue(turn, lane, ids, next + 1);
}
