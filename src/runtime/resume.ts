import type { Entry } from "../journal/types.ts";
import { isResumable } from "../kernel/step.ts";
import { Refusal } from "../refusal.ts";
import type { Roles } from "../stages/types.ts";
import type { StoredCasting } from "./casting.ts";
import { carryOn, confine, type HostOptions, whileClaimed, withHost } from "./host.ts";
import { restore } from "./loop.ts";
import { findRun } from "./stored.ts";
import { type RunResult, Summary } from "./summary.ts";

/** The task, the fence and the commands stay as the run began. The agents and the budget may change. */
export type ResumeOptions = Omit<HostOptions, "test" | "setup" | "lock" | "allow" | "protect" | "unprotect">;

/** Continues a run that was killed, canceled or stopped by an error, repeating no finished step. Any other is only read. */
export async function resumeRun(reference: string, options: ResumeOptions): Promise<RunResult> {
  const { journal } = options;
  const id = await findRun(journal, reference);
  return whileClaimed(journal, id, async () => {
    const entries = (await journal.read(id)) as readonly Entry<Roles>[];
    const history = restore(entries);
    if (!isResumable(history.state)) return new Summary(entries).result();
    const stored = entries.flatMap(({ event }) => ("launch" in event ? [event.launch as StoredCasting] : [])).at(-1);

    return withHost(options, stored ?? {}, async (host) => {
      const { work, resumptions } = history.state;
      await host.session.read([work.written?.tree ?? work.base]).catch(() => {
        throw new Refusal(`This workspace does not hold the trees of run ${id}. Use the one that it ran in.`);
      });
      await confine(host, work.commands);
      const resumed = { count: resumptions + 1, budget: host.budget, launch: host.cast.stored };
      return carryOn(host, id, history, { type: "run-resumed", atMs: Date.now(), ...resumed });
    });
  });
}
