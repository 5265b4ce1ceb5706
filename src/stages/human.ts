import { match } from "ts-pattern";
import { shownId } from "./shared/names.ts";
import { askPerson, declined, done } from "./shared/outcomes.ts";
import { passOn } from "./shared/questions.ts";
import { defineRole } from "./shared/role.ts";
import type { HumanTerms, Product } from "./types/terms.ts";

/** Parks the run until a person says yes or no. */
export const human = defineRole<"waiting", HumanTerms>((event, desk) =>
  match(event)
    .with({ type: "started" }, () => askPerson(desk.terms.question, desk.terms.to))
    .with({ type: "answered" }, ({ isYes, note }) => {
      if (note) passOn(desk, note, `The person who answered ${shownId(desk.id)}`);
      const product: Product = { value: isYes };
      const goesOn = isYes || desk.terms.reportsNo;
      return goesOn ? done(product) : declined(`The answer to ${shownId(desk.id)} was no.`, product);
    })
    .exhaustive(),
);
