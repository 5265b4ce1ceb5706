// The titles and contenders of jobs that Planbound does alone, at two sizes. A size reaches `measure` as `count`.
import { size } from "../support/options.js";

export const counted = (count) => count.toLocaleString("en-US");

export function largeAndSmall(describe, { large, small, smoke }) {
  const count = size(large, smoke);
  const beside = size({ [`With ${counted(small)}`]: { count: small } }, {});
  return { title: describe(counted(count)), contenders: { Planbound: { count }, ...beside } };
}

export const growingLinearly = (describe, count) => ({
  title: describe(counted(count)),
  contenders: { Planbound: { count }, "A tenth": { count: count / 10 } },
  targets: [{ atMost: 12, of: ["A tenth"] }],
});
