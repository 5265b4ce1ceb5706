import { conclusionOf, type Tally } from "../../review/advice.ts";
import { plain, markdownText as text } from "../../text/display.ts";
import { codeBlock, list, paragraphs, section, table } from "../../text/markdown.ts";
import { describeBallot, describeTally } from "../record/outcomes.ts";
import { adviceIn, modelOfMember } from "../record/pipeline-result.ts";
import type { RunResult } from "../record/result.ts";

function describeConsensus(run: RunResult, tally: Tally): string {
  const rows = tally.ballots.map((ballot) => [
    text(ballot.member),
    text(modelOfMember(run, ballot.member) ?? ""),
    text(describeBallot(ballot)),
    "reasoning" in ballot ? text(ballot.reasoning) : "",
  ]);
  return paragraphs(
    `${text(describeTally(tally))}.`,
    tally.leader !== null && tally.dissent.length > 0 && `Dissent: ${text(tally.dissent.join(", "))}.`,
    table(["Member", "Agent", "Vote", "Reasoning"], rows),
  );
}

export function adviceSections(run: RunResult): (string | false | undefined)[] {
  const advice = adviceIn(run);
  const { analysis, approaches = [], consensus, design } = advice;
  const conclusion = conclusionOf(advice);
  const described = approaches.map(({ name, description, pros, cons }, index) =>
    paragraphs(
      `**${index + 1}. ${text(name)}.** ${text(description)}`,
      list([...pros.map((pro) => `For: ${text(pro)}`), ...cons.map((con) => `Against: ${text(con)}`)]),
    ),
  );
  return [
    analysis && section("The code as it stands", text(analysis.summary), list(analysis.concerns.map(text))),
    section("Approaches", ...described),
    consensus && section("Consensus", describeConsensus(run, consensus)),
    section("Decision", conclusion && text(conclusion.decision_rationale)),
    design && section("Implementation plan", conclusion && codeBlock(plain(conclusion.final_implementation))),
  ];
}
