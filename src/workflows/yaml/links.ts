import { Refusal } from "../../refusal.ts";
import type { JsonSchema, ValuePath } from "../../review/types.ts";
import { valueAt } from "../../review/values.ts";
import { suggest } from "../../schema/errors.ts";
import type { YamlStep } from "./schema.ts";

// How the steps of a YAML workflow refer to one another.

function schemaOf(step: YamlStep): JsonSchema | undefined {
  const gate = "verification" in step ? step.verification : undefined;
  if (gate?.type === "json_schema") return gate.schema;
  if (gate?.type === "verdict") return { properties: { verdict: {}, reason: {} } };
  if (step.type === "deterministic") return { properties: { exit_code: {}, stdout_tail: {}, stderr_tail: {} } };
  return "output" in step ? step.output : undefined;
}

/** A schema that is composed of others is given the benefit of the doubt. The run still checks the value. */
function describes(schema: unknown, [key, ...deeper]: ValuePath): boolean {
  if (schema === undefined) return false;
  if (key === undefined || ["$ref", "anyOf", "oneOf", "allOf"].some((word) => word in Object(schema))) return true;
  const item = () => valueAt(schema, ["prefixItems", key]) ?? valueAt(schema, ["items"]);
  return describes(typeof key === "number" ? item() : valueAt(schema, ["properties", key]), deeper);
}

/** All that a step waits for. `places` gives each id's place in the file. */
export function dependenciesOf(step: YamlStep, steps: readonly YamlStep[], places: Map<string, number>): string[] {
  function find(id: string, use: string): YamlStep {
    const found = steps[places.get(id) ?? -1];
    if (found) return found;
    throw new Refusal(`${use} "${id}", which is no step. ${suggest(id, [...places.keys()])}`);
  }
  function findEarlier(id: string, use: string): YamlStep {
    const found = find(id, use);
    if ((places.get(id) as number) < (places.get(step.id) as number)) return found;
    throw new Refusal(`${use} "${id}", which must come earlier in the file.`);
  }

  const listed = (step.dependsOn ?? []).map((id) => find(id, "It depends on").id);
  if (step.type === "human" || step.type === "review") return [...new Set(listed)];
  const bound = Object.entries(step.input ?? {}).map(([key, { step: id, path = [] }]) => {
    const source = findEarlier(id, `Its input "${key}" comes from`);
    if (path.length === 0 || describes(schemaOf(source), path)) return id;
    throw new Refusal(`Its input "${key}" is at ${path.join(".")}, but "${id}" declares no schema with that path.`);
  });
  const watched = (step.verification?.type === "steps_green" ? step.verification.ids : []).map((id) => {
    if (findEarlier(id, "Its gate names").type === "deterministic") return id;
    throw new Refusal(`Its gate names "${id}", which is not a deterministic step.`);
  });
  return [...new Set([...listed, ...bound, ...watched])];
}

/** Some steps that wait for one another, with the first repeated at the end. Null if there are none. */
export function findCycle(waits: ReadonlyMap<string, readonly string[]>): string[] | null {
  const blockers = new Map(Array.from(waits, ([id, others]) => [id, new Set(others)]));
  const dependents = new Map(Array.from(waits.keys(), (id) => [id, [] as string[]]));
  for (const [id, others] of waits) for (const other of others) dependents.get(other)?.push(id);
  const free = [...waits.keys()].filter((id) => blockers.get(id)?.size === 0);
  for (const id of free) {
    blockers.delete(id);
    for (const dependent of dependents.get(id) ?? []) {
      const left = blockers.get(dependent) as Set<string>;
      if (left.delete(id) && left.size === 0) free.push(dependent);
    }
  }
  // Each step that is left waits for another that is left, so following them must come round.
  const trail = new Set<string>();
  let [id] = blockers.keys();
  for (; id !== undefined && !trail.has(id); [id] = blockers.get(id) as Set<string>) trail.add(id);
  return id === undefined ? null : [...[...trail].slice([...trail].indexOf(id)), id];
}
