import { isDeepStrictEqual } from "node:util";
import type { Entry } from "../../journal/types.ts";
import { isLive } from "../../kernel/step.ts";
import { Refusal } from "../../refusal.ts";
import { type Advice, STANCES } from "../../review/advice.ts";
import { valueAt } from "../../review/values.ts";
import type { Casting } from "../casting/choice.ts";
import { digestOf } from "../ids.ts";
import { launchOf, rootTermsOf } from "../record/launch.ts";
import { adviceIn } from "../record/pipeline-result.ts";
import type { RunResult } from "../record/result.ts";
import type { Request } from "./pipeline.ts";

// What a pipeline's request means when it names an earlier run. Nothing that it asks for is passed over.

export type Sequel =
  | { readonly type: "read" }
  | { readonly type: "resume"; readonly casting: Casting }
  /** With `advice`, it builds that very plan. Otherwise it deliberates anew. */
  | { readonly type: "run"; readonly request: Request; readonly casting: Casting; readonly advice?: Advice };

const QUESTION = ["requirements", "context_files"] as const;

/** `description` is empty if the request has none. */
export function sequelTo(
  earlier: RunResult,
  entries: readonly Entry[],
  asked: {
    readonly workflow: string;
    readonly description: string;
    readonly request: Request;
    readonly casting: Casting;
  },
): Sequel {
  const { workflow, description, request, casting: given } = asked;
  const { steps: named = {}, stances, workflow: launched } = launchOf(entries);
  const before = (launched?.request ?? {}) as Request;
  const isSameTask = description === "" || description === earlier.task;
  const isSameWorkflow = earlier.workflow === workflow;
  if (!isSameTask) return { type: "run", request, casting: given };

  // For the same task, all that was said of it still holds, unless it is said anew.
  const { requirements, context_files } = before;
  const stored = Object.fromEntries(Object.entries(named).filter(([, names]) => names !== null)) as Casting["steps"];
  const kept = { ...given, steps: { ...stored, ...given.steps } };
  const whole = { requirements, context_files, ...request };
  if (!isSameWorkflow) return { type: "run", request: whole, casting: given };

  const differs = (key: string, blank: unknown) => {
    const [now, then] = [valueAt(request, [key]), valueAt(before, [key])];
    return now !== undefined && !isDeepStrictEqual(now, then ?? blank);
  };
  const isSameQuestion = !QUESTION.some((key) => differs(key, []));
  const hasSameFlags = !Object.entries(request).some(
    ([key, value]) => typeof value === "boolean" && differs(key, false),
  );
  if (isSameQuestion && hasSameFlags && (earlier.resumable || isLive(earlier.status))) {
    const hasBegun = earlier.steps.some(({ stage }) => stage === "consensus");
    if (
      hasBegun &&
      given.stances &&
      digestOf(given.stances) !== digestOf(stances ?? STANCES.map((stance) => ({ stance })))
    ) {
      throw new Refusal(
        "The panel has begun, so only its models can change. Keep its size and stances, or start anew.",
      );
    }
    // Stored steps are kept on resuming, except where an agent is named for all.
    return { type: "resume", casting: given.model === undefined ? given : kept };
  }

  const advice = rootTermsOf(entries)?.scope.advice ?? adviceIn(earlier);
  const merged = { ...before, ...request };
  const isPlain = isSameQuestion && description === "";
  // A rehearsal's plan is no plan.
  if (isPlain && request.auto_implement && advice.design && !earlier.rehearsal)
    return { type: "run", request: merged, casting: kept, advice };
  return isPlain && hasSameFlags && !request.auto_implement
    ? { type: "read" }
    : { type: "run", request: merged, casting: kept };
}
