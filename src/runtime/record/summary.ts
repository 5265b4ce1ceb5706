import type { Entry } from "../../journal/types.ts";
import { stepIdOfKey } from "../../kernel/attempt.ts";
import type { Usage } from "../../kernel/budget.ts";
import { isLive } from "../../kernel/step.ts";
import type { Decision } from "../../kernel/types.ts";
import { valueAt } from "../../review/values.ts";
import { ROOT, shownId } from "../../stages/shared/names.ts";
import type { ArtifactChanges, Inquiry, Result, Roles } from "../../stages/types/index.ts";
import type { Product } from "../../stages/types/terms.ts";
import { type Launch, launchIn, rootTermsOf, type Start } from "./launch.ts";
import { outputsOf, type RunResult, type StepRecord } from "./result.ts";

/** An attempt, and its place in the journal. */
export interface Attempt {
  /** The kernel's id for the step. */
  readonly step: string;
  readonly record: StepRecord;
  readonly startedAtMs: number;
  /** The positions of the entries with which it began and ended. */
  readonly first: number;
  last: number | null;
}

/** The stages whose output is a `Product`. */
const PRODUCING = new Set(["agent", "command", "human", "reviewer", "graph", "checklist", "flow"]);

/** A workflow's last test is no step where there was nothing left to test. */
const isShown = ({ stage, outcome, output }: StepRecord) =>
  !(stage === "tester" && outcome === "done" && output === null);

const addCost = (a: number | null, b: number | null) => (a === null || b === null ? null : a + b);

