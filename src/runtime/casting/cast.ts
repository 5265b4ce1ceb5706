import type { StepSpec } from "../../kernel/types.ts";
import { createAdapter } from "../../models/presets.ts";
import { REHEARSAL, type Script, scripted } from "../../models/scripted.ts";
import type { ModelAdapter, Place } from "../../models/types.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { ownId, shownId } from "../../stages/shared/names.ts";
import type { AgentTerms } from "../../stages/types/terms.ts";
import { abridgeList } from "../../text/display.ts";
import type { Agent, Cast } from "../host/types.ts";
import type { Config } from "../settings/config.ts";
import { parseDocument, readUserFile } from "../settings/document.ts";
import { describePreset, findPreset } from "../settings/presets.ts";
import { type Casting, type Chosen, choose, nameOf, type Part, partsOf, seatPanel } from "./choice.ts";
import { describeUnusedNames, named, refuseUnknownSteps } from "./names.ts";
import { describeCast, REHEARSAL_NOTICE } from "./notices.ts";
import { type StoredCasting, storeCasting } from "./stored.ts";

/** What is known of a run's steps before it goes on. */
export interface Lineup {
  /** All that have names, and those of them that may still run. */
  readonly steps: readonly StepSpec[];
  readonly pending: readonly StepSpec[];
  /** More may be added as it runs. */
  readonly isOpen: boolean;
  /** Only a built-in workflow has a script of its own to fall back on. */
  readonly mayRehearse: boolean;
}

export interface ReadyCast extends Cast {
  /** Whether it is known by now that some replies may come from anything but a script. */
  readonly isReal: boolean;
  /** What to tell the user before anything is spent. */
  readonly notices: readonly string[];
  readonly stored: StoredCasting;
  readonly lineup: Lineup;
}

interface Hired extends Agent {
  /** What it really is, by which two names for one model are recognised. */
  readonly identity: string;
  /** Nothing can be known of what a program of the user's own reaches. */
  readonly isCommand: boolean;
}

interface Site extends Place {
  /** There are files on disk. */
  readonly canLend: boolean;
  /** The run goes on on other machines, so this one needs no agent's program or key. */
  readonly isElsewhere?: boolean;
}

const ABSENT: ModelAdapter = { complete: () => Promise.reject(new Error("The agent is on another machine.")) };

async function loadScript(given: NonNullable<Casting["script"]>): Promise<ModelAdapter> {
  const [file, bytes] =
    typeof given === "string" ? [given, readUserFile(given)] : [given.file, Buffer.from(given.text)];
  const script = await parseDocument(bytes, file);
  try {
    return scripted(script as Script);
  } catch (error) {
    throw new Refusal(`${file}: ${messageOf(error)}`);
  }
}

async function hire({ choice, model }: Chosen, config: Config, place: Site): Promise<Hired> {
  if (typeof choice === "string") {
    const preset = findPreset(choice, config.agents, model);
    const name = model === undefined ? choice : `${choice}/${model}`;
    const adapter = place.isElsewhere ? ABSENT : await createAdapter(name, preset, place);
    const terms = { timeoutMs: preset.timeout ?? config.timeout, isReadOnly: preset.readOnly ?? false };
    return { name, adapter, ...terms, identity: describePreset(preset), isCommand: "command" in preset };
  }
  if (typeof choice?.complete !== "function") {
    throw new Refusal('The model has no "complete" method. Pass an adapter, such as scripted(script).');
  }
  const name = nameOf(choice);
  return { name, adapter: choice, timeoutMs: config.timeout, isReadOnly: false, identity: name, isCommand: false };
}

const unfilled = (parts: readonly Part[]) =>
  new Refusal(
    `No agent is named for ${abridgeList(parts.map(({ id }) => shownId(id))).join(", ")}. Add --agent NAME, or "defaultAgent" to planbound.yaml.`,
  );

/** The Planner that steps without paths call on, if it has an agent of its own. */
const PLANNING: Part = { id: ownId("planner"), seat: { role: "planner" } };
const needsPlanning = ({ stage, writes, terms }: StepSpec) =>
  stage === "agent" && writes && !(terms as AgentTerms).paths;

