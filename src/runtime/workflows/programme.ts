import { relative, resolve } from "node:path";
import type { Budget } from "../../kernel/budget.ts";
import { isLive } from "../../kernel/step.ts";
import type { StepSpec } from "../../kernel/types.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { isAdvising } from "../../stages/adviser.ts";
import type { ChecklistTerms, Scope } from "../../stages/terms.ts";
import { framed } from "../../stages/workflow.ts";
import { isOpen, pendingIn } from "../../workflows/outline.ts";
import type { Lineup } from "../casting/cast.ts";
import type { Casting } from "../casting/choice.ts";
import type { Opened, Readied } from "../host.ts";
import type { History } from "../loop.ts";
import { paragraphs } from "../markdown.ts";
import { adviceIn } from "../pipeline-result.ts";
import { readRun } from "../stored.ts";
import { launchOf, type RunResult, rootTermsOf } from "../summary.ts";
import type { LaunchedWorkflow } from "../types.ts";
import { budgetFor } from "./budget.ts";
import { type Loaded, loadWorkflow, type WorkflowReference, withInput } from "./catalog.ts";
import type { FlowRunner } from "./flows.ts";
import { digestOf, mount } from "./mount.ts";
import { backgroundFrom, castingFor, descriptionIn, isPipeline, readRequest, scopeFor } from "./pipeline.ts";
import { readSettings, type ZenflowSettings } from "./zenflow.ts";

const MAX_INPUT_LENGTH = 100_000;

/** What a new run needs to know of its workflow. */
export interface Programme {
  readonly task: string;
  /** What the run is listed as. */
  readonly title: string;
  readonly casting: Casting;
  readonly lineup: Lineup;
  readonly mayWrite: boolean;
  /** It may run commands of its own, besides the project's. */
  readonly hasCommands: boolean;
  readonly settings: ZenflowSettings;
  readonly launched?: LaunchedWorkflow;
  readonly budget?: Budget;
  readonly flows?: FlowRunner | undefined;
  stepsFor(host: Readied): Promise<StepSpec[]>;
}

const runsCommand = ({ stage, terms }: StepSpec) =>
  stage === "command" || Object(terms).gates?.some((gate: object) => "command" in gate);

/** A pipeline's request may ask for an earlier run to go on instead. */
type Continuation = { readonly resumes: string; readonly casting: Casting } | { readonly reads: RunResult };

interface Asked {
  /** Redacted already. */
  readonly task: string;
  readonly input: unknown;
  /** The digest of an idempotency key. */
  readonly key: string | undefined;
}

export async function programmeFor(
  reference: WorkflowReference,
  asked: Asked,
  casting: Casting,
  opened: Opened,
): Promise<Programme | Continuation> {
  const workflow = await loadWorkflow(reference, opened.shelf);
  if (isPipeline(workflow)) return pipelineProgramme(workflow, asked, casting, opened);
  const { task, input } = asked;
  const scope: Scope = { prefix: "", task, input: checkInput(input, opened) };
  return programmeOf(workflow, scope, { title: task || workflow.name, casting }, opened);
}

async function pipelineProgramme(
  workflow: Loaded,
  { task, input, key }: Asked,
  caller: Casting,
  opened: Opened,
): Promise<Programme | Continuation> {
  const { journal, objects } = opened;
  const request = readRequest(opened.mask(input ?? {}), workflow);
  const casting = castingFor(request, caller, workflow);
  const described = paragraphs(task, descriptionIn(request));
  const earlier = request.continuation_id === undefined ? null : await readRun(journal, request.continuation_id);
  if (earlier?.workflow === workflow.name) {
    const entries = await journal.read(earlier.id);
    if (key !== undefined && entries.slice(1).some((entry) => launchOf([entry]).key === key)) return { reads: earlier };
    const isUnfinished = earlier.resumable || isLive(earlier.status);
    const advice = adviceIn(earlier);
    // The plan that was read is the plan that is built, so nothing is deliberated again.
    if (described === "" && !isUnfinished && request.auto_implement && advice.design) {
      const { folder, ...scope } = (rootTermsOf(entries) as ChecklistTerms).scope;
      return programmeOf(
        workflow,
        { ...scope, advice, input: { auto_implement: true } },
        { title: earlier.task, casting },
        opened,
      );
    }
    // The same question again is no follow-up. The models that it was first given still hold, unless it names others.
    if (described === "" || (isUnfinished && described === earlier.task)) {
      const named = Object.entries(launchOf(entries).steps ?? {}).filter(([, names]) => names !== null);
      const steps =
        casting.model === undefined
          ? casting.steps
          : { ...(Object.fromEntries(named) as Casting["steps"]), ...casting.steps };
      return { resumes: earlier.id, casting: { ...casting, steps } };
    }
  }
  const title = described || (earlier?.task ?? "");
  const background = earlier ? objects.putText(await backgroundFrom(earlier, journal)) : undefined;
  const scope = { ...(await scopeFor(request, title, opened)), prefix: "", background };
  return programmeOf(workflow, scope, { title, casting }, opened);
}

