import { match, P } from "ts-pattern";
import type { Ending } from "../kernel/types.ts";
import { objectionsOf, reviewFrom, type ScoringAsks, seekScores } from "./panel.ts";
import { back, declined, done, ended } from "./shared/outcomes.ts";
import { defineRole, type Move } from "./shared/role.ts";
import type { ReviewTerms } from "./types/terms.ts";

type Asks = "survey" | ScoringAsks;

/** Scores the change that the run has written so far or, if there is none, the user's uncommitted changes. */
export const reviewer = defineRole<Asks, ReviewTerms, { turnedDown?: { change: string; ending: Ending } }>(
  (event, desk) => {
    const { written } = desk.work;
    return match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, () => {
        if (!written) return { type: "survey" };
        const { turnedDown } = desk.notes;
        // Asking about the same change again would only be a second roll of the dice.
        if (turnedDown?.change === written.change) return ended(turnedDown.ending, [], null);
        return seekScores(desk, { change: written.change, isWritten: true });
      })
      .with({ type: "surveyed" }, ({ change }) =>
        change === null
          ? declined("There are no changes to review.", { value: "nothing to review" })
          : seekScores(desk, { change, isWritten: true }),
      )
      .with({ type: P.union("scored", "children-done") }, (heard) => {
        const review = reviewFrom(heard);
        const product = { value: review };
        if (review.verdict === "merge-ready") return done(product);
        const { ending, findings } = objectionsOf(review);
        const { sendsBack, scope } = desk.terms;
        if (!sendsBack || !written?.author.startsWith(scope?.prefix as string)) return ended(ending, findings, product);
        desk.notes.turnedDown = { change: written.change, ending };
        return back(written.author, ending, findings, product);
      })
      .exhaustive();
  },
);
