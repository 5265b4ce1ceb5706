export interface Message {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

export interface ModelRequest {
  /** The id of the step that asks, such as "coder". */
  readonly step: string;
  /** Counts that step's calls from 1, across all of its attempts. A call that failed keeps its number when made again. */
  readonly call: number;
  readonly messages: readonly Message[];
  /** The JSON Schema of the reply. */
  readonly schema: Readonly<Record<string, unknown>>;
  /** Given only to an adapter that sets `usesCheckout`. */
  readonly checkout?: Checkout;
}

/** A scratch checkout of the latest tree, lent for one call. What the agent changes in it is its batch. */
export interface Checkout {
  readonly dir: string;
  /** The folder to work in, by its path from `dir`, if the step names one. */
  readonly cwd?: string | undefined;
  /** The step's permissions forbid any tool that can reach the network. */
  readonly isOffline?: boolean | undefined;
  /** A step that may not edit fails if the tree changes. */
  readonly mayEdit: boolean;
  /** The `conversation` of this step's last response, and what to say next in it. `messages` still holds everything. */
  readonly resume: { readonly conversation: unknown; readonly message: string } | null;
}

/** Why a call failed. Only the first two are tried again. */
export type FailureKind = "rate-limit" | "transient" | "quota" | "login" | "other";

export interface ModelResponse {
  /** The reply as the model wrote it or, when `finish` is "error", what went wrong. */
  readonly text: string;
  /** Only "stop" is a finished reply. "error" is a failed call, and any other is a reply that was cut off. */
  readonly finish: "stop" | "length" | "error" | (string & {});
  readonly failure?: { readonly kind: FailureKind; readonly retryAfterMs?: number | undefined };
  /** Of this call alone. Leave out what is not known: a missing cost is reported as unknown, never as zero. */
  readonly usage?: {
    /** All of the input, cached tokens included. */
    readonly inputTokens?: number | undefined;
    /** How many of the input tokens were read from a cache. */
    readonly cachedTokens?: number | undefined;
    /** All of the output, reasoning included. */
    readonly outputTokens?: number | undefined;
    readonly costUsd?: number | null | undefined;
  };
  /** A little JSON with which the adapter can continue this conversation. */
  readonly conversation?: unknown;
}

export interface CallOptions {
  /** Aborts when the call's deadline passes or the run is canceled. */
  readonly signal: AbortSignal;
  /** Takes a few words on what the agent is doing now, for whoever is watching. They are not recorded. */
  readonly onActivity?: ((activity: string) => void) | undefined;
}

export interface ModelAdapter {
  /** Shown as the agent of each step that calls it. */
  readonly name?: string;
  /** Set by an agent that reads and edits files itself. */
  readonly usesCheckout?: boolean;
  /** Set by an adapter that answers only these step ids, so that a misspelt one is refused before the run. */
  readonly steps?: readonly string[];
  complete(request: ModelRequest, options: CallOptions): Promise<ModelResponse>;
}

export const CLIS = ["claude", "codex", "gemini", "opencode"] as const;
export const PROVIDERS = ["anthropic", "openai", "google", "openai-compatible"] as const;

/** Dollars for a million tokens. */
export interface Prices {
  readonly input: number;
  readonly output: number;
  /** The input price, by default. */
  readonly cachedInput?: number | undefined;
}

interface Priced {
  readonly prices?: Prices | undefined;
}

export interface CliPreset extends Priced {
  readonly cli: (typeof CLIS)[number];
  readonly model?: string | undefined;
  /** What an editing step may do without asking: edit files (the default), or run commands too. */
  readonly approval?: "edits" | "commands" | undefined;
  /** The only tools that it may use, by the program's own names for them. */
  readonly tools?: readonly string[] | undefined;
  readonly args?: readonly string[] | undefined;
}

export interface CommandPreset extends Priced {
  readonly command: string;
  readonly args?: readonly string[] | undefined;
}

export interface HttpPreset extends Priced {
  readonly provider: (typeof PROVIDERS)[number];
  readonly model: string;
  readonly baseUrl?: string | undefined;
  /** The environment variable that holds the key, in place of the provider's usual one. */
  readonly apiKeyEnv?: string | undefined;
  readonly maxOutputTokens?: number | undefined;
}

export type Preset = CliPreset | CommandPreset | HttpPreset;

/** Where a preset is put to work. */
export interface Place {
  /** The user's own checkout. */
  readonly root: string;
  /** The only environment that an adapter reads or passes on. */
  readonly env: NodeJS.ProcessEnv;
}

/** The name of every adapter that reads its replies from a script. */
export const SCRIPTED = "scripted";
