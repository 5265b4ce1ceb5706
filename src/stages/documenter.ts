import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Finding, Outcome } from "../kernel/types.ts";
import { applyRules, batchFrom, inspect, write } from "./shared/batch.ts";
import { done } from "./shared/outcomes.ts";
import { ask } from "./shared/questions.ts";
import { defineRole, type Move } from "./shared/role.ts";
import { afterTest, testOf, untested, type Verdict } from "./shared/verification.ts";
import type { Batch, Candidate, Desk, Outputs, ResultOf, Test } from "./types/index.ts";

type Asks = "document" | "inspect" | "write" | "test";

/**
 * Changes the plan's docs and nothing else. Its batch passes the same rules and tests as the Coder's. One that fails
 * is dropped and reported, so poor docs never cost the user working code.
 */
export const documenter = defineRole<Asks>(
  (event, desk) => {
    const { work, next, memory } = desk;
    return match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, () => (work.plan.docs.length > 0 ? ask("document", desk) : finish(desk, "unchanged")))
      .with({ type: "proposed" }, (proposed) => {
        const batch = batchFrom(desk.id, proposed);
        next.batch = castDraft(batch);
        return inspect(desk, batch);
      })
      .with({ type: "inspected" }, (inspected) => judgeFacts(desk, inspected))
      .with({ type: "written" }, ({ tree }) => testOf(work.commands, tree) ?? conclude(desk, untested(tree)))
      .with({ type: "tested" }, (tested) => {
        const following = afterTest(memory.awaiting as Test, tested, candidateOf(desk));
        return "output" in following ? conclude(desk, following) : following;
      })
      .exhaustive();
  },
  { giveUp: (finding, desk) => finish(desk, "dropped", [finding]) },
);

/** A tree is written, and so tested, only after `judgeFacts` has set this. */
const candidateOf = ({ work }: Desk) => (work.batch as Batch).candidate as Candidate;

function judgeFacts(desk: Desk, inspected: ResultOf<"inspected">): Move<Asks> {
  const { work, next } = desk;
  const { findings, candidate } = applyRules(work, inspected, "documenter");
  if (findings.length > 0) return finish(desk, "dropped", findings);
  if (candidate.change === work.written?.change || candidate.paths.length === 0) return finish(desk, "unchanged");
  next.batch = castDraft({ ...(work.batch as Batch), candidate, approved: true });
  return write(work, candidate);
}

function conclude(desk: Desk, { output: { tree, tests }, findings }: Verdict): Outcome {
  if (tests === "failed") return finish(desk, "dropped", findings);
  desk.next.written = castDraft({ ...candidateOf(desk), author: desk.id, tree, tests });
  return finish(desk, "written");
}

function finish({ work, next }: Desk, docs: Outputs["documenter"]["docs"], findings: readonly Finding[] = []): Outcome {
  next.batch = null;
  return done({ docs, summary: work.batch?.summary ?? "" } satisfies Outputs["documenter"], findings);
}