async function programmeOf(
  whole: Loaded,
  scope: Scope,
  given: Pick<Programme, "title" | "casting">,
  opened: Opened,
): Promise<Programme> {
  const workflow = await withInput(whole, scope.input, ({ stage }) => !scope.advice || !isAdvising(stage));
  for (const warning of workflow.warnings) opened.notify(warning);
  const pending = pendingIn(workflow).map(opened.maskStep);
  const settings = workflow.format === "markdown" ? await readSettings(opened.shelf) : {};
  // Any call of a flow may be one that only looks harmless in its text.
  const isUnforeseeable = workflow.format === "flow" || (workflow.format === "markdown" && isOpen(workflow));
  const mayWrite = isUnforeseeable || pending.some(({ writes }) => writes);
  const launched = describeLaunch(whole, opened);
  const steps = whole.outline.map(({ step }) => opened.maskStep(step));
  return {
    ...given,
    task: scope.task ?? "",
    lineup: { steps, pending, isOpen: isOpen(workflow), mayRehearse: workflow.isBuiltIn },
    mayWrite,
    hasCommands: pending.some(runsCommand) || (workflow.format === "flow" && isOpen(workflow)),
    settings,
    launched,
    budget: await budgetFor(opened.budget, launched, opened.journal, []),
    flows: await flowsOf(workflow, scope, opened),
    stepsFor: async (host) => framed(await mount(workflow, scope, host.run, host), mayWrite),
  };
}

/** The input is kept with the run, so it has to be plain data, and a credential in it would be lost to the mask. */
function checkInput(input: unknown, { mask }: Opened): unknown {
  const json = JSON.stringify(input);
  if (json === undefined) return undefined;
  if (json.length > MAX_INPUT_LENGTH) throw new Refusal(`The input is over ${MAX_INPUT_LENGTH} characters long.`);
  if (JSON.stringify(mask(input)) === json) return JSON.parse(json);
  throw new Refusal("The input holds a credential, and a run stores its input. Pass that in the environment instead.");
}

const digestOfSteps = ({ outline }: Loaded, { maskStep }: Opened) =>
  digestOf(outline.map(({ step }) => maskStep(step)));

function describeLaunch(workflow: Loaded, opened: Opened): LaunchedWorkflow {
  const { name, format, path, isBuiltIn, budget } = workflow;
  const file = path === null || isBuiltIn ? null : relative(opened.shelf.root, path);
  return { name, format, budget, file, isBuiltIn, digest: digestOfSteps(workflow, opened) };
}

async function flowsOf(workflow: Loaded, { task, input }: Scope, { shelf, config }: Opened) {
  if (workflow.format !== "flow") return undefined;
  const { FlowRunner } = await import("./flows.ts");
  return new FlowRunner(workflow, input ?? (task ? { task } : {}), shelf, config.timeout);
}

/**
 * What a resumed run takes from its workflow as that now is. Only a flow needs its file. Any other goes on from the
 * journal, and a file that is still there gives only its budget and the credentials in its commands.
 */
export async function programmeAgain(
  earlier: LaunchedWorkflow,
  given: WorkflowReference | undefined,
  entries: History["entries"],
  opened: Opened,
): Promise<
  Required<Pick<Programme, "settings" | "launched" | "budget">> &
    Pick<Programme, "flows"> & { readonly foreseen: readonly StepSpec[] }
> {
  const { file, format, name } = earlier;
  const rootTerms = rootTermsOf(entries) as ChecklistTerms;
  const reference = given ?? (file === null ? null : resolve(opened.shelf.root, file));
  if (format === "flow" && reference === null) {
    throw new Refusal(
      `The flow "${name}" was passed in by a program, and was not stored. Give it as "workflow" again.`,
    );
  }
  const loading = reference === null ? null : loadWorkflow(reference, opened.shelf);
  const workflow = await (format === "flow"
    ? loading
    : loading?.catch((error) => opened.notify(`The run goes on with its workflow as it was. ${messageOf(error)}`)));
  if (workflow && workflow.format !== format)
    throw new Refusal(`The run's workflow is "${name}", and not ${workflow.source}.`);
  // Masking its steps is also what makes the credentials in their commands known again.
  if (workflow && digestOfSteps(workflow, opened) !== earlier.digest && format !== "flow") {
    opened.notify(`The steps in ${workflow.source} have changed. This run keeps those that it began with.`);
  }
  const settings = format === "markdown" ? await readSettings(opened.shelf) : {};
  for (const command of [settings.setup_script, settings.verification_script]) opened.maskCommand(command ?? null);
  const launched = { ...earlier, budget: workflow?.budget ?? earlier.budget };
  const budget = await budgetFor(opened.budget, launched, opened.journal, entries);
  const flows = workflow ? await flowsOf(workflow, rootTerms.scope, opened) : undefined;
  const original = format === "markdown" && {
    file: `${name}.md`,
    text: await opened.objects.readText(rootTerms.original),
  };
  const begun = original ? await loadWorkflow(original, opened.shelf) : format === "flow" && workflow;
  return { settings, launched, budget, flows, foreseen: begun ? pendingIn(begun).map(opened.maskStep) : [] };
}
