import { match } from "ts-pattern";
import type { StepSpec } from "../../kernel/types.ts";
import { redact } from "../../process/credentials.ts";
import { Refusal } from "../../refusal.ts";
import { withPlaceholders } from "../../review/paths.ts";
import { decodeText } from "../../review/text.ts";
import { planPathOf } from "../../stages/checklist.ts";
import type { ChecklistTerms, FlowTerms, GraphTerms, Scope } from "../../stages/types/terms.ts";
import { pendingIn } from "../../workflows/outline.ts";
import type { Host } from "../host/types.ts";
import type { Loaded } from "./catalog.ts";
import { readSettings, readTask, TASKS } from "./zenflow.ts";

type Site = Pick<Host, "cast" | "session" | "objects" | "conceal" | "maskStep" | "maskCommand">;

/** The one step that conducts a workflow. `taskId` names the folder of its artifacts, if it has any. */
export async function mount(workflow: Loaded, scope: Scope, taskId: string, site: Site): Promise<Omit<StepSpec, "id">> {
  if (!scope.task && pendingIn(workflow).some(({ stage }) => stage === "coder")) {
    throw new Refusal(`There is no task for the workflow "${workflow.name}". Say what should change.`);
  }
  const steps = workflow.outline.map(({ step }) => site.maskStep(site.cast.seatPanel(step, scope.prefix)));
  const conductor = await match(workflow)
    .with({ format: "yaml" }, () => ({ stage: "graph", terms: { scope, steps } satisfies GraphTerms }))
    .with({ format: "flow" }, () => ({ stage: "flow", terms: { scope } satisfies FlowTerms }))
    // Its steps share one plan and one batch, so no other workflow may write between them.
    .with({ format: "markdown" }, async (checklist) => {
      return { stage: "checklist", writes: true, terms: await checklistTerms(checklist, scope, taskId, site) };
    })
    .exhaustive();
  return { ...conductor, unmetered: true };
}

async function checklistTerms(workflow: Loaded & { format: "markdown" }, given: Scope, taskId: string, site: Site) {
  const { text, path } = workflow;
  const { session, objects, conceal, maskCommand } = site;
  const task = readTask(path, session.root);
  const scope = { ...given, folder: given.folder ?? task?.folder ?? `${TASKS}/${taskId}` };
  const original = objects.putText(redact(withPlaceholders(text, scope.folder), conceal));
  const earlier = Array.from(task?.files ?? [], ([file, bytes]) => {
    const content = decodeText(bytes);
    return [file, content === null ? objects.put(bytes) : objects.putText(conceal(content))];
  });
  const artifacts = { ...Object.fromEntries(earlier), [planPathOf({ scope })]: original };
  const verification = maskCommand((await readSettings(workflow, session)).verification_script ?? null);
  return { scope, original, artifacts, verification } satisfies ChecklistTerms;
}
