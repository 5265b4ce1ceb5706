import { setTimeout } from "node:timers/promises";
import type { StepOutput, StepSpec } from "../../kernel/types.ts";
import { redact } from "../../process/credentials.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { asText } from "../../review/values.ts";
import type { Advance, ResultOf } from "../../stages/types/index.ts";
import type { Product, Scope } from "../../stages/types/terms.ts";
import { type Asked, Body } from "../../workflows/flow/body.ts";
import { withDeadline } from "../effects/deadline.ts";
import type { Flows, Host } from "../host/types.ts";
import { digestOf } from "../ids.ts";
import type { Exchange } from "../record/history.ts";
import type { Config } from "../settings/config.ts";
import { type Loaded, loadChild, type Shelf, withInput } from "./catalog.ts";
import { mount } from "./mount.ts";
import { descriptionIn, isPipeline, readRequest, scopeFor } from "./pipeline.ts";

const MAX_DEPTH = 3;
const MAX_CHILDREN = 100;
/** How long a resumed body may take over a recorded call, while it also waits for a step. */
const STRAGGLER_MS = 5000;

/** One flow of a run: the run's own, or a child. */
interface Running {
  readonly workflow: Loaded & { readonly format: "flow" };
  readonly input: unknown;
  readonly depth: number;
  children: number;
  body?: Body;
}

/** The task of a child that is handed some text, a step's result, or any other value. */
function taskFrom(input: unknown): string | undefined {
  const { task, summary } = Object(input);
  return input === null
    ? undefined
    : ([input, task, summary].find((text) => typeof text === "string") ?? asText(input));
}

async function scopeOfChild(
  workflow: Loaded,
  input: unknown,
  above: Scope,
  host: Host,
): Promise<Omit<Scope, "prefix">> {
  if (!isPipeline(workflow))
    return { task: taskFrom(input) ?? above.task, input: typeof input === "string" ? undefined : input };
  const { task, ...rest } = Object(input);
  const request = readRequest(typeof task === "string" ? { ...rest, task_description: task } : input, workflow);
  const unusable = ["evaluation_models", "decide_model", "models", "continuation_id"].find((key) => key in request);
  if (unusable) throw new Error(`A pipeline that is a child takes no "${unusable}". It has the run's agents.`);
  return scopeFor(request, descriptionIn(request) ?? above.task ?? "", host);
}

/** Runs the bodies of a run's flows. They live in this process alone, and are brought back by running them again. */
export class FlowRunner implements Flows {
  /** By the prefix of their steps. */
  readonly #flows = new Map<string, Running>();
  /** The body that asked for each step, and its own id for it. */
  readonly #askers = new Map<string, { readonly body: Body; readonly id: string }>();
  /** The id of the run that this one was forked from in the end, whose children's folders it keeps. */
  readonly #lineage: string | undefined;
  readonly #shelf: Shelf;
  readonly #timeoutMs: Config["timeout"];

  constructor(workflow: Running["workflow"], input: unknown, shelf: Shelf, timeoutMs: number, lineage?: string) {
    this.#lineage = lineage;
    this.#flows.set("", { workflow, input, depth: 0, children: 0 });
    this.#shelf = shelf;
    this.#timeoutMs = timeoutMs;
  }

