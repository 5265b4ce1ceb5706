export interface Message {
  readonly role: "system" | "user" | "assistant";
  readonly content: string;
}

export interface ModelRequest {
  /** The id of the step that asks, such as "coder". */
  readonly step: string;
  /** Counts that step's calls from 1, across all of its attempts. */
  readonly call: number;
  readonly messages: readonly Message[];
  /** The JSON Schema of the reply. */
  readonly schema: Readonly<Record<string, unknown>>;
}

export interface ModelResponse {
  /** The reply as the model wrote it or, when `finish` is "error", what went wrong. */
  readonly text: string;
  /** Only "stop" is a finished reply. Any other is asked for again, except "error", which fails the step. */
  readonly finish: "stop" | "length" | "error" | (string & {});
  /** Leave out what is not known: a missing cost is reported as unknown, never as zero. */
  readonly usage?: {
    readonly inputTokens?: number | undefined;
    readonly outputTokens?: number | undefined;
    readonly costUsd?: number | null | undefined;
  };
}

export interface ModelAdapter {
  /** Shown as the agent of each step that calls it. */
  readonly name?: string;
  /** Set by an adapter that answers only these step ids, so that a misspelt one is refused before the run. */
  readonly steps?: readonly string[];
  /** `signal` aborts when the call's deadline passes or the run is canceled. */
  complete(request: ModelRequest, options: { readonly signal: AbortSignal }): Promise<ModelResponse>;
}
