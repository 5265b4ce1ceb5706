import * as v from "valibot";
import { checked } from "../../schema/checked.ts";
import { closedObject } from "../../schema/errors.ts";
import { name } from "../../schema/values.ts";
import { BudgetSchema } from "../budget.ts";
import type { Defaults, Workflow } from "../types.ts";
import { IGNORED_KEYS } from "../yaml/schema.ts";
import type { AnyFlow } from "./types.ts";

const Header = closedObject({
  budget: v.optional(BudgetSchema),
  use: v.optional(v.array(name, "write a list of paths.")),
  description: v.optional(v.string()),
  ...v.entriesFromList(IGNORED_KEYS, v.optional(v.unknown())),
});

/** `text` is the flow's file, if it has one. */
export async function loadFlow(
  flow: AnyFlow,
  source: string,
  text: string | null,
  defaults: Defaults,
): Promise<Workflow> {
  const header = checked(Header, flow.header, `${source}: the flow's header`);
  const { outline, isWhole } =
    text === null ? { outline: [], isWhole: false } : (await import("./scan.ts")).scanFlow(text, source, defaults);
  const warnings = IGNORED_KEYS.filter((key) => key in header).map((key) => `${source}: "${key}" has no effect here.`);
  const budget = header.budget ?? {};
  return { format: "flow", name: flow.name, source, flow, defaults, outline, isWhole, warnings, budget };
}
