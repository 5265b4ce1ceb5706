import { castDraft } from "immer";
import { match } from "ts-pattern";
import { batchFrom } from "./shared/batch.ts";
import { back, done } from "./shared/outcomes.ts";
import { ask } from "./shared/questions.ts";
import { defineRole } from "./shared/role.ts";
import type { Desk, Outputs, ResultOf } from "./types/index.ts";

/** Proposes one batch, or asks the Planner for what the plan lacks. */
export const coder = defineRole<"code">((event, desk) =>
  match(event)
    .with({ type: "started" }, ({ findings }) =>
      ask("code", desk, { findings, rejected: desk.work.batch?.reply ?? null }),
    )
    .with({ type: "proposed" }, (proposed) => {
      const ignored = proposed.call?.ignored;
      const output: Outputs["coder"] = {
        summary: proposed.summary,
        needs: proposed.needs,
        ...(ignored && { ignored }),
      };
      if (proposed.needs.length > 0) return askForAmendment(desk, proposed, output);
      desk.next.batch = castDraft(batchFrom(desk.id, proposed));
      return done(output);
    })
    .exhaustive(),
);

/** Any changes beside the request are discarded: they were written without the paths that the Coder says it needs. */
function askForAmendment({ work }: Desk, { needs }: ResultOf<"proposed">, output: Outputs["coder"]) {
  const reason = "The Coder asked for more than the plan allows, and no amendment is left.";
  return back(work.planner, { status: "rejected", reason }, describeNeeds("The Coder", needs), output);
}

export const describeNeeds = (who: string, needs: ResultOf<"proposed">["needs"]) =>
  needs.map(({ path, action, reason }) => ({
    rule: "amendment-requested",
    path,
    message: `${who} asks to ${action} ${path}${reason ? `: ${reason}` : "."}`,
  }));
