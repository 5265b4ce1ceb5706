// The seven stages as the rivals run them. Each takes the state so far, and returns only what it adds.
import assert from "node:assert/strict";

const MAX_ATTEMPTS = 3;
const DOCS_REPLY = JSON.stringify({ text: "Describes the new option." });

/** The scripts and the written files stay out of the rivals' state, so that no rival pays to store them. */
const desks = new Map();

const areStrings = (...values) => values.every((value) => typeof value === "string");

async function ask(reply, isValid) {
  const value = JSON.parse(reply);
  assert(isValid(value), "The reply has the wrong shape.");
  return value;
}

export const STAGES = {
  planner: async ({ id }) => ({
    plan: await ask(desks.get(id).script.planner[0], ({ summary, paths }) => areStrings(summary, ...paths)),
  }),
  coder: async ({ id, attempts = 0 }) => ({
    proposal: await ask(desks.get(id).script.coder[attempts], ({ changes }) =>
      changes.every(({ path, content }) => areStrings(path, content)),
    ),
    attempts: attempts + 1,
  }),
  async reviewer({ plan, proposal, rejected = [] }) {
    const strays = proposal.changes.map(({ path }) => path).filter((path) => !plan.paths.includes(path));
    return { approved: strays.length === 0, rejected: [...rejected, ...strays] };
  },
  async writer({ id, proposal }) {
    const { files } = desks.get(id);
    for (const { path, content } of proposal.changes) files[path] = content;
    return { written: Object.keys(files) };
  },
  tester: async ({ id, written }) => ({ passed: written.every((path) => path in desks.get(id).files) }),
  documenter: async () => ({ docs: await ask(DOCS_REPLY, ({ text }) => areStrings(text)) }),
  reporter: async ({ id, attempts, rejected, passed, docs }) => ({
    report: { id, attempts, rejected, passed, docs: docs.text },
  }),
};

export const AFTER_APPROVAL = ["writer", "tester", "documenter", "reporter"];

export const triesAgain = ({ approved, attempts }) => !approved && attempts < MAX_ATTEMPTS;

export function inputFor({ id, script }) {
  desks.set(id, { script, files: {} });
  return { id };
}

export function outcomeOf({ id, attempts, rejected, passed }) {
  const { files } = desks.get(id);
  desks.delete(id);
  return { attempts, rejected, passed, files };
}
