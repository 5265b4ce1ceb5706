export class Timeout extends Error {}

interface Terms {
  readonly timeoutMs: number;
  readonly graceMs: number;
  readonly outer: AbortSignal;
  /** Says what did not happen in time. */
  readonly complaint: string;
}

/**
 * Runs `work` with a signal that aborts at the deadline, or with `outer`. From then on it rejects with that cause:
 * as soon as the work has wound down, and after `graceMs` even if the work ignores its signal.
 */
export async function withDeadline<T>(
  { timeoutMs, graceMs, outer, complaint }: Terms,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  outer.throwIfAborted();
  const controller = new AbortController();
  const abandoned = Promise.withResolvers<never>();
  let timer = setTimeout(() => stop(new Timeout(`${complaint} within ${timeoutMs / 1000} s.`)), timeoutMs);
  function stop(reason: unknown): void {
    clearTimeout(timer);
    timer = setTimeout(abandoned.reject, graceMs);
    controller.abort(reason);
  }
  const cancel = () => stop(outer.reason);
  outer.addEventListener("abort", cancel);
  try {
    return await Promise.race([work(controller.signal), abandoned.promise]).finally(() =>
      controller.signal.throwIfAborted(),
    );
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", cancel);
  }
}
