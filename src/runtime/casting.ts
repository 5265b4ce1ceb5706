import { relative, resolve } from "node:path";
import { createAdapter } from "../models/presets.ts";
import { REHEARSAL, type Script, scripted } from "../models/scripted.ts";
import type { ModelAdapter, Place } from "../models/types.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { suggest } from "../review/schema-errors.ts";
import type { Config } from "./config.ts";
import { parseDocument, readUserFile } from "./document.ts";
import { describePreset, findPreset } from "./presets.ts";
import type { Agent } from "./types.ts";

// Which agent plays which step.

const MODEL_STEPS = ["planner", "coder", "senior-reviewer", "documenter"];

/** An adapter, or the name of a preset. */
type Choice = ModelAdapter | string;

/** The caller's say, which outranks the configuration's. */
export interface Casting {
  /** The path of a script, which then answers for every step. */
  readonly script?: string | undefined;
  /** For every step that `steps` does not name. */
  readonly model?: Choice | undefined;
  readonly steps?: Readonly<Record<string, Choice>> | undefined;
}

/** A casting as the journal keeps it. An adapter cannot be stored, so null marks its place. */
export interface StoredCasting {
  /** The name that each step's agent came to have. */
  readonly names?: Readonly<Record<string, string>>;
  readonly script?: string | undefined;
  readonly model?: string | null | undefined;
  readonly steps?: Readonly<Record<string, string | null>>;
}

export interface Cast {
  readonly agents: ReadonlyMap<string, Agent>;
  /** Whether any step's replies come from anything but a script. */
  readonly isReal: boolean;
  /** What to tell the user before anything is spent. */
  readonly notices: readonly string[];
  readonly stored: StoredCasting;
}

function refuseUnknownStep(ids: readonly string[], complaint: (id: string) => string): void {
  const unknown = ids.find((id) => !MODEL_STEPS.includes(id));
  if (unknown === undefined) return;
  throw new Refusal(`${complaint(unknown)}, but no such step calls a model. ${suggest(unknown, MODEL_STEPS)}`);
}

async function loadScript(file: string): Promise<ModelAdapter> {
  const script = await parseDocument(readUserFile(file), file);
  try {
    return scripted(script as Script);
  } catch (error) {
    throw new Refusal(`${file}: ${messageOf(error)}`);
  }
}

/** An agent, with what it really is, by which two names for one model are recognised. */
interface Hired extends Agent {
  readonly identity: string;
}

async function hire(choice: Choice, config: Config, place: Place): Promise<Hired> {
  if (typeof choice === "string") {
    const preset = findPreset(choice, config.agents);
    const adapter = await createAdapter(choice, preset, place);
    const terms = { timeoutMs: preset.timeout ?? config.timeout, isReadOnly: preset.readOnly ?? false };
    return { name: choice, adapter, ...terms, identity: describePreset(preset) };
  }
  if (typeof choice?.complete !== "function") {
    throw new Refusal('The model has no "complete" method. Pass an adapter, such as scripted(script).');
  }
  // A misspelt reviewer would otherwise be replaced by the stand-in that approves everything.
  refuseUnknownStep(choice.steps ?? [], (id) => `The script has replies for "${id}"`);
  const name = String(choice.name ?? "custom");
  return { name, adapter: choice, timeoutMs: config.timeout, isReadOnly: false, identity: name };
}

/** Gives every step its agent, or refuses. It calls no model. */
export async function cast(casting: Casting, config: Config, place: Place): Promise<Cast> {
  const { script, model, steps = {} } = casting;
  refuseUnknownStep(Object.keys({ ...config.steps, ...steps }), (id) => `An agent is named for "${id}"`);
  const fromFile = script === undefined ? undefined : await loadScript(script);
  const choices = MODEL_STEPS.map((id) => fromFile ?? steps[id] ?? model ?? config.steps?.[id] ?? config.defaultAgent);

  const isRehearsal = choices.every((choice) => choice === undefined) && Object.keys(config.agents ?? {}).length === 0;
  const unfilled = isRehearsal ? [] : MODEL_STEPS.filter((_, index) => choices[index] === undefined);
  if (unfilled.length > 0) {
    throw new Refusal(
      `No agent is named for ${unfilled.join(", ")}. Add --agent NAME, or "defaultAgent" to planbound.yaml.`,
    );
  }

  const hired = new Map<Choice | undefined, Hired>();
  for (const choice of new Set(choices)) hired.set(choice, await hire(choice ?? scripted(REHEARSAL), config, place));
  const agents = new Map(MODEL_STEPS.map((id, index) => [id, hired.get(choices[index]) as Hired]));
  const isReal = [...hired.values()].some(({ adapter }) => !adapter.steps);
  const notices = isRehearsal ? [REHEARSAL_NOTICE] : isReal ? describeCast(agents) : [];
  const names = Object.fromEntries(Array.from(agents, ([id, { name }]) => [id, name]));
  return { agents, isReal, notices, stored: { ...store(casting, place.root), names } };
}

const REHEARSAL_NOTICE =
  "No model was called: this is a rehearsal with a built-in script, and it does not do the task.";

function describeCast(agents: ReadonlyMap<string, Hired>): string[] {
  const lines = Array.from(agents, ([id, { name, identity }]) => {
    return `  ${id.padEnd("senior-reviewer".length)}  ${name}${identity === name ? "" : ` (${identity})`}`;
  });
  const [author = "", reviewer = ""] = ["coder", "senior-reviewer"].map((id) => agents.get(id)?.identity);
  // One model is the same model through its maker's program or through its maker's API.
  const modelOf = (identity: string) => identity.replace(/^\w[\w-]*\//, "");
  const caution = "The reviewer is the same model that writes the code, so it is no second opinion.";
  return [["Agents:", ...lines].join("\n"), ...(modelOf(author) === modelOf(reviewer) ? [caution] : [])];
}

function store({ script, model, steps = {} }: Casting, root: string): StoredCasting {
  if (script !== undefined) return { script: relative(root, script) };
  const nameOf = (choice: Choice) => (typeof choice === "string" ? choice : null);
  return {
    model: model === undefined ? undefined : nameOf(model),
    steps: Object.fromEntries(Object.entries(steps).map(([id, choice]) => [id, nameOf(choice)])),
  };
}

/** The casting that a run last had, with the caller's changes. */
export function recast(stored: StoredCasting, changes: Casting, root: string): Casting {
  if (changes.script !== undefined || changes.model !== undefined) return changes;
  if (stored.script !== undefined) return changes.steps ? changes : { script: resolve(root, stored.script) };
  const steps = { ...stored.steps, ...changes.steps };
  if (stored.model === null || Object.values(steps).includes(null)) {
    throw new Refusal("The run's model was passed in by a program, and was not stored. Give it a model again.");
  }
  return { model: stored.model, steps: steps as Record<string, Choice> };
}
