// One seed's workflow, models and tests. Each reply follows from the seed, the step and the call's number alone.
import { flow } from "../../dist/index.js";
import { CRITERIA } from "../../dist/review/rubric.js";

export const FILES = { "a.js": "1\n", "b.js": "1\n", "a.test.js": 'it("is", () => {});\n' };
const PATHS = ["a.js", "b.js", "c.js"];

/** Numbers in [0, 1) that depend only on these parts. */
export function randomFrom(...parts) {
  let state = 2166136261;
  for (const character of parts.join("|")) state = Math.imul(state ^ character.charCodeAt(0), 16777619);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
}

const pick = (random, items) => items[Math.floor(random() * items.length)];

/** Rounds of steps. Those of one round overlap, so they are kinds whose order cannot matter. */
function roundsFor(random, format) {
  const single =
    format === "markdown"
      ? ["edit", "edit", "planned", "ask", "panel"]
      : ["edit", "planned", "ask", "panel", "make", "overlap"];
  return Array.from({ length: 1 + Math.floor(random() * 3) }, (_, round) => {
    const kind = round === 0 && random() < 0.6 ? "edit" : pick(random, single);
    const kinds = kind === "overlap" ? ["think", "look", pick(random, ["think", "look"])] : [kind];
    return kinds.map((each, place) => ({
      id: `${each}${round}${place}`,
      kind: each,
      paths: [pick(random, PATHS), "a.js"],
    }));
  });
}

const GATE = { type: "output_contains", value: "ok" };
const commandOf = ({ id, kind, paths }) => (kind === "make" ? `put ${paths[0]} ${id}` : `say ${id}`);

const asYamlStep = (step) =>
  ({
    edit: { type: "agent", instruction: "Edit", paths: step.paths, verification: GATE, maxIterations: 2 },
    planned: { type: "agent", instruction: "Edit" },
    ask: { type: "human", question: "Go on?" },
    panel: { type: "review", panel: ["x", "y"] },
    make: { type: "deterministic", command: commandOf(step), paths: step.paths },
    think: { type: "llm", prompt: "Think" },
    look: { type: "deterministic", command: commandOf(step) },
  })[step.kind];

const asComments = ({ kind, paths }) =>
  ({
    edit: [`paths: ${paths}`, `gate: ${JSON.stringify(GATE)}`, "attempts: 2"],
    planned: [],
    ask: ["role: human"],
    panel: ["panel: x, y"],
  })[kind];

const asCall = (f, step) =>
  ({
    edit: () =>
      f.agent(step.id, { task: "Edit", paths: step.paths, maxIterations: 2 }).gate(({ summary }) => summary === "ok"),
    planned: () => f.agent(step.id, { task: "Edit" }),
    ask: () => f.human("Go on?"),
    panel: () => f.review(step.id, { panel: ["x", "y"] }),
    make: () => f.run(commandOf(step), { label: step.id, paths: step.paths }),
    think: () => f.llm("Think", { label: step.id }),
    look: () => f.run(commandOf(step), { label: step.id }),
  })[step.kind]();

const flowOf = (name, rounds, child) =>
  flow(name, async (f) => {
    const results = [];
    for (const round of rounds) results.push(await Promise.all(round.map((step) => asCall(f, step))));
    return child ? [results, await f.dispatch(child)] : results;
  });

const WRITERS = {
  seven: () => undefined,
  markdown: (rounds) => ({
    file: "w.md",
    text: rounds
      .flat()
      .flatMap((step) => [`### [ ] ${step.id}`, ...asComments(step).map((comment) => `<!-- ${comment} -->`)])
      .join("\n"),
  }),
  yaml(rounds) {
    const steps = rounds.flatMap((round, index) =>
      round.map((step) => ({
        id: step.id,
        dependsOn: (rounds[index - 1] ?? []).map(({ id }) => id),
        ...asYamlStep(step),
      })),
    );
    return { file: "w.yaml", text: JSON.stringify({ version: "0.1.0", steps }) };
  },
  flow: (rounds) =>
    rounds.length === 3 ? flowOf("w", rounds.slice(0, 2), flowOf("child", rounds.slice(2))) : flowOf("w", rounds),
};

function replyFor(random, step, written) {
  const name = step.split("/").findLast((part) => !["x", "y"].includes(part));
  const change = (path) => ({ path, content: `${pick(random, [2, 3, 4, 5, 6, 7, "bad"])}\n` });
  if (name.startsWith("think")) return `Thought ${random()}`;
  if (random() < 0.05) return '{"changes": [{"path": ';
  if (name === "planner")
    return { paths: ["a.js", "a.test.js", pick(random, PATHS)], docs: random() < 0.3 ? ["b.js"] : [] };
  if (name === "documenter") return { changes: [change("b.js")] };
  if (/^panel|reviewer$/.test(name))
    return { scores: Object.fromEntries(CRITERIA.map((criterion) => [criterion, random() < 0.02 ? 1 : 3])) };
  if (random() < 0.08) return { needs: [{ path: "c.js" }] };
  const tests =
    name === "coder" && random() < 0.3
      ? [{ path: "a.test.js", content: `${FILES["a.test.js"]}it("is ${written}", () => {});\n` }]
      : [];
  const stray = random() < 0.2 ? [change(pick(random, ["b.js", "c.js", "d.js", ".env"]))] : [];
  return { summary: random() < 0.85 ? "ok" : "no", changes: [change("a.js"), ...tests, ...stray] };
}

export function worldFor(seed) {
  const random = randomFrom(seed);
  const format = pick(random, Object.keys(WRITERS));
  const rounds = roundsFor(random, format);
  return {
    format,
    workflow: WRITERS[format](rounds),
    approvePlan: random() < 0.15,
    declared:
      format === "seven"
        ? []
        : rounds.flat().flatMap(({ kind, paths }) => (kind === "edit" || kind === "make" ? paths : [])),
    reply(step, call) {
      const reply = replyFor(randomFrom(seed, step, call), step, call);
      return typeof reply === "string" ? reply : JSON.stringify(reply);
    },
    saysYes: (step) => randomFrom(seed, step)() < 0.85,
    passes: (files) => !Object.values(files).includes("bad\n"),
  };
}
