import { match, P } from "ts-pattern";
import * as v from "valibot";
import type { StepSpec } from "../../kernel/types.ts";
import { faultAt, located, messageOf, Refusal } from "../../refusal.ts";
import { tellingIssue } from "../../schema/checked.ts";
import { describeIssue, pathOfIssue, suggest } from "../../schema/errors.ts";
import type { HumanTerms } from "../../stages/types/terms.ts";
import { readYaml, type YamlDocument } from "../../text/yaml.ts";
import { commandStep, modelStep, reviewStep, seatOf } from "../steps.ts";
import type { Defaults, Outlined, Workflow } from "../types.ts";
import { dependenciesOf, findCycle } from "./links.ts";
import { IGNORED_KEYS, MAX_STEPS, VERSION, type YamlFile, YamlSchema, type YamlStep } from "./schema.ts";

const HOSTED_KEYS = ["triggers", "communication"];
const HOSTED_STEPS = ["slack", "github", "linear"];
const MAX_CYCLE_SHOWN = 20;

export interface Surroundings {
  /** The names under `agents` in planbound.yaml. */
  readonly presets: readonly string[];
  readonly defaults: Defaults;
}

export function loadYaml(text: string, name: string, source: string, surroundings: Surroundings): Workflow {
  const document = readYaml(text, source);
  const file = readFile(document, source);
  const lineOf = (index: number) => document.lineOf(["steps", index]);
  const places = new Map<string, number>();
  for (const [index, { id }] of file.steps.entries()) {
    if (places.has(id)) throw faultAt(source, lineOf(index), `Two steps have the id "${id}". Rename one.`);
    places.set(id, index);
  }

  const outline = file.steps.map((given, index): Outlined => {
    const line = lineOf(index);
    try {
      const step = { ...stepOf(given, file, surroundings), dependsOn: dependenciesOf(given, file.steps, places) };
      return { name: given.id, agent: agentOf(given) ?? null, state: "pending", line, step };
    } catch (error) {
      throw faultAt(source, line, `In the step "${given.id}": ${messageOf(error)}`);
    }
  });
  const cycle = findCycle(new Map(outline.map(({ step }) => [step.id, step.dependsOn ?? []])));
  if (cycle) {
    const shown = cycle.slice(0, MAX_CYCLE_SHOWN).join(" → ");
    throw faultAt(source, lineOf(places.get(cycle[0] as string) as number), `These steps form a cycle: ${shown}.`);
  }
  const warnings = warningsOf(file).map(([path, message]) => located(source, document.lineOf(path), message));
  return { format: "yaml", name: file.name ?? name, source, outline, warnings, budget: file.budget ?? {} };
}

/** Says first what makes a file another kind of file, since each of its keys would be wrong. */
function readFile({ value, lineOf }: YamlDocument, source: string): YamlFile {
  const fault = (path: readonly unknown[], message: string) => faultAt(source, lineOf(path), message);
  const hosted = (path: readonly unknown[], what: string) =>
    fault(path, `${what} needs a hosted service, and Planbound runs locally. Remove it.`);
  const { version, steps } = Object(value);
  if (version !== VERSION) {
    const found = version === undefined ? 'There is no "version".' : `The "version" is ${JSON.stringify(version)}.`;
    throw fault(["version"], `${found} A workflow in YAML has "version: ${VERSION}" and a list of "steps".`);
  }
  const key = HOSTED_KEYS.find((known) => known in Object(value));
  if (key) throw hosted([key], `"${key}"`);
  const listed: unknown[] = Array.isArray(steps) ? steps : [];
  if (listed.length > MAX_STEPS) throw fault(["steps"], `There are more than ${MAX_STEPS} steps. Split it.`);
  for (const [index, step] of listed.map(Object).entries()) {
    const service = [...HOSTED_STEPS, ...HOSTED_KEYS].find((known) => known in step || step.type === known);
    if (service) throw hosted(["steps", index], `A "${service}" step`);
    if (step.transport === "relay") throw hosted(["steps", index, "transport"], '"transport: relay"');
  }

  const result = v.safeParse(YamlSchema, value);
  if (result.success) return result.output;
  const issue = tellingIssue(result.issues);
  throw fault(pathOfIssue(issue), describeIssue(issue));
}

