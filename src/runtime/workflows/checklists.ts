import { Refusal } from "../../refusal.ts";
import { withPlaceholders } from "../../review/paths.ts";
import { planPathOf } from "../../stages/checklist.ts";
import type { ResultOf, Tick } from "../../stages/types/index.ts";
import type { Terms } from "../../stages/types/terms.ts";
import { tick } from "../../workflows/markdown/tick.ts";
import type { Host } from "../host/types.ts";
import { MAX_MARKDOWN_BYTES } from "./catalog.ts";

/** Reads `plan.md` as the latest step left it. A plan that cannot be followed is a result, for the stage to judge. */
export async function tickPlan(request: Tick, { objects, cast, maskStep }: Host): Promise<ResultOf<"ticked">> {
  const { terms, finished, used } = request;
  const { scope, verification } = terms;
  const read = async (id: string) => withPlaceholders(await objects.readText(id), scope.folder);
  const [original, before, after] = await Promise.all([
    read(terms.original),
    read(request.before),
    read(request.after),
  ]);
  if (after !== before && after.length > MAX_MARKDOWN_BYTES) {
    return { type: "ticked", message: `It is over ${MAX_MARKDOWN_BYTES} characters long.` };
  }
  try {
    const plans = { original, before, after, finished, used, verification, mayName: cast.mayName };
    const { plan, context, skipped, dropped, next } = tick(plans);
    const ticked = { type: "ticked", path: planPathOf(terms), plan: objects.putText(plan), skipped, dropped } as const;
    if (!next) return { ...ticked, next: null };
    const step = maskStep(cast.seatPanel(next.step, scope.prefix));
    const shared: Terms = { ...(step.terms as Terms), context: objects.putText(context) };
    return { ...ticked, next: { ...next, step: { ...step, terms: shared } } };
  } catch (error) {
    if (error instanceof Refusal) return { type: "ticked", message: error.message };
    throw error;
  }
}
