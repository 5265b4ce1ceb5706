import { ApplicationFailure, Context } from "@temporalio/activity";
import { redact, separateCredentials } from "../process/credentials.ts";
import { messageOf } from "../refusal.ts";
import { Annex } from "./annex.ts";
import type { Codec } from "./codec.ts";
import { Courier, type Link } from "./courier.ts";
import { Engagement } from "./engagement.ts";
import { runsFlowCode } from "./routing.ts";
import type { Premises } from "./station.ts";
import type { Activities, Whereabouts } from "./types.ts";

const HEARTBEAT_MS = 1000;
/** How many runs a worker remembers between their effects, and for how many of those it keeps a process. */
const MAX_IDLE = { runs: 200, annexes: 8 };

/** What a worker holds for one run under one kit, and how many activities are using that. */
interface Holding {
  readonly engagement: Engagement;
  annex?: Annex;
  users: number;
}

export function createActivities(
  premises: Premises,
  link: Link,
  codec: Codec,
): { activities: Activities; close: () => void } {
  const { conceal } = separateCredentials(process.env);
  /** The one that was used last comes last. */
  const holdings = new Map<string, Holding>();

  function keepOnly({ runs, annexes }: typeof MAX_IDLE): void {
    const idle = [...holdings].filter(([, { users }]) => users === 0).reverse();
    const open = idle.flatMap(([, { annex }]) => (annex?.isOpen ? annex : []));
    for (const annex of open.slice(annexes)) annex.close();
    for (const [key, { annex }] of idle.slice(runs)) if (holdings.delete(key)) annex?.close();
  }

  async function engaged<T>({ run, kit }: Whereabouts, work: (held: Holding, context: Context) => Promise<T>) {
    const key = `${run} ${kit}`;
    const held = holdings.get(key) ?? { engagement: new Engagement(premises, new Courier(link, run)), users: 0 };
    holdings.delete(key);
    holdings.set(key, held);
    held.users += 1;
    const context = Context.current();
    const pulse = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      const result = await work(held, context);
      await codec.sendAhead(run, result);
      return result;
    } catch (error) {
      context.cancellationSignal.throwIfAborted();
      // The message goes into Temporal's history.
      throw ApplicationFailure.retryable(redact(messageOf(error), conceal));
    } finally {
      clearInterval(pulse);
      held.users -= 1;
      keepOnly(MAX_IDLE);
    }
  }

  const activities: Activities = {
    prepare: (whereabouts) =>
      engaged(whereabouts, ({ engagement }, context) => engagement.prepare(whereabouts, context.cancellationSignal)),
    perform: (effect, whereabouts) =>
      engaged(whereabouts, (held, { info, cancellationSignal }) => {
        const errand = { effect, whereabouts, isRepeat: info.attempt > 1 };
        if (!runsFlowCode(effect)) return held.engagement.perform(errand, cancellationSignal);
        if (!held.annex?.isOpen) held.annex = new Annex(premises, link);
        return held.annex.perform(errand, cancellationSignal);
      }),
    record: (whereabouts) => engaged(whereabouts, ({ engagement }) => engagement.record(whereabouts)),
  };
  return { activities, close: () => keepOnly({ runs: 0, annexes: 0 }) };
}
