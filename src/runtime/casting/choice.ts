import type { StepSpec } from "../../kernel/types.ts";
import type { ModelAdapter } from "../../models/types.ts";
import { Refusal } from "../../refusal.ts";
import { STANCES, type Stance, stanceAt } from "../../review/advice.ts";
import { isAdvising } from "../../stages/adviser.ts";
import { votersOf } from "../../stages/consensus.ts";
import { seatOnPanel } from "../../stages/panel.ts";
import { shownId } from "../../stages/shared/names.ts";
import type { ConsensusTerms, ReviewTerms, Seat } from "../../stages/types/terms.ts";
import type { Config } from "../settings/config.ts";

// Whose say decides a step's agent: the caller's, then the workflow's, then the configuration's.

export const MODEL_ROLES = ["planner", "coder", "senior-reviewer", "documenter"];

/** An adapter, or the name of a preset. */
export type Choice = ModelAdapter | string;

export interface Casting {
  /** The path of a script, or its name and text. It then answers for every step. */
  readonly script?: string | { readonly file: string; readonly text: string } | undefined;
  /** For every step that `steps` does not name. */
  readonly model?: Choice | undefined;
  /** Of a consensus, where the caller has chosen them. */
  readonly stances?: readonly Stance[] | undefined;
  /** By step id or role. A list is a panel. */
  readonly steps?: Readonly<Record<string, Choice | readonly Choice[]>> | undefined;
}

/** One place where a model is called. */
export interface Part {
  readonly id: string;
  readonly seat: Seat | undefined;
}

export interface Chosen {
  readonly choice: Choice;
  /** In place of the preset's own. */
  readonly model?: string | undefined;
}

export const withoutCount = (id: string) => id.replace(/#\d+$/, "");

export const nameOf = (choice: Choice) => (typeof choice === "string" ? choice : String(choice.name ?? "custom"));

export const isPanel = <Member>(given: unknown): given is readonly Member[] => Array.isArray(given);

const isReview = ({ stage }: StepSpec) => stage === "senior-reviewer" || stage === "reviewer";

/** The entry for a step, for all steps of its name, for its panel or for its role. */
function entryFor<Entry>(entries: Readonly<Record<string, Entry>> = {}, { id, seat }: Part): Entry | undefined {
  const names = [shownId(id), seat?.panelOf].flatMap((name) => (name ? [name, withoutCount(name)] : []));
  const key = [...names, seat?.role].find((name) => name !== undefined && Object.hasOwn(entries, name));
  return key === undefined ? undefined : entries[key];
}

export function choose(part: Part, casting: Casting, config: Config): Chosen | undefined {
  const { agent, model, standsIn, panelOf, place } = part.seat ?? {};
  function single(given: Choice | readonly Choice[] | undefined): Choice | undefined {
    if (!isPanel<Choice>(given)) return given;
    if (place !== undefined) return given[place % given.length];
    const member = panelOf !== undefined && given.find((other) => nameOf(other) === agent);
    if (member) return member;
    if (panelOf !== undefined)
      throw new Refusal(`The panel has begun. Replace this member with --agent ${part.id}=NAME.`);
    throw new Refusal(`steps.${shownId(part.id)}: name one agent. Only a review that has not begun can have a panel.`);
  }
  const given = single(entryFor(casting.steps, part)) ?? casting.model;
  if (given !== undefined) return { choice: given };
  const named = agent ?? single(entryFor(config.steps, part));
  if (named === undefined && standsIn) return choose({ id: standsIn.step, seat: standsIn.seat }, casting, config);
  // A consensus is worth most among different models.
  const presets = Object.keys(config.agents ?? {});
  const spread = place !== undefined && presets.length > 1 ? presets[place % presets.length] : undefined;
  const choice = named ?? spread ?? config.defaultAgent;
  return choice === undefined ? undefined : { choice, model };
}

/** The members of a review step's panel, or nothing if one agent reviews. */
function panelFor(part: Part, own: ReviewTerms["panel"], casting: Casting, config: Config) {
  // An adapter for every step answers for each member, whereas one preset would only agree with itself.
  const given = entryFor(casting.steps, part) ?? (typeof casting.model === "string" ? casting.model : undefined);
  if (given !== undefined) return isPanel<Choice>(given) ? given.map(nameOf) : undefined;
  const wantsAll = own?.includes("*");
  if ((own && !wantsAll) || part.seat?.agent) return own;
  const configured = entryFor(config.steps, part);
  if (configured !== undefined) return isPanel<string>(configured) ? configured : undefined;
  const presets = Object.keys(config.agents ?? {});
  return wantsAll && presets.length > 0 ? presets : undefined;
}

/** A list has a member for each of its agents, unless it has only one, which then argues all three sides. */
function seatConsensus(step: StepSpec, prefix: string, casting: Casting, config: Config): StepSpec {
  const terms = step.terms as ConsensusTerms;
  const part = { id: prefix + step.id, seat: terms.seat };
  const panel = terms.panel?.includes("*") ? undefined : terms.panel;
  const list = entryFor(casting.steps, part) ?? panel ?? entryFor(config.steps, part);
  const count = isPanel(list) && list.length > 1 ? list.length : STANCES.length;
  const stances = casting.stances ?? Array.from({ length: count }, (_, place) => ({ stance: stanceAt(place) }));
  return { ...step, terms: { ...terms, panel, stances } };
}

export function seatPanel(step: StepSpec, prefix: string, casting: Casting, config: Config): StepSpec {
  if (step.stage === "consensus") return seatConsensus(step, prefix, casting, config);
  if (!isReview(step)) return step;
  const terms = (step.terms ?? {}) as ReviewTerms;
  const panel = panelFor({ id: prefix + step.id, seat: terms.seat }, terms.panel, casting, config);
  if (panel && (panel.length === 0 || new Set(panel).size < panel.length)) {
    throw new Refusal(`The panel of ${step.id} needs members, each with a name of its own.`);
  }
  return panel === terms.panel ? step : { ...step, terms: { ...terms, panel } };
}

/** None for a step that calls no model, and one for each member of a panel. */
export function partsOf(step: StepSpec): Part[] {
  const { id, stage } = step;
  const { seat, panel } = (step.terms ?? {}) as ReviewTerms;
  if (stage === "consensus") return votersOf(id, step.terms as ConsensusTerms).flatMap(partsOf);
  if (panel) return panel.map((agent) => ({ id: `${id}/${agent}`, seat: seatOnPanel(id, agent) }));
  return [...MODEL_ROLES, "agent", "reviewer", "panelist", "voter"].includes(stage) || isAdvising(stage)
    ? [{ id, seat }]
    : [];
}
