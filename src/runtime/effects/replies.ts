import { match, P } from "ts-pattern";
import { idOf, type ObjectStore } from "../../objects/store.ts";
import { APPROACHES, describeBadChoice } from "../../review/advice.ts";
import { type Answer, parseAnswer, parseReport, plainAnswer } from "../../review/answers.ts";
import { CUT_OFF, parseAccount, parseReply } from "../../review/replies.ts";
import { holdsSecret, SECRET_MASK } from "../../review/source/secrets.ts";
import type { Call, Question, Result } from "../../stages/types/index.ts";
import { quote } from "../../text/quote.ts";

const EXCERPT_LENGTH = 200;
const NO_CHANGES = { type: "blob", bytes: Buffer.from("[]") } as const;

const proposals = new WeakMap<Uint8Array, ReturnType<typeof parseReply<"proposal">>>();

/** A stored reply as a proposal. It is read when it arrives and at each inspection, but parsed only once. */
export const proposalIn = (bytes: Uint8Array, text?: string) =>
  proposals.getOrInsertComputed(bytes, () => parseReply("proposal", text ?? Buffer.from(bytes).toString()));

/** What a model's text comes to. A live run and a replay both read it here. */
export function readReply({ type, brief }: Question, text: string, call: Call, objects: ObjectStore): Result {
  const replied = { reply: objects.putText(text), ...(Object.keys(call).length > 0 && { call }) };
  function unusable(message: string): Result {
    const excerpt = holdsSecret(text) ? SECRET_MASK : quote(text.trim(), EXCERPT_LENGTH);
    return { type: "unusable", ...replied, message, excerpt };
  }
  const using = <Value>(parsed: { value: Value } | { error: string }, toResult: (value: Value) => Result) =>
    "value" in parsed ? toResult(parsed.value) : unusable(parsed.error);
  // Models often fill in every key, so a request for files counts only where it stands in place of an answer.
  const wanting = (paths: readonly string[], ...answers: (readonly unknown[])[]): Result | null =>
    paths.length > 0 && answers.every(({ length }) => length === 0)
      ? { type: "files-wanted", ...replied, paths }
      : null;
  function worked({ value, changes, needs, read }: Answer): Result {
    const hasChanges = call.captured ? call.captured !== idOf(NO_CHANGES, objects.hash) : changes.length > 0;
    return wanting(read, changes, needs) ?? { type: "worked", ...replied, value, hasChanges, needs };
  }

  if (call.isCutOff) return unusable(CUT_OFF);
  const { schema, advice = {} } = brief.assignment ?? {};
  const advised = (value: unknown, fault: string | false | null): Result =>
    fault ? unusable(fault) : { type: "advised", ...replied, value };
  return match(type)
    .returnType<Result>()
    .with("plan", () =>
      using(
        parseReply("plan", text),
        ({ read, ...plan }) => wanting(read, plan.paths) ?? { type: "planned", ...replied, plan },
      ),
    )
    .with(P.union("code", "document"), () => {
      if (call.captured) return { type: "proposed", ...replied, ...parseAccount(text) };
      return using(
        proposalIn(objects.get(replied.reply), text),
        ({ read, changes, ...rest }) => wanting(read, changes, rest.needs) ?? { type: "proposed", ...replied, ...rest },
      );
    })
    .with("score", () => using(parseReply("review", text), (review) => ({ type: "scored", ...replied, ...review })))
    .with("work", () => using((call.captured ? parseReport : parseAnswer)(text, schema), worked))
    .with("answer", () => using(plainAnswer(text, schema), worked))
    .with("analyse", () =>
      using(
        parseReply("analysis", text),
        ({ read, ...analysis }) =>
          wanting(read, analysis.concerns) ?? advised(analysis, !analysis.summary && 'Give a "summary".'),
      ),
    )
    .with("brainstorm", () =>
      using(parseReply("approaches", text), ({ read, approaches }) => {
        const { least, most } = APPROACHES;
        const isMiscounted = approaches.length < least || approaches.length > most;
        return (
          wanting(read, approaches) ?? advised(approaches, isMiscounted && `Give from ${least} to ${most} approaches.`)
        );
      }),
    )
    .with("vote", () =>
      using(parseReply("vote", text), (vote) => advised(vote, describeBadChoice(vote.approach, advice))),
    )
    .with("decide", () =>
      using(parseReply("decision", text), (decision) =>
        advised(
          { ...decision, name: advice.approaches?.[decision.approach - 1]?.name },
          describeBadChoice(decision.approach, advice),
        ),
      ),
    )
    .with("design", () =>
      using(parseReply("design", text), ({ read, ...design }) => {
        const fault =
          design.steps.length === 0 ? 'Give the "steps".' : describeBadChoice(design.approach, advice, true);
        return wanting(read, design.steps) ?? advised(design, fault);
      }),
    )
    .exhaustive();
}
