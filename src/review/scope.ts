import { matcherOf } from "./fence.ts";
import type { PlanEntry } from "./plan.ts";

/** A path that a workflow's author declared for a step. Unlike a Planner's, it may be a glob. */
export interface Declared extends PlanEntry {
  readonly isGlob?: boolean;
}

/** Declared paths as a literal plan, in which each glob stands for those of `touched` that it matches. */
export const expandDeclared = (declared: readonly Declared[], touched: readonly string[]): PlanEntry[] =>
  declared.flatMap(({ path, action, isGlob }) =>
    (isGlob ? touched.filter(matcherOf([path])) : [path]).map((match) => ({ path: match, action })),
  );
