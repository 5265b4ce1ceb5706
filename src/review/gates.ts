import { match } from "ts-pattern";
import { quote } from "../text/quote.ts";
import { compilePattern, describeSchemaBreach } from "./matchers.ts";
import type { CheckableGate, Subject } from "./types.ts";
import { isApproval, textAt } from "./values.ts";

/** Why a step's result does not pass a gate, or null if it does. */
export const describeMiss = (gate: CheckableGate, subject: Subject): string | null =>
  match(gate)
    .with({ type: "output_contains" }, ({ value }) =>
      subject.text.includes(value) ? null : `The output does not contain ${quote(value)}.`,
    )
    .with({ type: "json_schema" }, ({ schema }) => describeSchemaBreach(schema, subject.value))
    .with({ type: "regex_match" }, ({ pattern, flags, in_output_at: at }) =>
      inTextAt(subject, at, (text) =>
        compilePattern(pattern, flags).test(text) ? null : `The output does not match ${quote(pattern)}.`,
      ),
    )
    .with({ type: "word_count_bounds" }, ({ min = 0, max = Infinity }) => {
      const count = subject.text.match(/\S+/g)?.length ?? 0;
      if (count < min) return `The output has ${count} words, and needs at least ${min}.`;
      return count > max ? `The output has ${count} words, and may have at most ${max}.` : null;
    })
    .with({ type: "references_input" }, ({ input_key: key, in_output_at: at }) =>
      inTextAt(subject, at, (text) => {
        const bound = Object(subject.input)[key];
        // Every text contains the empty one.
        if (typeof bound !== "string" || bound === "") return `The input ${quote(key)} is no text to look for.`;
        return text.includes(bound) ? null : `The output does not mention the input ${quote(key)}: ${quote(bound)}.`;
      }),
    )
    .with({ type: "artifact_exists" }, ({ path }) =>
      subject.produced.includes(path) ? null : `The step did not create or change ${path}.`,
    )
    .with({ type: "steps_green" }, ({ ids }) => {
      const red = ids.filter((id) => !subject.green.includes(id));
      return red.length === 0 ? null : `These steps did not exit with status 0: ${red.join(", ")}.`;
    })
    .with({ type: "verdict" }, () =>
      isApproval(subject.value) ? null : `The verdict is not "approved". The answer was ${quote(subject.text, 400)}.`,
    )
    .exhaustive();

function inTextAt(subject: Subject, at: Parameters<typeof textAt>[1], describe: (text: string) => string | null) {
  const text = textAt(subject, at);
  return text === undefined ? `The output has nothing at ${at?.join(".")}.` : describe(text);
}
