import { parentsOf } from "../../review/paths.ts";
import { namer } from "../../stages/shared/names.ts";
import type { Call, Verb } from "./calls.ts";

/** Returns a function that gives each call of one body its step's id. */
export function callNamer(): (verb: Verb, call: Call) => string {
  const idFor = namer();
  let questions = 0;
  // The steps of a child, and the members of a panel, have ids beneath their parent's.
  const [parents, folders] = [new Set<string>(), new Set<string>()];
  return (verb, { label: name }) => {
    const id = idFor(verb === "human" ? `human-${++questions}` : name);
    for (const folder of parentsOf(id)) folders.add(folder);
    if (verb === "dispatch" || verb === "review") parents.add(id);
    const shared = [id, ...parentsOf(id)].find((folder) => parents.has(folder) && folders.has(folder));
    if (shared !== undefined)
      throw new Error(`Ids that start with "${shared}/" belong to the step "${shared}". Rename one.`);
    return id;
  };
}
