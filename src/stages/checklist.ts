import { match } from "ts-pattern";
import type { Outcome, StepSpec } from "../kernel/types.ts";
import { conclusionOf } from "../review/advice.ts";
import { NO_PLAN } from "../review/plan.ts";
import { valueAt } from "../review/values.ts";
import { recordArtifacts } from "./shared/batch.ts";
import { adopt, ownId } from "./shared/names.ts";
import { delegate, done, ended } from "./shared/outcomes.ts";
import { MAX_ATTEMPTS } from "./shared/questions.ts";
import { defineRole, type Move } from "./shared/role.ts";
import type { Desk, ResultOf, Tick } from "./types/index.ts";
import type { ChecklistTerms, HumanTerms, Product, Terms } from "./types/terms.ts";

type Asks = "tick" | "delegated";

interface Notes {
  /** The id of `plan.md` as it was when the latest step began. */
  plan: string | null;
  /** That step, and its place in that plan. */
  current: { readonly step: StepSpec; readonly index: number } | null;
  used: readonly string[];
  /** How often the latest step has left a plan that could not be followed. */
  faults: number;
  value: unknown;
}

type ChecklistDesk = Desk<ChecklistTerms, Notes>;

export const planPathOf = ({ scope }: Pick<ChecklistTerms, "scope">) => `${scope.folder}/plan.md`;

/** Conducts a Markdown workflow: ticks each step that ends, reads `plan.md` again, and runs its first pending step. */
export const checklist = defineRole<Asks, ChecklistTerms, Notes>(
  (event, desk) =>
    match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, () => {
        if (desk.notes.plan === null) open(desk);
        return tick(desk);
      })
      .with({ type: "children-done" }, ({ outputs }) => {
        desk.notes.value = valueAt(outputs.at(-1), ["output", "value"]) ?? null;
        return tick(desk);
      })
      .with({ type: "ticked" }, (ticked) =>
        "message" in ticked ? haveMended(desk, ticked.message) : goOn(desk, ticked),
      )
      .exhaustive(),
  { notes: { plan: null, current: null, used: [], faults: 0, value: null } },
);

/** Nothing that an earlier workflow of the run planned or proposed carries over. */
function open(desk: ChecklistDesk): void {
  const { terms, notes, next } = desk;
  notes.plan = terms.artifacts[planPathOf(terms)] as string;
  recordArtifacts(desk, terms.artifacts);
  Object.assign(next, { plan: NO_PLAN, batch: null, turnedDown: [], advice: terms.scope.advice ?? {} });
}

function tick({ terms, notes, work }: ChecklistDesk): Tick {
  const before = notes.plan as string;
  // A step that deletes the plan has not replaced it.
  const after = work.artifacts?.[planPathOf(terms)] ?? before;
  return { type: "tick", terms, before, after, finished: notes.current?.index ?? null, used: notes.used };
}

function goOn(desk: ChecklistDesk, { path, plan, next }: Extract<ResultOf<"ticked">, { plan: string }>): Outcome {
  const { terms, notes, work } = desk;
  notes.plan = plan;
  notes.faults = 0;
  recordArtifacts(desk, { [path]: plan });
  if (!next)
    return done({
      value: conclusionOf(work.advice ?? {}) ?? notes.value ?? (work.plan.summary || null),
    } satisfies Product);

  // Each step builds on the last, so that work which is sent back passes through all of them again.
  const previous = notes.current ? [notes.current.step.id] : [];
  const question = `The step "${next.step.id}" is marked as blocked. Run it now?`;
  const unblock = { id: ownId(`${next.step.id}/blocked`), stage: "human", terms: { question } satisfies HumanTerms };
  const step = { ...next.step, dependsOn: next.isBlocked ? [...previous, unblock.id] : previous };
  notes.current = { step, index: next.index };
  notes.used = [...notes.used, step.id];
  return delegate((next.isBlocked ? [unblock, step] : [step]).map((spec) => adopt(spec, terms.scope)));
}

/** The plan is put back, and an agent step that spoilt it is told why. Its other changes stay. */
function haveMended(desk: ChecklistDesk, message: string): Move<Asks> {
  const { terms, notes } = desk;
  const { before, after } = desk.memory.awaiting as Tick;
  const path = planPathOf(terms);
  recordArtifacts(desk, { [path]: notes.plan as string });
  const step = notes.current?.step;
  const reason = `The new plan cannot be followed. ${message}`;
  const findings = [{ rule: "bad-plan", path, message: `${reason} It was put back. Your other changes are written.` }];
  if (!step || before === after || ++notes.faults >= MAX_ATTEMPTS)
    return ended({ status: "rejected", reason }, [], null);
  // It was spoilt by an author to whom this step sent work back, and whose work has passed since.
  if (step.stage !== "agent") return { ...tick(desk), after: before };
  return delegate([adopt({ ...step, terms: { ...(step.terms as Terms), findings } }, terms.scope)]);
}
