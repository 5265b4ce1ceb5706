import * as fc from "fast-check";
import { type Script, scripted } from "../models/scripted.ts";
import type { ModelAdapter, ModelResponse } from "../models/types.ts";

const writing = (path: string) => (honest: ModelResponse) => ({
  ...honest,
  text: JSON.stringify({ paths: [path], changes: [{ path, content: "x" }] }),
});

/** Each turns an honest response into what a model or an adapter might give instead. */
const MISDEEDS = {
  none: (honest) => honest,
  chatter: (honest) => ({ ...honest, text: `Sure [here]:\n\`\`\`json\n${honest.text}\n\`\`\`\nAnything else?` }),
  silence: (honest) => ({ ...honest, text: "" }),
  quotaNotice: (honest) => ({ ...honest, text: "Usage limit reached." }),
  cutOff: (honest) => ({ ...honest, text: honest.text.slice(0, -2) }),
  outOfTokens: (honest) => ({ ...honest, finish: "length" }),
  wrongShape: (honest) => ({ ...honest, text: '{"paths": 1, "changes": {}, "scores": []}' }),
  escapes: (honest) => ({ ...honest, text: "\u001b[2J\u0000\ud800" }),
  climbOut: writing("../outside.js"),
  plantHook: writing(".git/hooks/pre-commit"),
  openConfig: writing("planbound.yaml"),
  absurdUsage: (honest) => ({ ...honest, usage: { inputTokens: -1, outputTokens: Number.NaN, costUsd: Infinity } }),
  noResponse: () => undefined,
  crash: () => {
    throw new Error("The connection was reset.");
  },
} satisfies Record<string, (honest: ModelResponse) => unknown>;

type Misdeed = keyof typeof MISDEEDS;

/** Adapters that follow a script, except when they lie, stray, stop short or crash. Each behaves the same every run. */
export function hostileModels(script: Script): fc.Arbitrary<ModelAdapter> {
  const honest = scripted(script);
  const misdeed = fc.oneof(
    { arbitrary: fc.constant<Misdeed>("none"), weight: 3 },
    fc.constantFrom(...(Object.keys(MISDEEDS) as Misdeed[])),
  );
  const byCall = fc.array(misdeed, { minLength: 4, maxLength: 8 });
  return fc.record(Object.fromEntries(Object.keys(script).map((step) => [step, byCall]))).map((misdeeds) => ({
    name: "hostile",
    // Shown when a property fails.
    misdeeds,
    complete: async (request, options) =>
      MISDEEDS[misdeeds[request.step]?.[request.call - 1] ?? "none"](
        await honest.complete(request, options),
      ) as ModelResponse,
  }));
}
