import * as v from "valibot";
import { parse as parseYaml } from "yaml";
import type { StepSpec } from "../../kernel/types.ts";
import { faultAt, located, messageOf, Refusal } from "../../refusal.ts";
import { checked } from "../../schema/checked.ts";
import { nearest, suggest } from "../../schema/errors.ts";
import { panel } from "../../schema/values.ts";
import { ADVISERS, isAdvising } from "../../stages/adviser.ts";
import { MAX_ATTEMPTS } from "../../stages/shared/questions.ts";
import type { HumanTerms, ReviewTerms } from "../../stages/types/terms.ts";
import { SEVEN_STAGES } from "../../stages/workflow.ts";
import { GateSchema } from "../gates.ts";
import { attempts, declaredPaths } from "../options.ts";
import { modelStep, reviewStep } from "../steps.ts";
import { CONDITIONS, type Entry } from "./parse.ts";

// What a step's comments mean.

const STAGES = SEVEN_STAGES.filter(({ id, always }) => id !== "baseline" && !always);
const ROLES = [...STAGES.map(({ id }) => id), "reviewer", "human", "consensus", ...Object.keys(ADVISERS)];

/** A comma within braces is part of a glob. */
const listOf = (text: string) =>
  text.split(/,(?![^{}]*\})/).flatMap((item) => item.trim().replace(/^`(.*)`$/, "$1") || []);

function withAction(item: string) {
  const [, path, action] = /^(.*\S)\s+\((edit|rewrite|delete)\)$/i.exec(item) ?? [];
  return action ? { path, action: action.toLowerCase() } : item;
}

function readGate(text: string): unknown {
  try {
    return /^\w+$/.test(text) ? { type: text.toLowerCase() } : parseYaml(text, { logLevel: "error" });
  } catch (error) {
    throw new Refusal(`gate: write it as { type: …, … }, with text in quotes. ${messageOf(error).split("\n")[0]}`);
  }
}

const role = v.picklist(ROLES, ({ input }) => `"${input}" is unknown. ${suggest(String(input), ROLES)}`);

const READERS = {
  agent: (text: string) => text,
  role: (text: string) => checked(role, text.toLowerCase().replace(/\s+/g, "-"), "role"),
  paths: (text: string) => checked(declaredPaths, listOf(text).map(withAction), "paths"),
  gate: (text: string) => checked(GateSchema, readGate(text), "gate"),
  attempts: (text: string) => checked(attempts, Number(text), "attempts"),
  panel: (text: string) => checked(panel, listOf(text), "panel"),
};

type Key = keyof typeof READERS;
type Directives = { -readonly [K in Key]?: ReturnType<(typeof READERS)[K]> };

const KEYS = Object.keys(READERS);

export const agentOf = ({ comments }: Entry) => comments.find(({ key }) => key === "agent")?.value ?? null;

function directivesOf({ name, comments }: Entry, source: string): Directives {
  const directives: Record<string, unknown> = {};
  for (const { key, value, line } of comments.filter((comment) => KEYS.includes(comment.key))) {
    const fault = (message: string) => faultAt(source, line, `In the step "${name}", ${message}`);
    if (value === "") throw fault(`the "${key}" comment is empty. Fill it in, or remove it.`);
    if (key in directives && key !== "agent") throw fault(`there is a second "${key}" comment. Keep one.`);
    try {
      directives[key] ??= READERS[key as Key](value);
    } catch (error) {
      throw fault(messageOf(error));
    }
  }
  return directives;
}

export function describeOddComments({ name, comments }: Entry, source: string): string[] {
  const [first, ...others] = comments.filter(({ key }) => key === "agent");
  const repeated = others.map(({ line, value }) =>
    located(source, line, `The step "${name}" names a second agent, "${value}". It uses "${first?.value}".`),
  );
  const misspelt = comments.flatMap(({ key, line }) => {
    const meant = !KEYS.includes(key) && !CONDITIONS.includes(key) && nearest(key, [...KEYS, ...CONDITIONS]);
    return meant ? located(source, line, `The comment "${key}" does nothing. Did you mean "${meant}"?`) : [];
  });
  return [...repeated, ...misspelt];
}

/** The comments that each kind of step can use, besides "role". */
function keysFor(kind: string): readonly string[] {
  if (kind === "agent") return ["agent", "paths", "gate", "attempts"];
  if (kind.endsWith("reviewer") || kind === "consensus") return ["agent", "panel"];
  return ["planner", "coder", "documenter"].includes(kind) || isAdvising(kind) ? ["agent"] : [];
}

export function stepOf(id: string, entry: Entry, source: string): StepSpec {
  const { role: given, ...directives } = directivesOf(entry, source);
  const { agent, paths, gate, attempts: maxIterations, panel: members } = directives;
  const kind = given ?? (members ? "reviewer" : "agent");
  const fault = (message: string) => faultAt(source, entry.line, `In the step "${entry.name}": ${message}`);
  const unusable = Object.keys(directives).find((key) => !keysFor(kind).includes(key));
  if (unusable) throw fault(`a ${kind} step has no use for "${unusable}". Remove that comment.`);
  if (agent && members) throw fault('give it an "agent" or a "panel", not both.');

  const text = entry.body
    .join("\n")
    .trim()
    .replace(/(?:^|\n)-{3,}$/, "")
    .trim();
  if (kind === "human") return { id, stage: kind, terms: { question: text || entry.name } satisfies HumanTerms };
  // A role says what to do, and a name of one word adds nothing to that.
  const instruction = kind !== "agent" && !/\s/.test(entry.name) ? text : `${entry.name}\n\n${text}`.trim();
  const terms: ReviewTerms = { instruction, seat: { agent, role: kind }, panel: members };
  if (kind === "reviewer") return reviewStep(id, { ...terms, sendsBack: true });
  if (isAdvising(kind)) return { id, stage: kind, terms };
  const stage = STAGES.find((known) => known.id === kind);
  if (stage) return { ...stage, id, dependsOn: [], terms };
  try {
    const step = modelStep(id, { kind: "agent", instruction, cli: agent, paths, gate, maxIterations });
    return { ...step, maxReturns: MAX_ATTEMPTS - 1 };
  } catch (error) {
    throw fault(messageOf(error));
  }
}

const NEEDS: Readonly<Record<string, string>> = {
  coder: "planner",
  tester: "writer",
  documenter: "tester",
  consensus: "brainstormer",
  decider: "brainstormer",
  architect: "brainstormer",
};

/** Nothing but a person may come between a proposal and its writing, or the batch would be written over other work. */
export function refuseDisorder(steps: readonly { entry: Entry; step: StepSpec }[], source: string): void {
  const active = steps.filter(({ step }) => step.stage !== "human");
  const stages = active.map(({ step }) => step.stage);
  const BATCH = ["coder", "senior-reviewer", "writer"];
  for (const [index, { entry, step }] of active.entries()) {
    const fault = (need: string) => faultAt(source, entry.line, `The ${step.stage} step "${entry.name}" needs ${need}`);
    const start = index - BATCH.indexOf(step.stage);
    if (
      BATCH.includes(step.stage) &&
      String(stages.slice(Math.max(0, start), start + BATCH.length)) !== String(BATCH)
    ) {
      throw fault(`to be one of three pending steps in a row, with the roles ${BATCH.join(", ")}.`);
    }
    const needed = NEEDS[step.stage];
    if (needed && !stages.slice(0, index).includes(needed)) throw fault(`a pending ${needed} step before it.`);
  }
}
