import { current } from "immer";
import { match } from "ts-pattern";
import type { Finding, Outcome, StageStarted } from "../../kernel/types.ts";
import type { Subject } from "../../review/types.ts";
import { asText, textAt, valueAt } from "../../review/values.ts";
import type { Desk, Run } from "../types/index.ts";
import type { Gate, GatedTerms, Product } from "../types/terms.ts";
import { shownId } from "./names.ts";
import { again, done, ended } from "./outcomes.ts";
import { treeOf } from "./questions.ts";
import type { Answer, Move } from "./role.ts";
import { describeExit, testOf } from "./verification.ts";

// What agent steps and command steps share: their inputs, and the gates that their results must pass.

export type GateAsks = "check" | "run" | "test";

export const MAX_VERIFICATIONS = 3;

export interface GatedNotes {
  input: unknown;
  green: readonly string[];
  /** The result so far. Files and artifacts add up over attempts, since what was written stays. */
  product: Product;
  text: string;
  /** The gate that the result is at. Null until there is a result. */
  gate: number | null;
  /** How often the step's own gates have turned it down, and how often the project's verification has. */
  misses: number;
  unverified: number;
}

export const UNGATED: GatedNotes = {
  input: null,
  green: [],
  product: { value: null },
  text: "",
  gate: null,
  misses: 0,
  unverified: 0,
};

type GatedDesk = Desk<GatedTerms, GatedNotes>;

/** Notes what the step takes from those before it. Gives a finding if a binding leads nowhere. */
export function bindInputs({ terms, notes }: GatedDesk, { inputs = [] }: StageStarted): Finding | null {
  const start = terms.scope?.prefix.length;
  const values = new Map(inputs.map(({ step, output }) => [step.slice(start), valueAt(output, ["value"])]));
  notes.green = [...values].filter(([, value]) => valueAt(value, ["exit_code"]) === 0).map(([step]) => step);
  const bound = Object.entries(terms.bindings ?? {}).map(([key, { step, path }]) => {
    return [key, valueAt(values.get(step), path)] as const;
  });
  notes.input = terms.bindings ? Object.fromEntries(bound) : (terms.scope?.input ?? null);
  const missing = bound.find(([, value]) => value === undefined)?.[0];
  if (missing === undefined) return null;
  return { rule: "missing-input", path: null, message: `The input "${missing}" is not in the output that it names.` };
}

/** A command on the latest tree, with the artifacts and whatever earlier commands left. */
export const runOf = ({ work }: Desk, command: string, particulars: Partial<Run>): Run => ({
  type: "run",
  command,
  tree: treeOf(work),
  leftovers: work.leftovers ?? [],
  artifacts: work.artifacts ?? {},
  setup: work.commands.setup,
  timeoutMs: work.commands.timeoutMs,
  setupTimeoutMs: work.commands.timeoutMs,
  variables: {},
  claims: null,
  delayMs: 0,
  ...particulars,
});

/** Puts the noted result to its gates, from the one at `index` on. */
export function faceGates(given: GatedDesk, index = 0): Move<GateAsks> {
  // The gates must see what the step has written in this very turn.
  const desk = { ...given, work: current(given.next) };
  const { terms, notes, work } = desk;
  const gate = terms.gates[index];
  if (!gate) return conclude(desk, done(notes.product));
  notes.gate = index;
  const { value, produced = [], artifacts = {} } = notes.product;
  const written = Object.keys(artifacts).filter((path) => artifacts[path]);
  const { text, input, green } = notes;
  const subject: Subject = { value, text, input, green, produced: [...produced, ...written] };
  return match(gate)
    .returnType<Move<GateAsks>>()
    .with({ type: "subprocess_gate" }, ({ command, from_output: at }) => {
      const INPUT = textAt(subject, at);
      if (INPUT === undefined) return turnDown(desk, gate, `The output has nothing at ${at?.join(".")}.`);
      return runOf(desk, command, { variables: { INPUT, ...inputVariable(input) } });
    })
    .with({ type: "verification" }, ({ command }) => {
      // A check that was already failing may take several steps to mend. The last test still decides.
      const wasRed = command === work.commands.test && work.baseline?.passed === false;
      const isDue = work.written?.author === desk.id && work.written.tests !== "passed" && !wasRed;
      return (isDue && testOf({ ...work.commands, test: command }, treeOf(work))) || faceGates(desk, index + 1);
    })
    .otherwise((checked) => ({ type: "check", gate: checked, subject }));
}

export const inputVariable = (input: unknown): Run["variables"] =>
  input === null ? {} : { FLOWS_INPUT: JSON.stringify(input) };

export function hearGate(desk: GatedDesk, event: Answer<GateAsks>): Move<GateAsks> {
  const { terms, notes, work, next } = desk;
  const index = notes.gate as number;
  const gate = terms.gates[index] as Gate;
  if (event.type === "checked") return event.passed ? faceGates(desk, index + 1) : turnDown(desk, gate, event.message);
  if (event.exitCode !== 0) return turnDown(desk, gate, `The check ${describeExit(event.exitCode)}.`, event.log);
  // The same command on the same tree need not run again at the end.
  const isTheTest = gate.type === "verification" && gate.command === work.commands.test;
  if (isTheTest && next.written?.originalTests.length === 0 && next.written.changedCode.length === 0)
    next.written.tests = "passed";
  return faceGates(desk, index + 1);
}

/** Another attempt if one is left. Otherwise the step fails, and `resume` gives it all of its attempts again. */
export function turnDown(desk: GatedDesk, { type }: { type: string }, message: string, evidence?: string): Outcome {
  const { terms, notes, next } = desk;
  const isVerification = type === "verification";
  const rule = isVerification ? "verification-failed" : "gate-failed";
  const findings = [{ rule, path: null, message, ...(evidence && { evidence }) }];
  notes.gate = null;
  if (isVerification && next.written) next.written.tests = "failed";
  const hasMore = isVerification ? ++notes.unverified < MAX_VERIFICATIONS : ++notes.misses < terms.maxIterations;
  if (hasMore) return again(findings, notes.product);
  Object.assign(notes, { misses: 0, unverified: 0 });
  const reason = `Step ${shownId(desk.id)} did not pass its ${type} gate. ${message}`;
  return ended({ status: "failed", reason, resumable: true }, findings, notes.product);
}

/** A step that is later sent back starts with a clean slate. */
export function conclude({ notes }: GatedDesk, outcome: Outcome): Outcome {
  Object.assign(notes, UNGATED);
  return outcome;
}

export function noteResult({ notes }: GatedDesk, value: unknown, text = asText(value)): void {
  notes.product = { ...notes.product, value };
  notes.text = text;
}
