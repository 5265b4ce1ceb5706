import * as v from "valibot";
import { redact } from "../process/credentials.ts";
import { ACTIONS } from "../review/plan.ts";
import { diffRun } from "../runtime/deliver.ts";
import { concealerAt } from "../runtime/host/secrecy.ts";
import { judgeChanges, judgeProposal } from "../runtime/judge.ts";
import { readArtifact, readLiveRun } from "../runtime/record/stored.ts";
import { renderReport } from "../runtime/report/markdown.ts";
import { loadConfig } from "../runtime/settings/config.ts";
import { listModels } from "../runtime/settings/models.ts";
import { listWorkflows } from "../runtime/workflows/catalog.ts";
import { count, described, name } from "../schema/values.ts";
import { readConfigs } from "../workspace/project.ts";
import { pageOf } from "./size.ts";
import { tool, WORKFLOW_ID } from "./tool.ts";

// The tools that call no model.

const PAGED = {
  workflow_id: WORKFLOW_ID,
  offset: v.optional(described(count, "The next_offset of the page before."), 0),
};

/** The caller is a model, so it is shown no more of a credential than any other. */
async function paged(key: string, whole: string, offset: number, root: string) {
  const { page, next_offset } = pageOf(redact(whole, await concealerAt(root)), offset);
  return { next_offset, [key]: page };
}

const PlanEntries = v.array(
  v.union([v.string(), v.object({ path: v.string(), action: v.optional(v.picklist(ACTIONS)) })]),
);

const Change = v.looseObject({
  path: v.string(),
  content: v.optional(v.string()),
  edits: v.optional(v.array(v.object({ search: v.string(), replace: v.string() }))),
  from: v.optional(described(v.string(), "The old path of a renamed file.")),
  delete: v.optional(v.boolean()),
});

export const READING = {
  listmodels: tool({
    description: "Lists the models that a step can be given, and which ones the configuration gives to which steps.",
    effect: "reads",
    input: {},
    async run(_, { root, casting }) {
      const config = await loadConfig(readConfigs(root), {});
      return {
        models: await listModels(config, { root, env: process.env }),
        default: casting.model ?? config.defaultAgent ?? null,
        steps: { ...(casting.model === undefined && config.steps), ...casting.steps },
      };
    },
  }),

  list_workflows: tool({
    description: "Lists the saved and built-in workflows that run_workflow can run.",
    effect: "reads",
    input: {},
    run: async (_, { root }) => ({
      workflows: listWorkflows(root).map(({ name, file, isBuiltIn }) => ({ name, file: isBuiltIn ? null : file })),
    }),
  }),

  review_batch: tool({
    description:
      "Checks changes against a plan by rules alone: unplanned or protected paths, bad edits, placeholders, lost tests and new credentials. It writes nothing.",
    effect: "reads",
    input: {
      plan: described(
        v.object({ paths: PlanEntries, docs: v.optional(PlanEntries) }),
        "The literal paths that may change.",
      ),
      changes: v.optional(
        described(
          v.array(Change),
          "Proposed changes to the files as they are now. Without them, the uncommitted changes are checked.",
        ),
      ),
    },
    async run({ plan, changes }, { root }) {
      const { pairings, ...judgement } = await (changes
        ? judgeProposal(root, plan, changes)
        : judgeChanges(root, plan));
      return judgement;
    },
  }),

  get_diff: tool({
    description: "Gives a workflow's change as a patch. Of one that failed, it gives the last approved batch.",
    effect: "reads",
    input: PAGED,
    async run({ workflow_id, offset }, { journal, root }) {
      const run = await readLiveRun(journal, workflow_id);
      return {
        workflow_id: run.id,
        run_status: run.isOrphaned ? "failed" : run.status,
        ...(await paged("diff", String(await diffRun(root, run)), offset, root)),
      };
    },
  }),

  get_report: tool({
    description: "Gives a workflow's report as Markdown, or one of the artifacts that the report lists.",
    effect: "reads",
    input: {
      ...PAGED,
      artifact: v.optional(described(name, "The name of an artifact, to get in place of the report.")),
    },
    async run({ workflow_id, offset, artifact }, { journal, root }) {
      const run = await readLiveRun(journal, workflow_id);
      const text = await (artifact === undefined ? renderReport(journal, run) : readArtifact(journal, run, artifact));
      return { workflow_id: run.id, ...(await paged("report", String(text), offset, root)) };
    },
  }),
};
