import { availableParallelism, cpus, totalmem } from "node:os";
import { median } from "./support/timing.js";

const SLOW_START =
  "This build of Node has no start-up snapshot. Every process starts late, which draws their ratios towards 1.";

export const describeMachine = () => ({
  node: process.version,
  hasSnapshot: process.config.variables.node_use_node_snapshot,
  system: `${process.platform} ${process.arch}`,
  processor: cpus()[0].model.trim(),
  cores: availableParallelism(),
  memoryGB: Math.round(totalmem() / 2 ** 30),
});

/** `isMet` is null where nothing can be said: a contender was left out, or the sizes were too small to mean anything. */
function judge(target, figures, isJudged) {
  const { atLeast, atMost, of } = target;
  if (!of.every((label) => label in figures)) return { ...target, ratio: null, isMet: null };
  const best = (atLeast ? Math.max : Math.min)(...of.map((label) => figures[label]));
  const ratio = figures.Planbound / best;
  return { ...target, ratio, isMet: isJudged ? (atLeast ? ratio >= atLeast : ratio <= atMost) : null };
}

export function summarise(name, { title, unit, targets = [] }, samples, isJudged) {
  const figures = Object.fromEntries(Object.entries(samples).map(([label, taken]) => [label, median(taken)]));
  return { name, title, unit, figures, samples, targets: targets.map((target) => judge(target, figures, isJudged)) };
}

const rounded = (figure) =>
  figure.toLocaleString("en-US", figure < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

const row = (cells) => `| ${cells.join(" | ")} |`;

function targetCells({ atLeast, atMost, of, ratio, isMet }) {
  const bound = atLeast ? `at least ${atLeast}` : `at most ${atMost}`;
  const basis = of.length > 1 ? `the better of ${of.join(" and ")}` : of[0];
  const verdict = isMet === null ? "not judged" : isMet ? "met" : "**missed**";
  return [ratio === null ? "" : rounded(ratio), `${bound} × ${basis}`, verdict];
}

function rowsOf({ name, title, unit, figures: { Planbound, ...others }, targets }) {
  const beside = Object.entries(others).map(([label, figure]) => `${label}: ${rounded(figure)}`);
  const cells = [name, title, `${rounded(Planbound)} ${unit}`, beside.join("; ")];
  const [first = ["", "", ""], ...further] = targets.map(targetCells);
  return [[...cells, ...first], ...further.map((target) => [...cells.map(() => ""), ...target])].map(row);
}

export function asMarkdown({ machine: { node, hasSnapshot, system, processor, cores, memoryGB }, rivals, jobs }) {
  const heads = ["Job", "Measures", "Planbound", "Beside it", "Ratio", "Target", "Result"];
  const versions = Object.entries(rivals).map((pair) => pair.join(" "));
  return [
    row(heads),
    row(heads.map(() => "---")),
    ...jobs.flatMap(rowsOf),
    "",
    `Node ${node} on ${system}, with ${cores} cores of ${processor} and ${memoryGB} GB.`,
    ...(hasSnapshot ? [] : [SLOW_START]),
    ...(versions.length > 0 ? [`Rivals: ${versions.join(", ")}.`] : []),
  ].join("\n");
}