const agentOf = (step: YamlStep) => ("agent" in step ? step.agent : undefined);

function seatingOf(step: YamlStep & { cli?: string; model?: string }, file: YamlFile, { presets }: Surroundings) {
  const name = agentOf(step);
  const { agents = {} } = file;
  const named = name !== undefined && Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (name !== undefined && !named && !presets.includes(name)) {
    const known = [...Object.keys(agents), ...presets];
    const hint = known.length > 0 ? suggest(name, known) : 'Define it under "agents".';
    throw new Refusal(`There is no agent "${name}", in this file or in planbound.yaml. ${hint}`);
  }
  return { cli: step.cli ?? named?.cli ?? name ?? file.cli, model: step.model ?? named?.model };
}

function stepOf(given: YamlStep, file: YamlFile, surroundings: Surroundings): StepSpec {
  const { defaults } = surroundings;
  return match(given)
    .returnType<StepSpec>()
    .with({ type: "deterministic" }, (step) =>
      commandStep(step.id, { ...step, gate: step.verification, bindings: step.input }),
    )
    .with({ type: P.union("agent", "llm") }, (step) => {
      if (step.output && step.verification) throw new Refusal('"output" is a gate itself. Remove "verification".');
      if (step.type === "agent" && step.timeoutMs !== undefined && (step.maxIterations ?? 1) > 1) {
        throw new Refusal('"timeoutMs" cannot go with a "maxIterations" above 1. Remove one.');
      }
      const instruction = step.type === "agent" ? step.instruction : step.prompt;
      const gating = { gate: step.verification, bindings: step.input, transportRetries: step.transportRetries ?? 1 };
      const options = { ...step, ...gating, ...seatingOf(step, file, surroundings), kind: step.type, instruction };
      return modelStep(step.id, options, defaults);
    })
    .with({ type: "human" }, ({ id, question, to }) => ({ id, stage: "human", terms: { question, to } as HumanTerms }))
    .with({ type: "review" }, (step) => {
      const { agents = {} } = file;
      // A member that this file defines is known elsewhere by what it is.
      const panel = step.panel?.map((name) =>
        Object.hasOwn(agents, name) ? Object.values(agents[name] as object).join("/") : name,
      );
      const seat = seatOf(seatingOf(step, file, surroundings), defaults);
      return reviewStep(step.id, { instruction: step.instruction, panel, seat });
    })
    .exhaustive();
}

type Warning = readonly [path: readonly unknown[], message: string];

function warningsOf(file: YamlFile): Warning[] {
  const ignoredIn = (holder: object, ...path: unknown[]) =>
    IGNORED_KEYS.filter((key) => key in holder).map((key): Warning => [[...path, key], `"${key}" has no effect here.`]);
  const selected = new Set(file.steps.flatMap((step) => [agentOf(step), ...(("panel" in step && step.panel) || [])]));
  const unused = Object.keys(file.agents ?? {}).filter((name) => !selected.has(name));
  return [
    ...ignoredIn(file),
    ...unused.map((name): Warning => [["agents", name], `No step selects the agent "${name}", so it is unused.`]),
    ...file.steps.flatMap((step, index) => {
      const warnings = ignoredIn(step, "steps", index);
      const warn = (message: string) => warnings.push([["steps", index], `The step "${step.id}" ${message}`]);
      if ("agent" in step && step.cli && step.model)
        warn(`overrides all of the agent "${step.agent}", which is unused.`);
      if ("recoveryMode" in step && step.recoveryMode !== "reset") {
        warn(`has "recoveryMode: ${step.recoveryMode}", but a lost call always starts again from a clean checkout.`);
      }
      return warnings;
    }),
  ];
}
