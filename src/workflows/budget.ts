import * as v from "valibot";
import { lower } from "../kernel/budget.ts";
import { closedObject } from "../schema/errors.ts";
import { amount, duration } from "../schema/values.ts";
import type { WorkflowBudget } from "./types.ts";

const PER_PERIOD = /^\s*\$\s*(\d+(?:\.\d+)?)\s*\/\s*([Rr]un|[Dd]ay)\s*$/;
const HELP = 'write "$2/run", "$9/day", or keys such as "dollars", "tokens" and "wallclock".';

const perPeriod = v.pipe(
  v.string(),
  v.regex(PER_PERIOD, HELP),
  v.transform((text): WorkflowBudget => {
    const [, dollars, period = ""] = PER_PERIOD.exec(text) as RegExpExecArray;
    return { [period.toLowerCase() === "day" ? "dollarsPerDay" : "dollars"]: Number(dollars) };
  }),
);

const dollars = v.union([amount, v.pipe(v.string(), v.decimal("write a plain number."), v.toNumber(), amount)]);

const limits = v.pipe(
  closedObject({
    tokens: v.optional(amount),
    dollars: v.optional(dollars),
    wallclock: v.optional(duration),
    maxTokensIn: v.optional(amount),
    maxTokensOut: v.optional(amount),
    maxDollars: v.optional(dollars),
  }),
  v.transform(
    (given): WorkflowBudget => ({
      tokens: given.tokens,
      inputTokens: given.maxTokensIn,
      outputTokens: given.maxTokensOut,
      dollars: lower(given.dollars, given.maxDollars),
      meteredMs: given.wallclock,
    }),
  ),
);

export const BudgetSchema = v.union([perPeriod, limits], HELP);
