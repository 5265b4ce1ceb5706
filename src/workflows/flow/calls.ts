import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import type { StepSpec } from "../../kernel/types.ts";
import { Refusal } from "../../refusal.ts";
import type { JsonSchema } from "../../review/types.ts";
import { asText } from "../../review/values.ts";
import { checked } from "../../schema/checked.ts";
import { closedObject } from "../../schema/errors.ts";
import { command, duration, name, panel } from "../../schema/values.ts";
import type { AgentTerms, HumanTerms, Product } from "../../stages/types/terms.ts";
import { GateSchema, jsonSchema, type WrittenGate } from "../gates.ts";
import { attempts, COMMANDING, prose, RETRYING, SEATING, WORKING } from "../options.ts";
import { commandStep, type ModelOptions, modelStep, reviewStep, seatOf } from "../steps.ts";
import type { Defaults } from "../types.ts";
import { isFlow } from "./define.ts";
import type { AgentResult, AnyFlow, ChildResult, RunRecord } from "./types.ts";

// What each call in a flow's body asks for, and what it resolves to.

export interface Call {
  /** The step's id, unless an earlier call has taken it. */
  readonly label: string;
  step(id: string, gate: WrittenGate | undefined): StepSpec;
  resolve(product: Product): unknown;
  /** A schema that only its own code can check. */
  readonly schema?: StandardSchemaV1 | undefined;
  readonly child?: { readonly workflow: string | AnyFlow; readonly input: unknown };
}

const timeoutUpTo = (minutes: number) =>
  v.optional(
    v.pipe(
      v.union([v.pipe(v.number(), v.minValue(1)), duration], 'give milliseconds, or text such as "90s".'),
      v.maxValue(minutes * 60_000, `it may be ${minutes}m at most.`),
    ),
  );

const label = v.pipe(name, v.regex(/^[^\n]{1,200}$/, "give one line of at most 200 characters."));
const MODELLED = { ...SEATING, ...RETRYING, output: v.optional(v.unknown()) };

const Agent = closedObject({
  task: prose,
  ...MODELLED,
  ...WORKING,
  timeout: timeoutUpTo(60),
  workspace: v.optional(v.unknown()),
});
const Llm = closedObject({ label: v.optional(label, "llm"), ...MODELLED });
const Run = closedObject({
  label: v.optional(label, "run"),
  ...COMMANDING,
  timeout: timeoutUpTo(15),
  maxIterations: v.optional(attempts),
});
const Review = closedObject({ task: v.optional(prose), ...SEATING, panel: v.optional(panel) });
const Human = closedObject({ to: v.optional(name) });

const isStandard = (schema: unknown): schema is StandardSchemaV1 => "~standard" in Object(schema);

/** What a model is told of a schema. One that cannot describe itself is still enforced. */
function describeStandard(schema: StandardSchemaV1): JsonSchema {
  const standard: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = schema["~standard"];
  if (standard.vendor !== "valibot") return standard.jsonSchema?.input({ target: "draft-07" }) ?? {};
  return { ...toJsonSchema(schema as v.GenericSchema, { typeMode: "input", errorMode: "ignore" }) };
}

/** A step that calls a model, with its output's schema in either form. */
function modelCall(where: string, options: Omit<ModelOptions, "output"> & { output?: unknown }, defaults: Defaults) {
  const schema = isStandard(options.output) ? options.output : undefined;
  const output = schema ? undefined : checked(v.optional(jsonSchema), options.output, `${where}: output`);
  return {
    schema,
    step(id: string, gate: WrittenGate | undefined): StepSpec {
      const step = modelStep(id, { ...options, output, gate }, defaults);
      const terms = { ...(step.terms as AgentTerms), outlastsTimeout: options.timeoutMs !== undefined };
      if (!schema) return { ...step, terms };
      const gates = [{ type: "callback", name: "schema" } as const, ...terms.gates];
      return { ...step, terms: { ...terms, schema: describeStandard(schema), gates } satisfies AgentTerms };
    },
    /** The value has passed already. Validating it again applies the schema's transforms. */
    typed: async (value: unknown) => (schema ? Object(await schema["~standard"].validate(value)).value : value),
  };
}