/** Gives every known step its agent, or refuses. It calls no model. */
export async function cast(casting: Casting, lineup: Lineup, config: Config, place: Site): Promise<ReadyCast> {
  const seated = (step: StepSpec, prefix = "") => seatPanel(step, prefix, casting, config);
  const isUncast =
    (casting.script ?? casting.model ?? config.defaultAgent) === undefined &&
    Object.keys({ ...casting.steps, ...config.steps, ...config.agents }).length === 0;
  const isRehearsal = lineup.mayRehearse && isUncast;
  const script = isRehearsal
    ? scripted(REHEARSAL)
    : casting.script === undefined
      ? null
      : await loadScript(casting.script);
  const chosenFor = (part: Part) => (script ? { choice: script } : choose(part, casting, config));

  const hiring = new Map<unknown, Promise<Hired>>();
  async function agentFor(part: Part): Promise<Hired> {
    const chosen = chosenFor(part);
    if (!chosen) throw unfilled([part]);
    const key = typeof chosen.choice === "string" ? `${chosen.choice}\0${chosen.model}` : chosen.choice;
    if (!hiring.has(key)) hiring.set(key, hire(chosen, config, place));
    const agent = await (hiring.get(key) as Promise<Hired>);
    const unfit = (why: string) => new Refusal(`The agent "${agent.name}" ${why}`);
    if (agent.adapter.usesCheckout && !place.canLend) throw unfit("works on files on disk. Use gitWorkspace.");
    if (agent.isCommand && part.seat?.isOffline) {
      throw unfit(`is a command, which cannot be held to the "networkAllowlist" of ${shownId(part.id)}.`);
    }
    return agent;
  }

  const known = lineup.steps.flatMap((step) => partsOf(seated(step)));
  // The configuration serves every workflow, so it may well name the steps of another.
  refuseUnknownSteps(Object.keys(config.steps ?? {}), known, true, named);
  const unusedNames = describeUnusedNames(casting, known, lineup.isOpen);

  const pending = lineup.pending.map((step) => seated(step));
  const isPlannedApart =
    pending.some(needsPlanning) && choose(PLANNING, { steps: casting.steps }, { ...config, defaultAgent: undefined });
  const parts = [...pending.flatMap(partsOf), ...(isPlannedApart ? [PLANNING] : [])];
  const vacant = parts.filter((part) => !chosenFor(part));
  if (vacant.length > 0) throw unfilled(vacant);
  const agents = new Map<string, Hired>();
  for (const part of parts) agents.set(part.id, await agentFor(part));

  const given = script ? [script] : [casting.model, ...Object.values(casting.steps ?? {})].flat();
  const isScript = (choice: (typeof given)[number]) => typeof choice === "object" && !!choice?.steps;
  for (const adapter of new Set(isRehearsal ? [] : (given.filter(isScript) as ModelAdapter[]))) {
    refuseUnknownSteps(adapter.steps ?? [], known, lineup.isOpen, (name) => `The script has replies for "${name}"`);
  }
  const standby = script || !lineup.isOpen ? [] : [...given, casting.model ?? config.defaultAgent];
  const isReal =
    [...agents.values()].some(({ adapter }) => !adapter.steps) || standby.some((choice) => choice && !isScript(choice));
  const names = Object.fromEntries(Array.from(agents, ([id, { name }]) => [id, name]));
  return {
    agentFor: (id, seat) => agentFor({ id, seat }),
    seatPanel: seated,
    mayName: (agent) => !!script || casting.model !== undefined || Object.hasOwn(config.agents ?? {}, agent),
    isReal,
    lineup,
    notices: [
      ...(isRehearsal ? [REHEARSAL_NOTICE] : isReal && agents.size > 0 ? describeCast(agents, pending) : []),
      ...unusedNames,
    ],
    stored: { ...storeCasting(casting, place.root), names, ...(isRehearsal && { isRehearsal }) },
  };
}
