import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Action } from "../../review/plan.ts";
import type { CheckableGate, JsonSchema, ValuePath } from "../../review/types.ts";
import type { Review } from "../../stages/types/index.ts";

// What a flow's author sees.

export type GateConfig =
  | Exclude<CheckableGate, { readonly type: "steps_green" }>
  | { readonly type: "exit_code" }
  | { readonly type: "subprocess_gate"; readonly command: string; readonly from_output?: ValuePath };

/** A step of the run. If it fails, the run ends, and the promise never settles. */
export interface Step<Value> extends Promise<Value> {
  /** A step has one gate, which is set before the step is awaited. */
  gate(config: GateConfig): Promise<Value>;
  gate(predicate: (value: Value) => boolean | Promise<boolean>, because?: string): Promise<Value>;
}

export type OutputSchema = StandardSchemaV1 | JsonSchema;

interface Primitives {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type ObjectOf<Properties, Required> = {
  -readonly [Key in keyof Properties as Key extends Required ? Key : never]: Described<Properties[Key]>;
} & { -readonly [Key in keyof Properties as Key extends Required ? never : Key]?: Described<Properties[Key]> };

/** The type that a schema describes. What a JSON Schema says in any but these words is `unknown`. */
export type Described<Schema> = Schema extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<Schema>
  : Schema extends { enum: readonly (infer Member)[] }
    ? Member
    : Schema extends { type: "array"; items: infer Item }
      ? Described<Item>[]
      : Schema extends { type: "object"; properties: infer Properties }
        ? ObjectOf<Properties, Schema extends { required: readonly (infer Key)[] } ? Key : never>
        : Schema extends { type: infer Name extends keyof Primitives }
          ? Primitives[Name]
          : unknown;

type Paths = readonly (string | { readonly path: string; readonly action?: Action })[];

/** Milliseconds, or text such as "90s". */
type Timeout = number | string;

export interface LlmOptions {
  /** A program such as "claude", or a preset. */
  readonly cli?: string;
  readonly model?: string;
  readonly maxIterations?: number;
  readonly transportRetries?: number;
}

export interface AgentOptions extends LlmOptions {
  readonly task: string;
  readonly paths?: Paths;
  readonly cwd?: string;
  readonly timeout?: Timeout;
  readonly recoveryMode?: "reset" | "inspect" | "manual";
  readonly permissions?: {
    readonly fileGlobs?: readonly string[];
    readonly networkAllowlist?: readonly string[];
    readonly accessPreset?: "readonly" | "readwrite";
  };
  readonly workspace?: unknown;
}

export interface AgentResult {
  readonly completionReason: "success" | "timeout";
  /** All that the agent said. */
  readonly summary: string;
  /** The files that it created or changed, sorted. */
  readonly artifacts: string[];
}

export interface RunOptions {
  /** The step's id, in place of "run". */
  readonly label?: string;
  readonly timeout?: Timeout;
  readonly paths?: Paths;
  readonly maxIterations?: number;
}

export interface RunRecord {
  readonly ok: boolean;
  readonly exitCode: number;
  readonly stdout: string;
  readonly stderr: string;
  readonly output: string;
}

export interface ReviewOptions extends Pick<LlmOptions, "cli" | "model"> {
  readonly task?: string;
  readonly panel?: readonly string[];
}

export interface ChildResult<Output> {
  readonly name: string;
  readonly completionReason: "success";
  readonly completionDetail?: string;
  readonly output: Output;
}

type Labelled<Options> = Options & { /** The step's id, in place of "llm". */ readonly label?: string };

export interface Ctx {
  agent<const Schema extends OutputSchema>(
    label: string,
    options: AgentOptions & { readonly output: Schema },
  ): Step<AgentResult & { readonly output: Described<Schema> }>;
  agent(label: string, options: AgentOptions): Step<AgentResult>;
  llm(strings: TemplateStringsArray, ...values: unknown[]): Step<string>;
  llm<const Schema extends OutputSchema>(
    prompt: string,
    options: Labelled<LlmOptions> & { readonly output: Schema },
  ): Step<Described<Schema>>;
  llm(prompt: string, options?: Labelled<LlmOptions>): Step<string>;
  run(command: string, options: RunOptions & { readonly onNonZero: "record" }): Step<RunRecord>;
  run(command: string, options?: RunOptions & { readonly onNonZero?: "fail" }): Step<string>;
  /** Scores the change so far. The run ends as rejected unless it is merge-ready. */
  review(label: string, options?: ReviewOptions): Promise<Review>;
  human(question: string, options?: { readonly to?: string }): Promise<boolean>;
  dispatch<Input, Output>(child: Flow<Input, Output>, input: NoInfer<Input>): Promise<ChildResult<Output>>;
  dispatch<Output>(child: Flow<object, Output>): Promise<ChildResult<Output>>;
  dispatch<Output = unknown>(name: string, input?: unknown): Promise<ChildResult<Output>>;
  done(reason: "success" | "declined" | "step_failed" | "needs_human", options?: { readonly detail?: string }): void;
}

export interface FlowHeader {
  readonly budget?:
    | string
    | (Partial<Record<"tokens" | "maxTokensIn" | "maxTokensOut", number>> &
        Partial<Record<"dollars" | "maxDollars", number | string>> & { readonly wallclock?: string });
  /** Child workflows, by their paths from this file. */
  readonly use?: readonly string[];
  readonly description?: string;
}

export type FlowBody<Input, Output> = (f: Ctx, input: Input) => Promise<Output> | Output;

export interface Flow<Input = unknown, Output = unknown> {
  readonly name: string;
  readonly header: FlowHeader;
  readonly body: FlowBody<Input, Output>;
}

export type AnyFlow = Flow<never, unknown>;
