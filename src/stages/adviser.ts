import { castDraft } from "immer";
import { match } from "ts-pattern";
import type { Advice } from "../review/advice.ts";
import { done } from "./shared/outcomes.ts";
import { ask } from "./shared/questions.ts";
import { defineRole } from "./shared/role.ts";
import type { Desk } from "./types/index.ts";

// The roles that think before any code is written. Each reads, answers once, and is heard by all later steps.

type Asks = "analyse" | "brainstorm" | "decide" | "design";

const adviser = (type: Asks, key: keyof Advice) =>
  defineRole<Asks>((event, desk) =>
    match(event)
      .with({ type: "started" }, () => ask(type, desk))
      .with({ type: "advised" }, ({ value }) => record(desk, key, value))
      .exhaustive(),
  );

export function record({ work, next }: Desk, key: keyof Advice, value: unknown) {
  next.advice = castDraft({ ...work.advice, [key]: value });
  return done(value);
}

export const ADVISERS = {
  analyst: adviser("analyse", "analysis"),
  brainstormer: adviser("brainstorm", "approaches"),
  decider: adviser("decide", "decision"),
  architect: adviser("design", "design"),
};

export const isAdvising = (stage: string) => stage === "consensus" || Object.hasOwn(ADVISERS, stage);
