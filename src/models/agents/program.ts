import * as v from "valibot";
import type { Exit } from "../../process/supervise.ts";
import type { Fault } from "../failure.ts";
import type { CliPreset } from "../types.ts";
import type { Spend } from "../usage.ts";

/** What differs between agent CLIs. The driver does the rest. */
export interface Program {
  readonly npmPackage: string;
  readonly tools: Toolbox;
  /** What it prints when asked to continue a conversation that it does not know. */
  readonly unknownConversation: RegExp;
  /** Files at the repository's root that it would obey and has no switch against. They are hidden while it runs. */
  readonly obeys?: readonly string[];
  /** Why it cannot work as configured, and the fix, as the rest of a sentence that starts with the agent's name. */
  objection?(preset: CliPreset, env: NodeJS.ProcessEnv): string | undefined;
  start(call: Call): Run;
}

/** The default tools of each kind, by the program's own names. */
export interface Toolbox {
  readonly read: readonly string[];
  readonly edit: readonly string[];
  readonly run: readonly string[];
  /** Off unless a preset names them, but safe in a read-only step. */
  readonly web: readonly string[];
}

export interface Call {
  readonly model: string | undefined;
  readonly dir: string;
  readonly mayEdit: boolean;
  readonly isOffline?: boolean | undefined;
  /** The only tools to offer. */
  readonly tools: readonly string[];
  /** The preset's own arguments. */
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly resume: Conversation | null;
  /** An empty folder outside the checkout, removed after the call. */
  readonly scratch: string;
  /** Reports that a tool is at work, with its arguments as the program gives them. */
  usingTool(name: string, input: unknown): void;
  /** Reports a finished use of a tool, with its error if it failed. */
  usedTool(name: string, error?: string): void;
  /** Ends the program, which would otherwise go on retrying for minutes. */
  giveUp(fault: Fault): void;
}

export interface Conversation {
  readonly id: string;
  /** For a program that reports only running totals. */
  readonly totals?: unknown;
}

/** One start of the program: its command line, and a reader of what it prints. */
export interface Run {
  readonly args: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  onStdoutLine(line: string): void;
  onStderrLine?(line: string): void;
  conclude(exit: Exit): Outcome;
}

export interface Outcome {
  /** Left out if the program ended without saying how the call went. */
  readonly ending?: { readonly text: string; readonly finish: "stop" | "length" } | { readonly fault: Fault };
  /** Null if unknown. */
  readonly spends: readonly Spend[] | null;
  /** Its own figure for the whole call, which counts only if `spends` is null. */
  readonly costUsd?: number | undefined;
  readonly conversation?: Conversation | undefined;
}

export const flag = (name: string, value: string | undefined): string[] => (value === undefined ? [] : [name, value]);

/** A field that success does not depend on. Another version may omit it or reshape it, and its event still counts. */
export const maybe = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

export const textOr = (fallback: string) => v.fallback(v.string(), fallback);

export const count = v.pipe(v.number(), v.minValue(0));

/** Of cached or reasoning tokens, which go unmentioned where there are none. */
export const extraCount = v.fallback(count, 0);

/** Reads lines of JSON, and skips those that do not fit: programs gain new kinds of event with every release. */
export function events<Schema extends v.GenericSchema>(
  schema: Schema,
  onEvent: (event: v.InferOutput<Schema>) => void,
): (line: string) => void {
  const Line = v.pipe(v.string(), v.parseJson(), schema);
  return (line) => {
    const { success, output } = v.safeParse(Line, line);
    if (success) onEvent(output as v.InferOutput<Schema>);
  };
}
