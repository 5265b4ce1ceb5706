import * as v from "valibot";
import { closedObject, oneKindOf } from "../../schema/errors.ts";
import { command, count, name, panel } from "../../schema/values.ts";
import { BudgetSchema } from "../budget.ts";
import { GateSchema, jsonSchema, valuePath } from "../gates.ts";
import { between, COMMANDING, prose, RETRYING, SEATING, WORKING } from "../options.ts";

export const VERSION = "0.1.0";
export const MAX_STEPS = 10_000;

const HOUR_MS = 3_600_000;

/** Other engines use these for hosted features. They are accepted, with a warning. */
export const IGNORED_KEYS = ["workspace", "tools", "surfaces", "memory", "requirements"] as const;
const IGNORED = v.entriesFromList(IGNORED_KEYS, v.optional(v.unknown()));

const id = v.pipe(
  name,
  v.check((text) => !/[\n#/]/.test(text), 'an id cannot hold "#", "/" or a line break.'),
);

const COMMON = { id, dependsOn: v.optional(v.array(name, "write a list of step ids, such as [build].")), ...IGNORED };

const GATED = {
  ...COMMON,
  ...RETRYING,
  input: v.optional(
    v.record(
      v.string(),
      closedObject({ step: name, path: v.optional(valuePath) }),
      "give each input a name, as in { count: { step: tally } }.",
    ),
  ),
  verification: v.optional(GateSchema),
};

const MODELLED = { ...GATED, ...SEATING, output: v.optional(jsonSchema), transport: v.optional(v.literal("direct")) };

const Step = oneKindOf([
  closedObject({
    type: v.literal("deterministic"),
    ...GATED,
    ...COMMANDING,
    command,
    timeoutMs: v.optional(between(1, 24 * HOUR_MS)),
    lease_ms: v.optional(count),
  }),
  closedObject({ type: v.literal("llm"), ...MODELLED, prompt: prose }),
  closedObject({
    type: v.literal("agent"),
    ...MODELLED,
    ...WORKING,
    instruction: prose,
    agent: v.optional(name),
    timeoutMs: v.optional(between(1, HOUR_MS)),
  }),
  closedObject({ type: v.literal("human"), ...COMMON, question: prose, to: v.optional(name) }),
  closedObject({
    type: v.literal("review"),
    ...COMMON,
    ...SEATING,
    instruction: v.optional(prose),
    agent: v.optional(name),
    panel: v.optional(panel),
  }),
]);

export const YamlSchema = closedObject({
  version: v.literal(VERSION),
  name: v.optional(name),
  description: v.optional(v.string("write it as text.")),
  cli: v.optional(name),
  agents: v.optional(v.record(v.string(), closedObject({ cli: name, model: name }), "list each agent under its name.")),
  budget: v.optional(BudgetSchema),
  steps: v.pipe(v.array(Step, "write a list of steps."), v.nonEmpty("there are none. Add a step.")),
  ...IGNORED,
});

export type YamlFile = v.InferOutput<typeof YamlSchema>;
export type YamlStep = YamlFile["steps"][number];