  async advance({ scope, outputs }: Advance, host: Host): Promise<ResultOf<"advanced">> {
    const body = await this.#goOn(scope, outputs, host);
    const ending = body.ending();
    const asked = this.#take(body, scope, host);
    const steps: StepSpec[] = [];
    for (const call of asked) {
      const { step, child } = call;
      steps.push(child ? await this.#dispatch(call, scope, host) : host.cast.seatPanel(step, scope.prefix));
    }
    return { type: "advanced", steps, calls: asked.map(({ step }) => digestOf(step)), ending: host.mask(ending) };
  }

  readonly check: Flows["check"] = async (step, gate, { value, produced }, host) => {
    const { body, id } = this.#askers.get(step) as { body: Body; id: string };
    const miss = await this.#inTime(host, () => body.describeMiss(id, gate, { value, produced }));
    return { type: "checked", passed: miss === null, message: redact(miss ?? "", host.conceal) };
  };

  /** Runs each unfinished body against its recorded results. It refuses if a body now asks for anything else. */
  async catchUp(history: readonly Exchange[], isDone: (step: string) => boolean, host: Host): Promise<void> {
    for (const { request, result } of history) {
      if (request.type !== "advance" || result.type !== "advanced") continue;
      const { scope } = request;
      const running = this.#flows.get(scope.prefix);
      if (!running) continue;
      const changed = (how: string) =>
        new Refusal(
          `flow-changed: ${running.workflow.source} ${how} Put it back as it was, or keep the steps that still hold with "planbound fork ${host.run}".`,
        );
      const body = await this.#goOn(scope, request.outputs, host);
      const count = result.calls.length;
      if (body.untaken < count) {
        const patience = new AbortController();
        await Promise.race([body.untilIdle(count), setTimeout(STRAGGLER_MS, null, patience)]);
        patience.abort();
      }
      const asked = this.#take(body, scope, host, count);
      for (const [index, recorded] of result.calls.entries()) {
        const [call, { id }] = [asked[index], result.steps[index] as StepSpec];
        if (!call || digestOf(call.step) !== recorded) throw changed(`no longer asks for the step "${id}" as it did.`);
        if (call.child && isDone(scope.prefix + id)) running.children += 1;
        else if (call.child)
          await this.#dispatch(call, scope, host).catch((error) => Promise.reject(changed(messageOf(error))));
      }
    }
  }

  async #goOn({ prefix }: Scope, outputs: readonly StepOutput[], host: Host): Promise<Body> {
    const running = this.#flows.get(prefix);
    if (!running) throw new Error("flow-changed: this child is no longer a flow. Put it back as it was.");
    running.body ??= new Body(running.workflow.flow, running.input, running.workflow.defaults);
    const { body } = running;
    for (const { step, output } of outputs) {
      this.#askers.delete(step);
      body.hear(step.slice(prefix.length), output as Product);
    }
    await this.#inTime(host, () => body.untilIdle());
    return body;
  }

  #take(body: Body, { prefix }: Scope, host: Host, count?: number): Asked[] {
    return body.take(count).map(({ step, child }) => {
      this.#askers.set(prefix + step.id, { body, id: step.id });
      const masked = host.maskStep(step);
      if (masked.id !== step.id) throw new Error(`The label "${masked.id}" holds a credential. Give the step another.`);
      return { step: masked, child };
    });
  }

  #inTime<T>({ signal }: Host, work: () => Promise<T>): Promise<T> {
    const complaint = "The flow's own code did not go on";
    return withDeadline({ timeoutMs: this.#timeoutMs, graceMs: 0, outer: signal, complaint }, work);
  }

  async #dispatch({ step, child }: Asked, above: Scope, host: Host): Promise<StepSpec> {
    const { workflow: wanted, input } = child as NonNullable<Asked["child"]>;
    const parent = this.#flows.get(above.prefix) as Running;
    if (parent.depth === MAX_DEPTH) throw new Error(`Children may nest ${MAX_DEPTH} deep, and "${step.id}" is deeper.`);
    if (++parent.children > MAX_CHILDREN) throw new Error(`A flow may dispatch ${MAX_CHILDREN} children.`);
    const workflow = await loadChild(wanted, parent.workflow, this.#shelf);
    const prefix = `${above.prefix}${step.id}/`;
    if (workflow.format === "flow") {
      this.#flows.set(prefix, { workflow, input: input ?? {}, depth: parent.depth + 1, children: 0 });
    }
    const scope = { ...(await scopeOfChild(workflow, host.mask(input), above, host)), prefix };
    const taskId = `${this.#lineage ?? host.run}-${digestOf(prefix).slice(0, 6)}`;
    return { ...(await mount(await withInput(workflow, input), scope, taskId, host)), id: step.id };
  }
}