/** Builds a run's result from what was recorded. It decides nothing, so a stored run always reads the same. */
export class Summary {
  readonly #attempts: Attempt[] = [];
  readonly #current = new Map<string, Attempt>();
  /** The attempts that have a model call out, by the call's key. */
  readonly #calls = new Map<string, StepRecord>();
  #launch: Launch = {};
  #fork: Launch["fork"];
  #position = 0;
  #latestMs = 0;
  readonly #artifacts = new Map<string, string>();
  readonly #dropped: string[] = [];
  #writtenTree: string | null = null;
  #start: Start | undefined;
  #status: Pick<RunResult, "status" | "reason" | "resumable"> = { status: "running", reason: null, resumable: false };

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.add(entry as Entry<Roles>);
  }

  /** Returns the attempts that ended with this entry. */
  add({ event, decisions }: Entry<Roles>): StepRecord[] {
    if (event.type === "run-started") {
      this.#start = event;
      this.#fork = launchIn(event)?.fork;
      this.#keep(rootTermsOf([{ event }])?.artifacts);
    }
    this.#launch = launchIn(event) ?? this.#launch;
    this.#latestMs = event.atMs;
    // A call that was out when its host died is made again, and the first one's cost is lost.
    const isRetraced = this.#position++ < (this.#fork?.entries ?? 0);
    const endsRetracing = this.#position === (this.#fork?.entries ?? -1) + 1;
    if (event.type === "run-resumed" && !endsRetracing)
      for (const record of this.#calls.values()) record.costUsd = null;
    if (event.type === "result-arrived") {
      this.#charge(event.key, event.usage);
      this.#hear(event.key, event.result);
    }
    const ended = decisions.flatMap((decision) => this.#record(decision, event.atMs) ?? []);
    if (isRetraced) for (const record of ended) record.reused = true;
    return ended.filter(isShown);
  }

  /** In start order, the baseline included. */
  attempts(): Attempt[] {
    return this.#attempts.filter(({ record }) => isShown(record));
  }

  latestAttemptAt(step: string): Attempt | undefined {
    return this.#current.get(step);
  }

  spending(): Pick<StepRecord, "tokens" | "costUsd"> {
    const records = this.#attempts.map(({ record }) => record);
    return {
      tokens: records.reduce((sum, { tokens }) => sum + tokens, 0),
      costUsd: records.map(({ costUsd }) => costUsd).reduce(addCost, 0),
    };
  }

  #hear(key: string, result: Result): void {
    if (result.type === "ticked" && "plan" in result) {
      this.#artifacts.set(result.path, result.plan);
      this.#dropped.push(...result.dropped);
    }
    if ("reply" in result) this.#keep(result.call?.artifacts);
    // The Documenter writes a tree in order to test it, and may yet drop it.
    const isDraft = this.#current.get(stepIdOfKey(key))?.record.stage === "documenter";
    if (result.type === "written" && !isDraft) this.#writtenTree = result.tree;
  }

  #keep(changes: ArtifactChanges = {}): void {
    for (const [path, id] of Object.entries(changes)) id ? this.#artifacts.set(path, id) : this.#artifacts.delete(path);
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
        id: shownId(id),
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
      const attempt = { step: id, record, startedAtMs: atMs, first: this.#position - 1, last: null };
      if (id !== ROOT) this.#attempts.push(attempt);
      this.#current.set(id, attempt);
      return;
    }
    const attempt = this.#current.get(decision.step);
    if (!attempt) return;
    const { record } = attempt;
    record.durationMs = atMs - attempt.startedAtMs;
    if (decision.type === "effect-requested" && decision.paid) {
      this.#calls.set(decision.key, record);
      record.agent = (valueAt(this.#launch.names, [decision.step]) as string | undefined) ?? "unknown";
    }
    if (decision.type === "step-waiting") Object.assign(record, { outcome: "waiting", output: decision.output });
    if (decision.type !== "step-ended") return;
    attempt.last = this.#position - 1;
    const { outcome, output, findings } = decision;
    const { value = null, produced, leftovers, artifacts } = Object(output) as Product;
    if (outcome === "abandoned" && [...this.#calls.values()].includes(record)) record.costUsd = null;
    const isProduct = PRODUCING.has(record.stage);
    if (isProduct || record.stage === "writer") this.#keep(artifacts);
    Object.assign(record, { outcome, findings }, isProduct ? { output: value, produced, leftovers } : { output });
    return decision.step === ROOT ? undefined : record;
  }

  result(): RunResult {
    if (!this.#start) throw new Error("The run has no start.");
    const { id, title, work } = this.#start;
    const { workflow, isRehearsal = false } = launchIn(this.#start) ?? {};
    const isOver = !isLive(this.#status.status);
    // A call that never came back may still have been paid for.
    const unanswered = new Set(this.#calls.values());
    const all = this.attempts().map(({ record }) => record);
    const steps = all
      .filter((record) => record.stage !== "baseline")
      .map((record) => ({
        ...record,
        costUsd: unanswered.has(record) ? null : record.costUsd,
        // A step that waits for its children is still open when one of them ends the run.
        outcome: isOver && record.outcome === "running" ? ("abandoned" as const) : record.outcome,
      }));
    const waiting = [...this.#current.values()].flatMap(({ record }) =>
      record.outcome === "waiting" ? { step: record.id, ...(record.output as Inquiry) } : [],
    );
    const root = this.#current.get(ROOT)?.record;
    const report = steps.at(-1)?.stage === "reporter" ? outputsOf(steps, "reporter").at(-1) : undefined;
    return {
      id,
      task: title,
      workflow: workflow?.name ?? null,
      ...this.#status,
      rehearsal: isRehearsal,
      ...(this.#launch.temporal && { temporal: this.#launch.temporal }),
      forkedFrom: this.#fork?.of ?? null,
      startedAtMs: this.#start.atMs,
      endedAtMs: isOver ? this.#latestMs : null,
      steps,
      output: (isOver ? root?.output : null) ?? report?.summary ?? null,
      summary: report?.summary ?? null,
      waiting,
      dropped: [...this.#dropped],
      artifacts: Object.fromEntries(this.#artifacts),
      findings: steps.flatMap(({ findings }) => findings),
      changed: report?.changed ?? [],
      tests: report?.tests ?? "none",
      testCommand: work.commands.test,
      baseline: outputsOf(all, "baseline").at(-1) ?? null,
      base: work.base,
      tree: report?.tree ?? null,
      writtenTree: this.#writtenTree,
      costUsd: steps.map(({ costUsd }) => costUsd).reduce(addCost, 0),
    };
  }
}
