import { relative } from "node:path";
import type { Budget } from "../../kernel/budget.ts";
import type { StepSpec } from "../../kernel/types.ts";
import { Refusal } from "../../refusal.ts";
import { isAdvising } from "../../stages/adviser.ts";
import type { Scope } from "../../stages/types/terms.ts";
import { framed } from "../../stages/workflow.ts";
import { abridgeList } from "../../text/display.ts";
import { paragraphs } from "../../text/markdown.ts";
import { warningsOf } from "../../workflows/lint.ts";
import { gatesOf, isOpen, pendingIn } from "../../workflows/outline.ts";
import type { Lineup } from "../casting/cast.ts";
import type { Casting } from "../casting/choice.ts";
import type { Readied } from "../host/carry-on.ts";
import type { Opened } from "../host/open.ts";
import { digestOf } from "../ids.ts";
import type { LaunchedWorkflow } from "../record/launch.ts";
import { launchIn, startOf } from "../record/launch.ts";
import type { RunResult } from "../record/result.ts";
import { readRun } from "../record/stored.ts";
import { budgetFor } from "./budget.ts";
import { type Loaded, loadWorkflow, type WorkflowReference, withInput } from "./catalog.ts";
import { type Sequel, sequelTo } from "./continuation.ts";
import type { FlowRunner } from "./flows.ts";
import { mount } from "./mount.ts";
import { backgroundFrom, castingFor, descriptionIn, isPipeline, readRequest, scopeFor } from "./pipeline.ts";
import { readSettings, type ZenflowSettings } from "./zenflow.ts";

const MAX_INPUT_LENGTH = 100_000;

/** What a new run needs to know of its workflow. */
export interface Programme {
  readonly task: string;
  /** What the run is listed as. */
  readonly title: string;
  readonly casting: Casting;
  readonly approvesPlans?: boolean | undefined;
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

const runsCommand = (step: StepSpec) => step.stage === "command" || gatesOf(step).some((gate) => "command" in gate);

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
  const request = readRequest(checkInput(opened.mask(input ?? {}), opened), workflow);
  const casting = castingFor(request, caller, workflow);
  const description = paragraphs(task, descriptionIn(request));
  const earlier = request.continuation_id === undefined ? null : await readRun(journal, request.continuation_id);
  const entries = earlier ? await journal.read(earlier.id) : [];
  if (earlier && key !== undefined && entries.slice(1).some(({ event }) => launchIn(event)?.key === key))
    return { reads: earlier };
  const sequel: Sequel = earlier
    ? sequelTo(earlier, entries, { workflow: workflow.name, description, request, casting })
    : { type: "run", request, casting };
  if (sequel.type === "read") return { reads: earlier as RunResult };
  if (sequel.type === "resume") return { resumes: (earlier as RunResult).id, casting: sequel.casting };

  const { advice } = sequel;
  const title = description || (earlier?.task ?? "");
  const background =
    earlier && !advice && !earlier.rehearsal
      ? objects.putText(await backgroundFrom(earlier, entries, journal))
      : undefined;
  const scope = { ...(await scopeFor(sequel.request, title, opened)), prefix: "", background, advice };
  const programme = await programmeOf(workflow, scope, { title, casting: sequel.casting }, opened);
  const { requirements, context_files } = sequel.request;
  const launched = {
    ...(programme.launched as LaunchedWorkflow),
    request: { requirements, context_files, ...scope.input },
  };
  // A person who wanted a say in the earlier run has one in this.
  return { ...programme, launched, approvesPlans: earlier ? startOf(entries).work.approvesPlans : undefined };
}

async function programmeOf(
  whole: Loaded,
  scope: Scope,
  given: Pick<Programme, "title" | "casting">,
  opened: Opened,
): Promise<Programme> {
  const workflow = await asItRuns(whole, scope);
  for (const warning of abridgeList(warningsOf(workflow))) opened.notify(warning);
  const pending = pendingIn(workflow).map(opened.maskStep);
  const settings = await readSettings(workflow, opened.shelf);
  const reach = reachOf(workflow);
  const launched = describeLaunch(whole, opened);
  const steps = whole.outline.map(({ step }) => opened.maskStep(step));
  return {
    ...given,
    task: scope.task ?? "",
    lineup: { steps, pending, isOpen: isOpen(workflow), mayRehearse: workflow.isBuiltIn },
    ...reach,
    settings,
    launched,
    budget: await budgetFor(opened.budget, launched, opened.journal, []),
    flows: await flowsOf(workflow, scope, opened),
    stepsFor: async (host) => framed(await mount(workflow, scope, host.run, host), reach.mayWrite),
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

export const digestOfSteps = (workflow: Loaded, { maskStep, mask }: Opened) =>
  digestOf([workflow.outline.map(({ step }) => maskStep(step)), workflow.format === "markdown" && mask(workflow.text)]);

/** Any call of a flow may be one that only looks harmless in its text. */
export function reachOf(workflow: Loaded): Pick<Programme, "mayWrite" | "hasCommands"> {
  const [pending, isFlow] = [pendingIn(workflow), workflow.format === "flow"];
  return {
    mayWrite: isFlow || isOpen(workflow) || pending.some(({ writes }) => writes),
    hasCommands: pending.some(runsCommand) || (isFlow && isOpen(workflow)),
  };
}

export const asItRuns = (whole: Loaded, { input, advice }: Scope) =>
  withInput(whole, input, ({ stage }) => !advice || !isAdvising(stage));

function describeLaunch(workflow: Loaded, opened: Opened): LaunchedWorkflow {
  const { name, format, path, isBuiltIn, budget } = workflow;
  const file = path === null || isBuiltIn ? null : relative(opened.shelf.root, path);
  return { name, format, budget, file, isBuiltIn, digest: digestOfSteps(workflow, opened) };
}

export async function flowsOf(workflow: Loaded, { task, input }: Scope, { shelf, config }: Opened, lineage?: string) {
  if (workflow.format !== "flow") return undefined;
  const { FlowRunner } = await import("./flows.ts");
  return new FlowRunner(workflow, input ?? (task ? { task } : {}), shelf, config.timeout, lineage);
}
