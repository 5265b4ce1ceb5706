import { match } from "ts-pattern";
import type { StepSpec } from "../kernel/types.ts";
import { type Approach, type Ballot, STANCES, tally } from "../review/advice.ts";
import type { Reply } from "../review/replies.ts";
import { record } from "./adviser.ts";
import { namer } from "./shared/names.ts";
import { delegate, done, failed } from "./shared/outcomes.ts";
import { ask } from "./shared/questions.ts";
import { defineRole } from "./shared/role.ts";
import type { Desk } from "./types/index.ts";
import type { ConsensusTerms, VoterTerms } from "./types/terms.ts";

/** Members go by their stances, so that another agent can take the place of one that failed. */
export function votersOf(id: string, { stances, panel, seat, ...shared }: ConsensusTerms): StepSpec[] {
  const idFor = namer();
  return (stances ?? STANCES.map((stance) => ({ stance }))).map((position, place) => {
    const member = idFor(position.stance);
    const agent = panel ? panel[place % panel.length] : seat?.agent;
    const terms: VoterTerms = { ...shared, member, position, seat: { agent, place, panelOf: id, role: "consensus" } };
    return { id: `${id}/${member}`, stage: "voter", terms };
  });
}

/** Has a panel judge the approaches, side by side. It counts their votes, and decides nothing. */
export const consensus = defineRole<"delegated", ConsensusTerms>((event, desk) =>
  match(event)
    .with({ type: "started" }, () => delegate(votersOf(desk.id, desk.terms)))
    .with({ type: "children-done" }, ({ outputs }) => {
      const ballots = outputs.map(({ output }) => output as Ballot);
      const errors = ballots.flatMap((ballot) => ("error" in ballot ? `${ballot.member}: ${ballot.error}` : []));
      if (errors.length === ballots.length) return failed(`No member of the panel answered. ${errors.join(" ")}`);
      return record(desk, "consensus", tally(desk.work.advice?.approaches as readonly Approach[], ballots));
    })
    .exhaustive(),
);

const cast = ({ terms: { member, position } }: Desk<VoterTerms>, said: Reply<"vote"> | { error: string }) =>
  done({ member, stance: position.stance, ...said } satisfies Ballot);

/** Its vote reaches the run's shared state only with the tally, so no member sees another's. Its failure stops nothing. */
export const voter = defineRole<"vote", VoterTerms>(
  (event, desk) =>
    match(event)
      .with({ type: "started" }, () => ask("vote", desk, { position: desk.terms.position }))
      .with({ type: "advised" }, ({ value }) => cast(desk, value as Reply<"vote">))
      .exhaustive(),
  {
    giveUp: ({ message }, desk) => cast(desk, { error: message }),
    endure: ({ message }, desk) => cast(desk, { error: message }),
  },
);
