import { match } from "ts-pattern";
import type { Outcome, StepOutput, StepSpec } from "../kernel/types.ts";
import { adopt, ROOT, shownId } from "./shared/names.ts";
import { askPerson, declined, delegate, done, ended } from "./shared/outcomes.ts";
import { defineRole, type Move } from "./shared/role.ts";
import type { Desk, FlowEnding } from "./types/index.ts";
import type { FlowTerms, GatedTerms, Product, Scope } from "./types/terms.ts";

type Asks = "advance" | "delegated" | "waiting";

interface Notes {
  /** The results that the body has yet to take in. */
  unheard: readonly StepOutput[];
  ending: FlowEnding | null;
}

type FlowDesk = Desk<FlowTerms, Notes>;

/** Conducts a workflow that is a program: hands its body each result, and runs the steps that the body then asks for. */
export const flow = defineRole<Asks, FlowTerms, Notes>(
  (event, desk) => {
    const { notes, terms } = desk;
    const advance = () => ({ type: "advance" as const, outputs: notes.unheard, scope: terms.scope });
    return match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, () => (notes.ending ? finish(desk, notes.ending) : advance()))
      .with({ type: "children-done" }, ({ outputs }) => {
        notes.unheard = outputs;
        return advance();
      })
      .with({ type: "advanced" }, ({ steps, ending }) => {
        notes.unheard = [];
        notes.ending = ending;
        const adopted = steps.map((step) => adopt(step, scopeFor(step, terms.scope)));
        return ending ? finish(desk, ending) : delegate(adopted, "any");
      })
      .with({ type: "answered" }, ({ isYes }) =>
        finish(desk, { ...(notes.ending as FlowEnding), reason: isYes ? "success" : "declined" }),
      )
      .exhaustive();
  },
  { notes: { unheard: [], ending: null } },
);

/** A step gets only what the body passes it, unless its gate looks for the flow's input. */
function scopeFor({ terms }: StepSpec, scope: Scope): Scope {
  const needsInput = (terms as Partial<GatedTerms>).gates?.some(({ type }) => type === "references_input");
  return needsInput ? scope : { ...scope, input: undefined };
}

function finish({ id }: FlowDesk, { reason, detail, value }: FlowEnding): Outcome {
  const product: Product = { value: value ?? detail ?? null, detail };
  const isChild = id !== ROOT;
  const said = `${isChild ? `The child ${shownId(id)}` : "The flow"} ended as ${reason}${detail ? `: ${detail}` : "."}`;
  return (
    match(reason)
      .with("success", () => done(product))
      .with("needs_human", () => askPerson(`${said} Accept its work?`))
      // Its parent counted on its work, so a child's refusal is the parent's failure.
      .when(
        () => reason === "declined" && !isChild,
        () => declined(said, product),
      )
      .otherwise(() => ended({ status: "failed", reason: said }, [], product))
  );
}
