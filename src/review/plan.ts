import { foldersAbove, withoutDotSlash } from "./paths.ts";

export const ACTIONS = ["edit", "rewrite", "delete"] as const;
export type Action = (typeof ACTIONS)[number];

export interface PlanEntry {
  readonly path: string;
  readonly action: Action;
  /** Set on a lockfile that is planned because this manifest is. */
  readonly lockfileOf?: string;
}

export interface Plan {
  readonly summary: string;
  readonly paths: readonly PlanEntry[];
  readonly docs: readonly PlanEntry[];
}

/** It permits nothing. */
export const NO_PLAN: Plan = { summary: "", paths: [], docs: [] };

/** An entry as a Planner writes it. */
export type WrittenEntry = string | { readonly path: string; readonly action?: Action | undefined };

export const toPlanEntry = (entry: WrittenEntry): PlanEntry =>
  typeof entry === "string"
    ? { path: withoutDotSlash(entry), action: "edit" }
    : { path: withoutDotSlash(entry.path), action: entry.action ?? "edit" };

export const entriesOf = (plan: Plan): readonly PlanEntry[] => [...plan.paths, ...plan.docs];

export interface Permissions {
  covers(path: string, isNew: boolean): boolean;
  /** A folder entry grants no action, since it never reaches an existing file. */
  grants(action: Action, ...paths: readonly (string | undefined)[]): boolean;
}

/** Entries are literal, so each question is a few set look-ups however long the plan is. */
export function permissionsOf(...lists: (readonly WrittenEntry[])[]): Permissions {
  const [listed, granted] = [new Set<string>(), new Set<string>()];
  for (const entries of lists) {
    for (const entry of entries) {
      const { path, action } = toPlanEntry(entry);
      listed.add(path);
      if (action !== "edit") granted.add(`${action} ${path}`);
    }
  }
  return {
    covers: (path, isNew) =>
      listed.has(path) || (isNew && foldersAbove(path).some((folder) => folder !== "" && listed.has(`${folder}/`))),
    grants: (action, ...paths) =>
      granted.size > 0 && paths.some((path) => path !== undefined && granted.has(`${action} ${path}`)),
  };
}

/** The entries that no changed path falls under. */
export function untouchedEntries(entries: readonly PlanEntry[], changed: readonly string[]): string[] {
  const touched = new Set(changed.flatMap((path) => [path, ...foldersAbove(path).map((folder) => `${folder}/`)]));
  return [...new Set(entries.map(({ path }) => path))].filter((path) => !touched.has(path));
}
