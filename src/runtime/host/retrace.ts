import type { Entry } from "../../journal/types.ts";
import type { Usage } from "../../kernel/budget.ts";
import { isOpenKey } from "../../kernel/step.ts";
import type { RunEvent } from "../../kernel/types.ts";
import { shownId } from "../../stages/shared/names.ts";
import type { Request, Roles } from "../../stages/types/index.ts";
import { initialState, step } from "../../stages/workflow.ts";
import { perform } from "../effects/perform.ts";
import { digestOf } from "../ids.ts";
import { type Ask, asksOf, type Exchange } from "../record/history.ts";
import type { Start } from "../record/launch.ts";
import type { Host } from "./types.ts";

// A fork begins by deciding its run afresh, taking each result that costs something from the earlier run. A result is
// taken only for the very same request of the very same step. Nothing is paid for meanwhile, so whatever rests on a
// request that has no such result is not reached, and is done again later.

export interface Course {
  readonly exchanges: readonly Exchange[];
  /** The steps whose work included `plan.md`, and so rests on all of its text. */
  readonly planWriters: ReadonlySet<string>;
  /** Nothing is taken for this attempt at this step, nor for what it leads to. */
  readonly from: { readonly step: string; readonly attempt: number } | undefined;
}

const WORKED_OUT_AGAIN: readonly Ask["request"]["type"][] = ["inspect", "write", "check", "tick", "advance"];

/** All of a request that bears on its result. */
function essenceOf({ step: id, request }: Ask, { planWriters }: Course): string {
  if (!("brief" in request)) return digestOf([id, { ...request, delayMs: 0 }]);
  const { assignment } = request.brief;
  const isShared = (path: string) => planWriters.has(id) || path !== `${assignment?.folder}/plan.md`;
  const artifacts = Object.entries(assignment?.artifacts ?? {}).filter(([path]) => isShared(path));
  return digestOf([
    id,
    { ...request, retry: null, brief: { ...request.brief, assignment: { ...assignment, artifacts } } },
  ]);
}

/** The earlier run has paid for it. */
const asReused = ({ agent }: Usage): Usage => ({ agent, inputTokens: 0, cachedTokens: 0, outputTokens: 0, costUsd: 0 });

/** The first entries of a fork. The objects that they need are those that `host.objects` has then touched. */
export async function retrace(start: Start, course: Course, host: Host): Promise<Entry<Roles>[]> {
  const known = new Map<string, { readonly exchange: Exchange; readonly order: number }[]>();
  for (const [order, exchange] of course.exchanges.entries()) {
    if (exchange.result.type === "errored" || WORKED_OUT_AGAIN.includes(exchange.request.type)) continue;
    known.getOrInsert(essenceOf(exchange, course), []).push({ exchange, order });
  }

  const entries: Entry<Roles>[] = [];
  let state = initialState;
  let open: (Ask & { readonly essence: string })[] = [];
  let attempts = 0;
  const isHeld = (id: string) =>
    attempts >= (course.from?.attempt ?? Infinity) && `${shownId(id)}/`.startsWith(`${course.from?.step}/`);
  function feed(event: RunEvent<Roles>): void {
    const transition = step(state, event);
    state = transition.state;
    entries.push({ event, decisions: transition.decisions, objects: [] });
    attempts += transition.decisions.filter(
      (made) => made.type === "step-started" && shownId(made.step) === course.from?.step,
    ).length;
    const asked = asksOf(transition).map((ask) => ({ ...ask, essence: essenceOf(ask, course) }));
    open = [...open, ...asked].filter(({ key, step: id }) => isOpenKey(state, key) && !isHeld(id));
  }

  feed(start);
  for (let hasMoved = true; ;) {
    const free = open.find(({ request }) => WORKED_OUT_AGAIN.includes(request.type));
    // Results come in their earlier order, since a flow may number its steps by that.
    const [taken] = open
      .flatMap((ask) => {
        const [found] = known.get(ask.essence) ?? [];
        return found ? { ...ask, ...found } : [];
      })
      .sort((a, b) => a.order - b.order);
    const atMs = Date.now();
    if (free) {
      feed({
        type: "result-arrived",
        atMs,
        key: free.key,
        ...(await perform({ ...free, request: free.request as Request }, host)),
      });
    } else if (taken) {
      known.get(taken.essence)?.shift();
      const { result, usage } = taken.exchange;
      feed({ type: "result-arrived", atMs, key: taken.key, result, ...(usage && { usage: asReused(usage) }) });
      hasMoved = true;
    } else if (hasMoved && state.status === "failed" && state.ending?.resumable) {
      // The earlier run may have been resumed here.
      feed({ type: "run-resumed", atMs, count: state.resumptions + 1, budget: start.budget });
      hasMoved = false;
    } else return entries;
  }
}