const isTemplate = (given: unknown): given is TemplateStringsArray => Array.isArray(given) && "raw" in given;

export const callsWith = (defaults: Defaults) => ({
  agent(given: unknown, options: unknown): Call {
    const where = `f.agent("${String(given)}")`;
    const { task, timeout, ...rest } = checked(Agent, options, where);
    const { typed, ...call } = modelCall(
      where,
      { ...rest, kind: "agent", instruction: task, timeoutMs: timeout },
      defaults,
    );
    const folder = rest.cwd?.replace(/\/?$/, "/") ?? "";
    return {
      ...call,
      label: checked(label, given, where),
      resolve: async ({ value, produced = [], isTimedOut }): Promise<AgentResult> => ({
        completionReason: isTimedOut ? "timeout" : "success",
        summary: asText(value),
        artifacts: produced.map((path) => (path.startsWith(folder) ? path.slice(folder.length) : path)),
        ...(rest.output !== undefined && { output: await typed(value) }),
      }),
    };
  },

  llm(given: unknown, ...values: unknown[]): Call {
    const [prompt, options = {}] = isTemplate(given)
      ? [String.raw({ raw: given }, ...values.map(asText))]
      : [given, values[0]];
    const rest = checked(Llm, options, "f.llm");
    const instruction = checked(prose, prompt, "f.llm");
    const { typed, ...call } = modelCall("f.llm", { ...rest, kind: "llm", instruction }, defaults);
    return { ...call, label: rest.label, resolve: ({ value }) => typed(value) };
  },

  run(given: unknown, options: unknown = {}): Call {
    const { timeout, ...rest } = checked(Run, options, "f.run");
    const terms = { ...rest, command: checked(command, given, "f.run"), timeoutMs: timeout };
    return {
      label: rest.label,
      step: (id, gate) => commandStep(id, { ...terms, gate }),
      resolve({ value }): RunRecord | string {
        const { exit_code: exitCode, stdout_tail: stdout, stderr_tail: stderr } = Object(value);
        if (rest.onNonZero !== "record") return stdout;
        return { ok: exitCode === 0, exitCode, stdout, stderr, output: stdout + stderr };
      },
    };
  },

  review(given: unknown, options: unknown = {}): Call {
    const { task, panel: members, ...seating } = checked(Review, options, "f.review");
    return {
      label: checked(label, given, "f.review"),
      step: (id) => reviewStep(id, { instruction: task, panel: members, seat: seatOf(seating, defaults) }),
      resolve: ({ value }) => value,
    };
  },

  human(given: unknown, options: unknown = {}): Call {
    const question = checked(prose, given, "f.human");
    const terms: HumanTerms = { question, ...checked(Human, options, "f.human"), reportsNo: true };
    return { label: "human", step: (id) => ({ id, stage: "human", terms }), resolve: ({ value }) => value };
  },

  dispatch(given: unknown, input: unknown = null): Call {
    const name = checked(label, isFlow(given) ? given.name : given, "f.dispatch");
    const child = { workflow: isFlow(given) ? given : name, input: JSON.parse(JSON.stringify(input)) };
    return {
      label: name,
      child,
      // The host puts the child workflow's first step in this one's place.
      step: (id) => ({ id, stage: "child", terms: { input: child.input } }),
      resolve: ({ value, detail }): ChildResult<unknown> => ({
        name,
        completionReason: "success",
        ...(detail !== undefined && { completionDetail: detail }),
        output: value,
      }),
    };
  },
});

export type Verb = keyof ReturnType<typeof callsWith>;

const Reason = v.picklist(
  ["success", "declined", "step_failed", "needs_human"],
  ({ received }) => `a flow cannot end as ${received}. Give "success", "declined", "step_failed" or "needs_human".`,
);
const Detail = closedObject({ detail: v.optional(v.string()) });

export const declarationOf = (reason: unknown, options: unknown = {}) => ({
  reason: checked(Reason, reason, "f.done"),
  ...checked(Detail, options, "f.done"),
});

export function gateOf(given: unknown, id: string): WrittenGate {
  const gate = checked(GateSchema, given, `The gate of "${id}"`);
  if (gate.type === "steps_green")
    throw new Refusal("The steps_green gate is for YAML. A flow has each result itself.");
  return gate;
}
