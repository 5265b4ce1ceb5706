import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import type { StepSpec } from "../../kernel/types.ts";
import { messageOf } from "../../refusal.ts";
import type { FlowEnding } from "../../stages/types/index.ts";
import type { GatedTerms, Product } from "../../stages/types/terms.ts";
import type { WrittenGate } from "../gates.ts";
import type { Defaults } from "../types.ts";
import { type Call, callsWith, declarationOf, gateOf, type Verb } from "./calls.ts";
import { callNamer } from "./ids.ts";
import type { AnyFlow, Ctx } from "./types.ts";

const MAX_STEPS = 100_000;
const GATED: readonly Verb[] = ["agent", "llm", "run"];

const judging = new AsyncLocalStorage<true>();

/** A call whose step has not ended. */
interface Open {
  readonly id: string;
  readonly call: Call;
  readonly settle: (value: unknown) => void;
  gate?: WrittenGate;
  predicate?: { readonly test: (value: unknown) => unknown; readonly because: string | undefined };
  isTaken?: boolean;
}

export interface Asked {
  readonly step: StepSpec;
  readonly child: Call["child"];
}

/** One execution of a flow's body. It moves only when it is given results, and gathers the calls that it then makes. */
export class Body {
  readonly #open = new Map<string, Open>();
  readonly #untaken: Open[] = [];
  readonly #idFor = callNamer();
  #count = 0;
  #declared: Omit<FlowEnding, "value"> | null = null;
  #outcome: { readonly value: unknown } | { readonly error: unknown } | null = null;
  #onActivity = () => {};

  constructor({ body }: AnyFlow, input: unknown, defaults: Defaults) {
    const verbs = Object.entries(callsWith(defaults)).map(([verb, make]) => [
      verb,
      (...args: [unknown, unknown]) => this.#ask(verb as Verb, make(...args)),
    ]);
    const f: Ctx = { ...Object.fromEntries(verbs), done: this.#done };
    void (async () => body(f, structuredClone(input) as never))()
      .then(
        (value) => ({ value }),
        (error) => ({ error }),
      )
      .then((outcome) => {
        this.#outcome = outcome;
        this.#onActivity();
      });
  }

  readonly #done: Ctx["done"] = (reason, options) => {
    if (this.#declared) throw new Error("f.done was called twice. Return after the first.");
    this.#declared = declarationOf(reason, options);
  };

  #ask(verb: Verb, call: Call): Promise<unknown> {
    if (judging.getStore()) throw new Error(`f.${verb} was called within a gate, which would wait for itself.`);
    if (this.#declared) throw new Error(`f.${verb} was called after f.done. Return after f.done.`);
    if (++this.#count > MAX_STEPS) throw new Error(`A flow may have ${MAX_STEPS} steps.`);
    const { promise, resolve: settle } = Promise.withResolvers<unknown>();
    const open: Open = { id: this.#idFor(verb, call), call, settle };
    this.#open.set(open.id, open);
    this.#untaken.push(open);
    this.#onActivity();
    function gate(given: unknown, because?: string) {
      if (open.gate || open.predicate) throw new Error(`The step "${open.id}" has a gate already.`);
      if (open.isTaken) throw new Error(`The step "${open.id}" has begun. Call .gate as the step is made.`);
      if (typeof given === "function") open.predicate = { test: (value) => given(value), because };
      else open.gate = gateOf(given, open.id);
      return promise;
    }
    return GATED.includes(verb) ? Object.assign(promise, { gate }) : promise;
  }

  hear(id: string, product: Product): void {
    const open = this.#open.get(id);
    this.#open.delete(id);
    // Results are frozen, and the body's to change.
    open?.settle(open.call.resolve(structuredClone(product)));
  }

  /** Waits until the body has ended, or waits for a step itself. With `count`, until it has made that many new calls. */
  async untilIdle(count?: number): Promise<void> {
    const isIdle = () => this.#outcome || (count ? this.#untaken.length >= count : this.#open.size > 0);
    // All that a result sets off runs before the next turn of the event loop, unless the body does its own I/O.
    for (await setImmediate(); !isIdle(); await setImmediate()) {
      await new Promise<void>((resolve) => (this.#onActivity = resolve));
    }
  }

  get untaken(): number {
    return this.#untaken.length;
  }

  /** The new calls, oldest first. */
  take(count = Infinity): Asked[] {
    return this.#untaken.splice(0, count).map((open) => {
      open.isTaken = true;
      const step = open.call.step(open.id, open.gate);
      if (!open.predicate) return { step, child: open.call.child };
      const terms = step.terms as GatedTerms;
      const gates = [...terms.gates, { type: "callback", name: "predicate" }];
      return { step: { ...step, terms: { ...terms, gates } }, child: undefined };
    });
  }

  /** Null while the body goes on. Throws if it threw, or left a step behind. */
  ending(): FlowEnding | null {
    if (!this.#outcome) return null;
    if ("error" in this.#outcome) throw new Error(`The flow threw: ${messageOf(this.#outcome.error)}`);
    const [forgotten] = this.#open.keys();
    if (forgotten !== undefined) throw new Error(`The flow ended before its step "${forgotten}". Await every step.`);
    const value = JSON.parse(JSON.stringify(this.#outcome.value) ?? "null");
    return { reason: "success", ...this.#declared, value };
  }

  /** Why a step's result does not pass the flow's own code, or null if it does. */
  async describeMiss(id: string, name: "schema" | "predicate", product: Product): Promise<string | null> {
    const { call, predicate } = this.#open.get(id) as Open;
    if (name === "predicate") {
      const value = await call.resolve(structuredClone(product));
      const passes = await judging.run(true, () => predicate?.test(value));
      return passes
        ? null
        : `The result does not meet the flow's condition${predicate?.because ? `: ${predicate.because}` : "."}`;
    }
    const [issue] = (await call.schema?.["~standard"].validate(structuredClone(product.value)))?.issues ?? [];
    const path = issue?.path?.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
    return issue ? `The output does not fit its schema. ${path ? `${path}: ` : ""}${issue.message}` : null;
  }
}
