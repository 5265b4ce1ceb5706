import { memoryWorkspace, runWorkflow, scripted } from "../../src/index.ts";
import { CRITERIA } from "../../src/review/rubric.ts";

export const plan = (paths, docs = []) => ({ summary: "Plan", paths, docs });
export const proposal = (...changes) => ({ summary: "Change", changes });
export const put = (path, content) => ({ path, content });
export const edit = (path, ...pairs) => ({ path, edits: pairs.map(([search, replace]) => ({ search, replace })) });
export const review = (scores = {}, findings = []) => ({
  scores: { ...Object.fromEntries(CRITERIA.map((criterion) => [criterion, 3])), ...scores },
  findings,
});

export const orderOf = (run) => run.steps.map(({ id }) => id).join(" ");
export const rulesOf = (run) => run.findings.map(({ rule, path }) => (path === null ? rule : `${rule} ${path}`));

/** A whole run in memory. `passes` stands in for the test command, and `files` is the delivered tree. */
export async function runScript({ files, script, passes, shell, ...options }) {
  const byVerdict = passes && ((_command, tree) => ({ exitCode: passes(tree) ? 0 : 1, output: "test output" }));
  const workspace = memoryWorkspace(files, { shell: shell ?? byVerdict });
  const run = await runWorkflow({ task: "Make the change", model: scripted(script), workspace, ...options });
  return { ...run, files: run.tree && (await workspace.files(run.tree)) };
}

/** One batch through the rules. The plan defaults to the batch's own paths. Gives "rule path" for each finding. */
export async function judge({ files, changes, paths, ...options }) {
  const planned = paths ?? changes.flatMap(({ path, from }) => (from ? [path, from] : path));
  const script = { planner: [plan(planned)], coder: [proposal(...changes)] };
  const run = await runScript({ files, script, passes: () => true, ...options });
  return { rules: rulesOf(run), findings: run.findings, files: run.files };
}

/** The scripted model, with its requests kept and its responses open to tampering. */
export function spy(replies, tamper = (response) => response) {
  const requests = [];
  const complete = async (request, options) => {
    requests.push({ ...request });
    return tamper(await scripted(replies).complete(request, options), request, options);
  };
  const shown = (step, call = 1) => requests.find((request) => request.step === step && request.call === call).messages;
  return {
    name: "spy",
    complete,
    requests,
    shown,
    said: (step, call) =>
      shown(step, call)
        .map(({ content }) => content)
        .join("\n\n"),
  };
}
