import type { Entry } from "../journal/types.ts";
import type { Usage } from "../kernel/budget.ts";
import type { Decision, Finding, RunEvent, Status } from "../kernel/types.ts";
import type { Outputs, Roles, TestRun } from "../stages/types.ts";
import type { StoredCasting } from "./casting.ts";

/** One attempt at a step. */
export interface StepRecord {
  readonly id: string;
  readonly stage: string;
  /** Null where no model worked. */
  agent: string | null;
  /** Null when a price is unknown. */
  costUsd: number | null;
  /** Input and output together. Cached tokens are part of the input, and so are counted once. */
  tokens: number;
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  durationMs: number;
  outcome: "running" | "waiting" | "done" | "back" | "failed" | "abandoned";
  output: unknown;
  findings: readonly Finding[];
}

export interface RunResult {
  readonly id: string;
  readonly task: string;
  readonly status: Status;
  /** Why it did not succeed. */
  readonly reason: string | null;
  /** Whether `resume` can continue it from the way that it ended. */
  readonly resumable: boolean;
  /** Every attempt in start order, without the baseline. */
  readonly steps: readonly Readonly<StepRecord>[];
  readonly output: string | null;
  /** Of all attempts. */
  readonly findings: readonly Finding[];
  /** What `apply` would write. Empty unless the run succeeded. */
  readonly changed: readonly string[];
  readonly tests: "passed" | "failed" | "none";
  readonly testCommand: string | null;
  readonly baseline: TestRun | null;
  /** The git tree that the run started from, and the one that it delivered. */
  readonly base: string;
  readonly tree: string | null;
  readonly costUsd: number | null;
}

/** The outputs that a stage's attempts left, oldest first. */
export const outputsOf = <Stage extends keyof Outputs>(steps: RunResult["steps"], stage: Stage) =>
  steps
    .filter((step) => step.stage === stage && step.output !== null)
    .map(({ output }) => output as NonNullable<Outputs[Stage]>);

const addCost = (a: number | null, b: number | null) => (a === null || b === null ? null : a + b);

/** Builds a run's result from what was recorded. It decides nothing, so a stored run always reads the same. */
export class Summary {
  readonly #steps: StepRecord[] = [];
  readonly #current = new Map<string, { readonly record: StepRecord; readonly startedMs: number }>();
  /** The attempts that have a model call out, by the call's key. */
  readonly #calls = new Map<string, StepRecord>();
  #agents: NonNullable<StoredCasting["names"]> = {};
  #start: Extract<RunEvent<Roles>, { type: "run-started" }> | undefined;
  #status: Pick<RunResult, "status" | "reason" | "resumable"> = { status: "running", reason: null, resumable: false };

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.add(entry as Entry<Roles>);
  }

  /** Returns the attempts that ended with this entry. */
  add({ event, decisions }: Entry<Roles>): StepRecord[] {
    if (event.type === "run-started") this.#start = event;
    if ("launch" in event) this.#agents = (event.launch as StoredCasting).names ?? {};
    // A call that was out when its host died is made again, and the first one's cost is lost.
    if (event.type === "run-resumed") for (const record of this.#calls.values()) record.costUsd = null;
    if (event.type === "result-arrived") this.#charge(event.key, event.usage);
    return decisions.flatMap((decision) => this.#record(decision, event.atMs) ?? []);
  }

  #charge(key: string, usage: Usage | undefined): void {
    const record = this.#calls.get(key);
    this.#calls.delete(key);
    if (!record || !usage) return;
    record.agent = usage.agent;
    record.tokens += usage.inputTokens + usage.outputTokens;
    record.inputTokens += usage.inputTokens;
    record.cachedTokens += usage.cachedTokens;
    record.outputTokens += usage.outputTokens;
    record.costUsd = addCost(record.costUsd, usage.costUsd);
  }

  #record(decision: Decision, atMs: number): StepRecord | undefined {
    if (decision.type === "status-changed") {
      this.#status = { status: decision.status, reason: decision.reason, resumable: decision.resumable ?? false };
      return;
    }
    if (decision.type === "step-started") {
      const { step: id, stage } = decision;
      const record: StepRecord = {
        id,
        stage,
        agent: null,
        costUsd: 0,
        tokens: 0,
        inputTokens: 0,
        cachedTokens: 0,
        outputTokens: 0,
        durationMs: 0,
        outcome: "running",
        output: null,
        findings: [],
      };
      this.#steps.push(record);
      this.#current.set(id, { record, startedMs: atMs });
      return;
    }
    const attempt = this.#current.get(decision.step);
    if (!attempt) return;
    const { record, startedMs } = attempt;
    record.durationMs = atMs - startedMs;
    if (decision.type === "effect-requested" && decision.paid) {
      this.#calls.set(decision.key, record);
      record.agent = this.#agents[record.id] ?? null;
    }
    if (decision.type === "step-waiting") Object.assign(record, { outcome: "waiting", output: decision.output });
    if (decision.type !== "step-ended") return;
    return Object.assign(record, { outcome: decision.outcome, output: decision.output, findings: decision.findings });
  }

  result(): RunResult {
    if (!this.#start) throw new Error("The run has no start.");
    const { id, work } = this.#start;
    // A call that never came back may still have been paid for.
    const unanswered = new Set(this.#calls.values());
    const steps = this.#steps
      .filter(({ stage }) => stage !== "baseline")
      .map((record) => ({ ...record, costUsd: unanswered.has(record) ? null : record.costUsd }));
    const report = steps.at(-1)?.stage === "reporter" ? outputsOf(steps, "reporter").at(-1) : undefined;
    return {
      id,
      task: work.task,
      ...this.#status,
      steps,
      output: report?.summary ?? null,
      findings: steps.flatMap(({ findings }) => findings),
      changed: report?.changed ?? [],
      tests: report?.tests ?? "none",
      testCommand: work.commands.test,
      baseline: outputsOf(this.#steps, "baseline").at(-1) ?? null,
      base: work.base,
      tree: report?.tree ?? null,
      costUsd: steps.map(({ costUsd }) => costUsd).reduce(addCost, 0),
    };
  }
}
