import { initialWork } from "../../src/stages/workflow.ts";

export const COMMANDS = { test: "test", setup: null, lock: null, timeoutMs: 9 };
export const FINDING = { rule: "rule", path: null, message: "Mend it." };
export const CANDIDATE = {
  change: "c1",
  paths: ["a.js"],
  originalTests: [],
  changedCode: [],
  granted: [],
  artifacts: {},
};
export const WRITTEN = { ...CANDIDATE, author: "coder", tree: "t1", tests: null };

export const entry = (path, action = "edit") => ({ path, action });
export const planOf = (paths, docs = []) => ({ summary: "", paths, docs });
export const baselineThat = (passed) => ({ tree: "base", passed, exitCode: passed ? 0 : 1, log: "log" });
export const workWith = (more) => ({
  ...initialWork({ task: "Task", fence: {}, commands: COMMANDS, base: "base", lockfiles: [] }),
  ...more,
});

export const tested = (exitCode) => ({ type: "tested", exitCode, log: "log" });
export const inspected = (paths, more) => ({ type: "inspected", batch: "b2", change: "c2", paths, ...more });
export const modified = (path, more) => ({ path, change: "modified", ...more });
export const added = (path, more) => ({ path, change: "added", ...more });
export const childrenDone = (...outputs) => ({ type: "children-done", outputs: outputs.map((output) => ({ output })) });

export const doneWith = (output, findings = []) => ({ type: "done", output, findings });
export const stoppedFor = (reason, findings = [], output = null) => ({
  type: "failed",
  ending: { status: "failed", reason, resumable: true },
  findings,
  output,
});

/** One reducer on its own, already started. Each call gives a new desk, so a test can branch from any point. */
export function sit(reducer, { id = "s", terms, work, ...started } = {}) {
  const deskAt = ({ state, effects }) => ({
    ...state,
    effects,
    asks: effects[0],
    hear: (event) => deskAt(reducer({ ...state, outcome: null }, event)),
    start: (more, changes) =>
      deskAt(
        reducer(
          { ...state, outcome: null, work: { ...state.work, ...changes } },
          { type: "started", findings: [], ending: null, ...more },
        ),
      ),
  });
  return deskAt({ state: { step: { id, terms }, work: workWith(work), memory: null }, effects: [] }).start(started);
}
