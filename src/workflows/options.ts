import * as v from "valibot";
import { describeUnsafeName, withoutDotSlash } from "../review/paths.ts";
import { ACTIONS } from "../review/plan.ts";
import type { Declared } from "../review/scope.ts";
import { closedObject } from "../schema/errors.ts";
import { count, globs, name } from "../schema/values.ts";

// The options of a step, which are the same in YAML and in a flow.

const MAX_ITERATIONS = 100;

export const between = (least: number, most: number) => {
  const help = `give a number from ${least} to ${most}.`;
  return v.pipe(count, v.minValue(least, help), v.maxValue(most, help));
};

export const prose = v.pipe(
  v.string("write it as text."),
  v.check((text) => text.trim() !== "", "it is empty."),
);

const fromRoot = v.pipe(
  name,
  v.transform(withoutDotSlash),
  v.check(
    (path) => !describeUnsafeName(path.replace(/\/$/, "")) && !path.includes("\\"),
    ({ input }) => `"${input}" is no plain path from the repository's root. Separate folders with "/".`,
  ),
);

export const declaredPaths = v.array(
  v.pipe(
    v.union([fromRoot, closedObject({ path: fromRoot, action: v.optional(v.picklist(ACTIONS), "edit") })]),
    v.transform((given): Declared => {
      const entry = typeof given === "string" ? { path: given, action: "edit" as const } : given;
      return /\*|\{[^{}]*,/.test(entry.path) ? { ...entry, isGlob: true } : entry;
    }),
    v.check(
      ({ path, isGlob }) => !(isGlob && path.startsWith("!")),
      'a glob cannot start with "!". List only what may change.',
    ),
  ),
  "write a list of paths, such as [src/a.ts, src/b.ts].",
);

export const attempts = between(1, MAX_ITERATIONS);

export const RETRYING = { maxIterations: v.optional(attempts), transportRetries: v.optional(between(0, 10)) };

export const SEATING = { cli: v.optional(name), model: v.optional(name) };

export const WORKING = {
  paths: v.optional(declaredPaths),
  cwd: v.optional(v.union([v.picklist([".", "./"]), fromRoot])),
  recoveryMode: v.optional(v.picklist(["reset", "inspect", "manual"])),
  permissions: v.optional(
    closedObject({
      fileGlobs: v.optional(globs),
      networkAllowlist: v.optional(v.array(v.string(), "write a list of hosts.")),
      accessPreset: v.optional(v.picklist(["readonly", "readwrite"], 'write "readonly" or "readwrite".')),
    }),
  ),
};

export const COMMANDING = {
  paths: v.optional(declaredPaths),
  onNonZero: v.optional(v.picklist(["fail", "record"], 'write "fail" or "record".')),
};

export type OptionsOf<Entries extends v.ObjectEntries> = v.InferOutput<v.ObjectSchema<Entries, undefined>>;
