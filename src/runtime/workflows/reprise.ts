import { resolve } from "node:path";
import type { Entry } from "../../journal/types.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import type { Commands } from "../../stages/types/index.ts";
import type { ChecklistTerms } from "../../stages/types/terms.ts";
import { framed } from "../../stages/workflow.ts";
import { pendingIn } from "../../workflows/outline.ts";
import type { Opened } from "../host/open.ts";
import { runsAnyCommand } from "../host/precautions.ts";
import type { Host } from "../host/types.ts";
import type { LaunchedWorkflow } from "../record/launch.ts";
import { launchOf, rootTermsOf, startOf } from "../record/launch.ts";
import { budgetFor } from "./budget.ts";
import { type Loaded, loadWorkflow, type WorkflowReference } from "./catalog.ts";
import { mount } from "./mount.ts";
import { asItRuns, digestOfSteps, flowsOf, reachOf } from "./programme.ts";
import { readSettings } from "./zenflow.ts";

/** Only a flow needs its file. Any other workflow can go on from the journal. */
async function reload(
  { file, format, name }: LaunchedWorkflow,
  given: WorkflowReference | undefined,
  opened: Opened,
): Promise<Loaded | null> {
  const reference = given ?? (file === null ? null : resolve(opened.shelf.root, file));
  if (reference === null && format === "flow") {
    throw new Refusal(
      `The flow "${name}" was passed in by a program, and was not stored. Give it as "workflow" again.`,
    );
  }
  if (reference === null) return null;
  const workflow = await loadWorkflow(reference, opened.shelf).catch((error) => {
    if (format === "flow") throw error;
    opened.notify(`The run goes on with its workflow as it was. ${messageOf(error)}`);
    return null;
  });
  if (workflow && workflow.format !== format)
    throw new Refusal(`The run's workflow is "${name}", and not ${workflow.source}.`);
  return workflow;
}

/** What a run that is taken up again, or forked, takes from its workflow as that now is. */
export async function reprise(entries: readonly Entry[], given: WorkflowReference | undefined, opened: Opened) {
  const { workflow: stored, runsCommands, lineage = startOf(entries).id } = launchOf(entries);
  const earlier = stored as LaunchedWorkflow;
  const { format, name } = earlier;
  const { scope, original } = rootTermsOf(entries) as ChecklistTerms;
  const workflow = await reload(earlier, given, opened);
  // Masking its steps is also what makes the credentials in their commands known again.
  const digest = workflow ? digestOfSteps(workflow, opened) : earlier.digest;
  const settings = await readSettings(earlier, opened.shelf);
  for (const command of [settings.setup_script, settings.verification_script]) opened.maskCommand(command ?? null);
  const launched = { ...earlier, budget: workflow?.budget ?? earlier.budget };
  const asBegun = format === "markdown" && { file: `${name}.md`, text: await opened.objects.readText(original) };
  const begun = asBegun ? await loadWorkflow(asBegun, opened.shelf) : format === "flow" && workflow;

  /** The first steps of a fork, and how its launch differs. */
  async function remake(host: Host, commands: Commands) {
    const edited = await asItRuns(workflow as Loaded, scope);
    const reach = reachOf(edited);
    const launch = { workflow: { ...launched, digest }, runsCommands: runsCommands || runsAnyCommand(reach, commands) };
    return { steps: framed(await mount(edited, scope, host.run, host), reach.mayWrite), launch };
  }

  return {
    settings,
    launched,
    budget: await budgetFor(opened.budget, launched, opened.journal, entries),
    flows: workflow ? await flowsOf(workflow, scope, opened, lineage) : undefined,
    /** The steps of its text, which the kernel learns of only as their turn comes. */
    foreseen: begun ? pendingIn(begun).map(opened.maskStep) : [],
    /** Set if its steps are no longer those that the run began with. A flow shows that only as it runs. */
    edit: format !== "flow" && digest !== earlier.digest ? { digest, source: (workflow as Loaded).source } : null,
    remake: workflow && remake,
  };
}
