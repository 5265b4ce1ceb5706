import { match } from "ts-pattern";
import type { StepSpec } from "../kernel/types.ts";
import { Refusal } from "../refusal.ts";
import { asGlob } from "../review/fence.ts";
import { joinPath } from "../review/paths.ts";
import type { Declared } from "../review/scope.ts";
import type { JsonSchema } from "../review/types.ts";
import { VERDICT_SCHEMA } from "../review/values.ts";
import type { AgentTerms, CommandTerms, Gate, GatedTerms, ReviewTerms, Seat } from "../stages/types/terms.ts";
import type { WrittenGate } from "./gates.ts";
import type { COMMANDING, OptionsOf, RETRYING, SEATING, WORKING } from "./options.ts";
import type { Defaults } from "./types.ts";

// Every format builds its steps here, so that the same workflow makes the same decisions in each.

const DEFAULT_COMMAND_TIMEOUT_MS = 30_000;

interface Gated extends OptionsOf<typeof RETRYING> {
  readonly gate?: WrittenGate | undefined;
  readonly bindings?: GatedTerms["bindings"];
}

export interface ModelOptions extends Gated, OptionsOf<typeof SEATING & typeof WORKING> {
  readonly kind: "agent" | "llm";
  readonly instruction: string;
  readonly output?: JsonSchema | undefined;
  readonly timeoutMs?: number | undefined;
}

export interface CommandOptions extends Gated, OptionsOf<typeof COMMANDING> {
  readonly command: string;
  readonly timeoutMs?: number | undefined;
}

export function seatOf({ cli, model }: OptionsOf<typeof SEATING>, defaults: Defaults): Seat {
  if (model !== undefined && defaults.models && !defaults.models.includes(model)) {
    throw new Refusal(`flows.json does not allow the model "${model}". It allows ${defaults.models.join(", ")}.`);
  }
  return { agent: cli ?? defaults.cli, model };
}

function gatesOf({ gate, bindings }: Gated, kind: "agent" | "llm" | "command", cwd = ""): Gate[] {
  const misfit = (why: string): never => {
    throw new Refusal(`The ${gate?.type} gate ${why}`);
  };
  return match(gate)
    .returnType<Gate[]>()
    .with(undefined, () => [])
    .with({ type: "exit_code" }, () => (kind === "command" ? [] : misfit("is for commands alone.")))
    .with({ type: "steps_green" }, (green) => (kind === "command" ? [green] : misfit("is for commands alone.")))
    .with({ type: "verdict" }, (verdict) => (kind === "command" ? misfit("needs a model's answer.") : [verdict]))
    .with({ type: "artifact_exists" }, ({ type, path }) =>
      kind === "llm" ? misfit("needs a step that can write files.") : [{ type, path: joinPath(cwd, path) }],
    )
    .with({ type: "word_count_bounds" }, (bounds) =>
      (bounds.min ?? 0) > (bounds.max ?? Infinity) ? misfit('has a "min" above its "max".') : [bounds],
    )
    .with({ type: "references_input" }, (reference) =>
      bindings && !Object.hasOwn(bindings, reference.input_key)
        ? misfit(`looks for the input "${reference.input_key}", which the step does not have.`)
        : [reference],
    )
    .otherwise((other) => [other]);
}

export function modelStep(id: string, options: ModelOptions, defaults: Defaults = {}): StepSpec {
  const { kind, instruction, gate, output, permissions = {}, bindings, maxIterations = 1 } = options;
  const cwd = options.cwd?.replace(/^\.$|^\.\/$|\/$/, "") || undefined;
  const access = kind === "llm" ? "none" : permissions.accessPreset === "readonly" ? "read" : "write";
  const globs = permissions.fileGlobs?.map((path): Declared => ({ path, action: "edit", isGlob: true }));
  const implied = gate?.type === "json_schema" ? gate.schema : gate?.type === "verdict" ? VERDICT_SCHEMA : undefined;
  const terms: AgentTerms = {
    instruction,
    access,
    seat: {
      ...seatOf(options, defaults),
      timeoutMs: options.timeoutMs,
      retries: options.transportRetries,
      isOffline: permissions.networkAllowlist && true,
    },
    paths: (options.paths ?? globs) && [...(options.paths ?? []), ...(globs ?? [])],
    cwd,
    bindings,
    schema: output ?? implied,
    gates: [...(output ? [{ type: "json_schema" as const, schema: output }] : []), ...gatesOf(options, kind, cwd)],
    maxIterations,
  };
  return { id, stage: "agent", writes: access === "write", terms };
}

export function commandStep(id: string, options: CommandOptions): StepSpec {
  const { command, paths, gate, bindings, maxIterations = 1, timeoutMs = DEFAULT_COMMAND_TIMEOUT_MS } = options;
  if (gate?.type === "artifact_exists" && !paths) {
    throw new Refusal('The artifact_exists gate sees only the files that a command declares in "paths".');
  }
  const terms: CommandTerms = {
    command,
    timeoutMs,
    recordsFailure: options.onNonZero === "record" && gate?.type !== "exit_code",
    // A command cannot ask for more, so a folder covers the files that are in it already.
    paths: paths?.map((entry) =>
      entry.path.endsWith("/") && !entry.isGlob ? { ...entry, path: asGlob(entry.path), isGlob: true } : entry,
    ),
    bindings,
    gates: gatesOf(options, "command"),
    maxIterations,
  };
  return { id, stage: "command", writes: !!paths, terms };
}

export function reviewStep(id: string, { seat, ...rest }: ReviewTerms): StepSpec {
  const terms: ReviewTerms = { ...rest, seat: { ...seat, role: "senior-reviewer" } };
  return { id, stage: "reviewer", terms };
}
