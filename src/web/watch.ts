import type { Journal } from "../journal/types.ts";
import { findRun, withLiveness } from "../runtime/record/stored.ts";
import { Trace } from "../runtime/record/trace.ts";

const KEPT_RUNS = 8;

export interface Site {
  readonly journal: Journal;
  readonly root: string;
}

/** Returns a function that gives a run as it stands now. Of the runs last looked at, it reads only what is new. */
export function watchRuns(journal: Journal) {
  const traces = new Map<string, Trace>();
  return async (reference: string) => {
    const id = await findRun(journal, reference);
    const trace = traces.get(id) ?? new Trace();
    traces.delete(id);
    traces.set(id, trace);
    for (const oldest of [...traces.keys()].slice(0, -KEPT_RUNS)) traces.delete(oldest);

    const run = await withLiveness(journal, id, async () => {
      const known = trace.entries.length;
      const fresh = await journal.read(id, known);
      // Another request may have read some of them meanwhile.
      trace.extend(fresh.slice(trace.entries.length - known));
      return trace.summary.result();
    });
    return { trace, run };
  };
}
