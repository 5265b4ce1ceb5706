import type { Reply } from "./replies.ts";

// What the steps of a pipeline say about how to build something, before any code is written.

export const STANCES = ["for", "against", "neutral"] as const;

export interface Stance {
  readonly stance: (typeof STANCES)[number];
  /** In place of what that stance is usually told. */
  readonly prompt?: string | undefined;
}

/** Members take the stances in turn. */
export const stanceAt = (place: number) => STANCES[place % STANCES.length] as Stance["stance"];

export type Approach = Reply<"approaches">["approaches"][number];

/** One member's part in a consensus. */
export type Ballot = { readonly member: string; readonly stance: Stance["stance"] } & (
  | Reply<"vote">
  | { readonly error: string }
);

export interface Tally {
  /** For each approach, by its number from 1. */
  readonly votes: readonly { readonly approach: number; readonly name: string; readonly count: number }[];
  /** Null in a tie, and where as many members back none at all. */
  readonly leader: number | null;
  /** The members who answered and did not back the leader, or if most back no approach, who backed one. */
  readonly dissent: readonly string[];
  readonly failed: readonly string[];
  readonly ballots: readonly Ballot[];
}

/** The latest word of each role. */
export interface Advice {
  readonly analysis?: Omit<Reply<"analysis">, "read">;
  readonly approaches?: readonly Approach[];
  readonly consensus?: Tally;
  readonly decision?: Reply<"decision"> & { readonly name: string };
  readonly design?: Omit<Reply<"design">, "read">;
}

export const APPROACHES = { least: 3, most: 5 } as const;

export function tally(approaches: readonly Approach[], ballots: readonly Ballot[]): Tally {
  const answered = ballots.filter((ballot) => "approach" in ballot);
  const countOf = (approach: number) => answered.filter((ballot) => ballot.approach === approach).length;
  const votes = approaches.map(({ name }, index) => ({ approach: index + 1, name, count: countOf(index + 1) }));
  const most = Math.max(...votes.map(({ count }) => count));
  const [first, second] = votes.filter(({ count }) => count === most);
  const leader = first && !second && most > countOf(0) ? first.approach : null;
  return {
    votes,
    leader,
    dissent: answered
      .filter(({ approach }) => approach !== (countOf(0) > most ? 0 : leader))
      .map(({ member }) => member),
    failed: ballots.filter((ballot) => "error" in ballot).map(({ member }) => member),
    ballots,
  };
}

const listed = (title: string, items: readonly string[], mark: (index: number) => string = () => "-") =>
  items.length === 0 ? [] : [[`${title}:`, ...items.map((item, index) => `${mark(index)} ${item}`)].join("\n")];

/** What a pipeline comes to. Without a step that plans the work, the chosen approach stands for the plan. */
export function conclusionOf({ approaches = [], decision, design }: Advice) {
  if (!decision && !design) return null;
  const chosen = approaches[((decision ?? design)?.approach as number) - 1];
  const plan = design && [
    design.summary,
    ...listed("Steps", design.steps, (index) => `${index + 1}.`),
    ...listed("Files", design.files),
    ...listed("Tests", design.tests),
  ];
  return {
    final_implementation: plan?.join("\n\n") ?? `${chosen?.name}\n\n${chosen?.description}`,
    decision_rationale: `${chosen?.name}: ${(decision ?? design)?.rationale}`,
  };
}

/** What is wrong with a reply's choice of approach, or null. */
export function describeBadChoice(
  approach: number | null | undefined,
  { approaches = [], decision }: Advice,
  isBound = false,
) {
  if (typeof approach !== "number" || approach > approaches.length)
    return `"approach" must be a number from 1 to ${approaches.length}.`;
  return isBound && decision && approach !== decision.approach
    ? `Approach ${decision.approach} was decided on. Plan that one.`
    : null;
}
