import * as v from "valibot";
import { Refusal } from "../refusal.ts";
import { startDetached } from "../runtime/detached/start.ts";
import type { Order } from "../runtime/orders.ts";
import { listWorkflows } from "../runtime/workflows/catalog.ts";
import { REQUEST } from "../runtime/workflows/pipeline.ts";
import { suggest } from "../schema/errors.ts";
import { described, flag, name } from "../schema/values.ts";
import { statusOf } from "./results.ts";
import { type Site, tool } from "./tool.ts";

// The tools that start work. Each returns once the run is recorded, and a process of its own takes it from there.

const AT_ONCE = "Returns a workflow_id at once. Follow it with workflow_status.";

const idempotency_key = v.optional(
  described(name, "Any text that is unique to this request. Repeating a call with it starts nothing new."),
);

async function start({ root, journal, casting }: Site, order: Order) {
  const { id, notices } = await startDetached({ root, order, casting });
  return statusOf(journal, id, notices);
}

function pipeline(workflow: string, description: string, keys: readonly (keyof typeof REQUEST)[]) {
  const taken = [...keys, "context_files", "requirements", "decide_model", "models", "continuation_id"] as const;
  return tool({
    description: `${description} ${AT_ONCE}`,
    effect: "spends",
    input: {
      ...(Object.fromEntries(taken.map((key) => [key, REQUEST[key]])) as Partial<typeof REQUEST> as typeof REQUEST),
      idempotency_key,
    },
    run: ({ idempotency_key: idempotencyKey, ...input }, site) =>
      start(site, { type: "run", workflow, input, idempotencyKey }),
  });
}

export const STARTING = {
  smart_implement: pipeline(
    "smart-implement",
    "Decides how to build something in existing code: reviews the code, proposes approaches, has a panel of models judge them, decides, and plans the work.",
    ["task_description", "skip_review", "evaluation_models", "auto_implement"],
  ),
  review_brainstorm_decide: pipeline(
    "review-brainstorm-decide",
    "Decides quickly how to solve a problem: reviews the code, proposes approaches, and chooses one.",
    ["issue_description"],
  ),
  consensus_implement: pipeline(
    "consensus-implement",
    "Decides how to build something new: proposes approaches, has a panel of models judge them, and plans the work.",
    ["feature_description", "evaluation_models", "auto_implement"],
  ),
  run_workflow: tool({
    description: `Runs a workflow from list_workflows. "seven-stages" plans, codes, reviews and tests a task. ${AT_ONCE}`,
    effect: "spends",
    input: {
      workflow: v.optional(described(name, "Its name.")),
      task: v.optional(described(name, "What should change.")),
      input: v.optional(described(v.record(v.string(), v.unknown()), "The workflow's own input.")),
      approve_plan: v.optional(described(flag, "Wait for the user to approve each plan.")),
      continuation_id: v.optional(described(name, "Give only this, to continue a run that stopped short.")),
      idempotency_key,
    },
    async run(
      { workflow, task, input, approve_plan: approvePlan, continuation_id: run, idempotency_key: idempotencyKey },
      site,
    ) {
      if (run !== undefined && (task ?? input ?? approvePlan) !== undefined) {
        throw new Refusal(
          "A run that is continued keeps its task and input. Give continuation_id alone, or leave it out.",
        );
      }
      if (run !== undefined) return start(site, { type: "resume", run });
      // A flow runs outside the sandbox, so the caller cannot point at just any file.
      const names = listWorkflows(site.root).map((saved) => saved.name);
      const found = [workflow, workflow?.replaceAll("_", "-")].find((spelt) => names.includes(spelt as string));
      if (found === undefined)
        throw new Refusal(`There is no saved workflow "${workflow ?? ""}". ${suggest(workflow ?? "", names)}`);
      return start(site, { type: "run", workflow: found, task, input, approvePlan, idempotencyKey });
    },
  }),
};
