import { match } from "ts-pattern";
import { adopt } from "./shared/names.ts";
import { delegate, done } from "./shared/outcomes.ts";
import { defineRole } from "./shared/role.ts";
import type { GraphTerms, Product } from "./types/terms.ts";

/** Conducts a workflow whose steps are all known at its start. Its result is that of the last step that none builds on. */
export const graph = defineRole<"delegated", GraphTerms>((event, { terms: { steps, scope } }) =>
  match(event)
    .with({ type: "started" }, () => delegate(steps.map((step) => adopt(step, scope))))
    .with({ type: "children-done" }, ({ outputs }) => {
      const builtOn = new Set(steps.flatMap(({ dependsOn }) => dependsOn));
      const last = outputs[steps.findLastIndex(({ id }) => !builtOn.has(id))]?.output as Product;
      return done({ value: last.value } satisfies Product);
    })
    .exhaustive(),
);
