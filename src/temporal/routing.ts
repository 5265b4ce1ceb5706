import type { Effect } from "../kernel/types.ts";
import { type Casting, choose } from "../runtime/casting/choice.ts";
import type { Config } from "../runtime/settings/config.ts";
import type { Roles } from "../stages/types/index.ts";
import type { Terms } from "./types.ts";

export const WORKFLOW_TYPE = "planbound";
export const DELIVER_SIGNAL = "deliver";

export const workflowIdOf = (run: string) => `${WORKFLOW_TYPE}-${run}`;
export const runOf = (workflowId: string) => workflowId.slice(WORKFLOW_TYPE.length + 1);

/** Work that takes moments has a queue beside the run's own, so that it never waits behind models and tests. */
export const quickQueueOf = (taskQueue: string) => `${taskQueue}-quick`;

export const isSlow = ({ request }: Effect<Roles>) => "paid" in request || "command" in request;

export const isScripted = ({ casting }: Terms) => casting.script !== undefined || casting.isRehearsal === true;

function queueOfAgent({ step, request }: Effect<Roles>, terms: Terms): string | undefined {
  if (!("paid" in request) || isScripted(terms)) return undefined;
  const { casting, config } = terms;
  try {
    const chosen = choose({ id: step, seat: request.seat }, casting as Casting, config as Config);
    return config.agents[String(chosen?.choice)]?.taskQueue;
  } catch {
    // Any worker will refuse the step for the same reason, and say so.
    return undefined;
  }
}

export const queueFor = (effect: Effect<Roles>, terms: Terms, taskQueue: string): string =>
  isSlow(effect) ? (queueOfAgent(effect, terms) ?? taskQueue) : quickQueueOf(taskQueue);

/** A flow's own code, which a worker can run only once it has taken the body through all that came before. */
export const runsFlowCode = ({ request }: Effect<Roles>) =>
  request.type === "advance" || (request.type === "check" && request.gate.type === "callback");

/** A test needs it too, since no tree is tested twice. */
export const needsHistory = (effect: Effect<Roles>) => runsFlowCode(effect) || effect.request.type === "test";
