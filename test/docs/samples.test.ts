import { execFile, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { loadConfig } from "../../src/runtime/settings/config.ts";
import { bareProject, project, ROOT } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { startMock } from "../support/mock-server.ts";
import { read, SAMPLES } from "./pages.ts";

const AGENTS = ["claude", "codex", "gemini", "anthropic/MODEL", "opus-planner", "flash-builder"];
const CONFIG = {
  agents: Object.fromEntries(AGENTS.map((name) => [name, { command: "agent" }])),
  defaultAgent: "claude",
  sandbox: false,
  test: "node --check src/retry.js",
};

/** A reader's repository, with what the samples speak of, and stand-ins for the other programs that they call. */
function reader(files = {}) {
  const made = bareProject(
    {
      "planbound.yaml": JSON.stringify(CONFIG),
      "package.json": '{ "type": "module" }\n',
      ".gitignore": "node_modules\n*.jsonl\n",
      "src/retry.js": read("fixtures/sample/src/retry.js"),
      "src/old.js": "export const old = true;\n",
      "src/theme.ts": "export const theme = 1;\n",
      ".planbound/workflows/feature.md": SAMPLES["markdown md 1"],
      "ship.flow.ts": SAMPLES["flows ts 1"],
      "plan.yaml": SAMPLES["gate yaml 1"],
      ...files,
    },
    {
      planbound: `#!/bin/sh\nexec node ${ROOT}/dist/bundle/cli/main.js "$@"\n`,
      agent: `#!/bin/sh\nexec node ${ROOT}/test/docs/agent.js\n`,
      npm: "#!/bin/sh\n",
      gh: "#!/bin/sh\ncat\n",
    },
  );
  const env = { ...made.env, NODE_V8_COVERAGE: "" };
  const type = (line) => spawnSync("sh", ["-c", line], { cwd: made.dir, env, encoding: "utf8" });
  return { ...made, env, type };
}

/** Types each line, and expects the exit status that is given for it, or else 0. */
function typed({ before = [], statuses = [], shows }) {
  return (code) => {
    const { type } = reader();
    for (const line of before) expect(type(line).status, line).toBe(0);
    const results = code.trim().split("\n").map(type);
    const printed = results.map(({ stdout, stderr }) => stdout + stderr).join("");
    expect(
      results.map(({ status }) => status),
      printed,
    ).toEqual(results.map((_, index) => statuses[index] ?? 0));
    expect(printed).toMatch(shows);
  };
}

/** Runs it as a module, and expects what the comments after its logs say. */
async function program(code, more = {}) {
  const { dir, env } = reader({ "planbound.yaml": JSON.stringify({ sandbox: false, test: CONFIG.test }) });
  const links = { planbound: ROOT, "fast-check": join(ROOT, "node_modules/fast-check") };
  // Outside the repository, so that a run does not copy them.
  for (const [name, link] of Object.entries(links)) writeFiles(join(dir, "../node_modules"), { [name]: { link } });
  const args = ["--input-type=module", "-e", code];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: dir, env: { ...env, ...more } });
  expect(stdout).toBe(Array.from(code.matchAll(/^console\.log.* \/\/ (.*)/gm), ([, line]) => `${line}\n`).join(""));
}

async function programWithModel(code) {
  const { planner, coder, "senior-reviewer": reviewer } = parse(read("fixtures/scripts/demo.yaml"));
  const replies = [{ paths: planner[0].paths }, { changes: coder[1].changes.slice(0, 1) }, reviewer[0]];
  const mock = await startMock(replies.map((reply) => ({ say: JSON.stringify(reply) })));
  onTestFinished(mock.close);
  await program(code, { MODEL_URL: mock.url });
}

async function config(code) {
  const loaded = await loadConfig(new Map([["planbound.yaml", Buffer.from(code)]]), {});
  expect(Object.keys(loaded)).toEqual(expect.arrayContaining(Object.keys(parse(code))));
}

function script(code) {
  const { type, save } = reader({ "src/retry.js": "for (let attempt = 0; ; ) while (true) attempt++;\n" });
  const { changed } = JSON.parse(type(`planbound run Cap --script ${save("script.yaml", code)} --json`).stdout);
  expect(changed).toEqual(["src/old.js", "src/retry.js"]);
}

function plan(code) {
  const { type, dir } = reader({ "plan.yaml": code });
  fs.rmSync(join(dir, parse(code).paths.find(({ action }) => action === "delete").path), { force: true });
  expect(type("planbound review --plan plan.yaml").status).toBe(0);
  writeFiles(dir, { "stray.js": "1;\n" });
  expect(type("planbound review --plan plan.yaml").stdout).toContain("unplanned-path: stray.js");
}

function yamlWorkflow(code) {
  const { type, save } = reader({ "lint.yaml": code });
  const replies = save("script.json", { mend: [{ changes: [{ path: "src/new.js", content: "1;\n" }] }] });
  expect(type(`planbound run --workflow lint.yaml --script ${replies}`).status).toBe(3);
  expect(JSON.parse(type("planbound answer last yes --json").stdout).changed).toEqual(["src/new.js"]);
}

function ciStep(code) {
  const { type, git, dir } = reader();
  git("update-ref", "refs/remotes/origin/main", "HEAD");
  writeFiles(dir, { "stray.js": "1;\n" });
  git("add", "-A");
  git("commit", "-qm", "Stray");
  const command = parse(code).jobs.plan.steps.at(-1).run.replace("npx --no ", "");
  const { status, stdout } = type(`GITHUB_BASE_REF=main; ${command}`);
  expect([status, stdout]).toEqual([1, expect.stringContaining("::error file=stray.js,title=unplanned-path::")]);
}

function refRemoval(code) {
  const { dir, env, git, home } = project({});
  git("init", "-q", "--bare", join(home, "remote"));
  git("remote", "add", "origin", join(home, "remote"));
  git("push", "-q", "origin", "HEAD:refs/planbound/gone/kit", "HEAD:refs/planbound/kept/kit");
  spawnSync("sh", ["-c", code], { cwd: dir, env: { ...env, RUN: "gone" } });
  expect(git("ls-remote", "origin").match(/refs.*/g)).toEqual(["refs/planbound/kept/kit"]);
}

const RUN = 'planbound run "Cap retries"';

const CHECKS = {
  "README sh 2": typed({ shows: /^\+export const LIMIT = 3;$[\s\S]*Wrote 1 path/m }),
  "README sh 3": typed({ before: [RUN], shows: /replays to the same decisions: succeeded/ }),
  "README js 1": program,
  "README js 2": programWithModel,
  "adapters yaml 1": config,
  "agents sh 1": typed({ shows: /coder +codex[\s\S]*succeeded/ }),
  "agents yaml 1": config,
  "commands yaml 1": script,
  "commands yaml 2": config,
  "flows ts 1": () =>
    typed({ shows: /succeeded/ })(`planbound run --workflow ship.flow.ts --input '{"feature":"A limit"}'`),
  "gate yaml 1": plan,
  "gate yaml 2": ciStep,
  "gate sh 1": typed({ shows: /Nothing has changed/ }),
  "library js 1": program,
  "library js 2": program,
  "library js 3": program,
  "library js 4": program,
  "markdown md 1": () =>
    typed({ statuses: [3], shows: /Changed: src\/retry\.js/ })(
      "planbound run Cap --workflow feature\nplanbound answer last yes",
    ),
  "pipelines sh 1": typed({ shows: /Decision: [\s\S]*Changed: src\/retry\.js/ }),
  "pipelines yaml 1": config,
  "rules yaml 1": plan,
  "sandbox yaml 1": config,
  "temporal sh 2": refRemoval,
  "temporal yaml 1": config,
  "viewer sh 1": typed({ before: [RUN], shows: /new branch retry-limit[\s\S]*^# Cap retries/m }),
  "workflows sh 1": typed({ statuses: [0, 3], shows: /feature: 4 steps[\s\S]*is waiting[\s\S]*succeeded/i }),
  "workflows sh 2": typed({ before: ["echo '// Soon.' >> src/old.js"], shows: /reviewer\/gemini[\s\S]*succeeded/ }),
  "yaml yaml 1": yamlWorkflow,
};

/** These need more than Node and git, or belong with a larger suite. */
const RUN_ELSEWHERE = {
  "README sh 1": ".ci/run",
  "speed sh 1": ".ci/run",
  "adapters js 1": "test/models/contract.test.ts",
  "adapters js 2": "test/models/contract.test.ts",
  "gate sh 2": "test/cli/review.test.ts",
  "mcp sh 1": "test/real/mcp.real.ts",
  "temporal sh 1": "test/real/temporal.real.ts",
};

it("no sample in the manual goes untried", () => {
  expect(Object.keys({ ...CHECKS, ...RUN_ELSEWHERE }).sort()).toEqual(Object.keys(SAMPLES).sort());
});

it.each(Object.entries(CHECKS))("the sample %s works", (name, check) => check(SAMPLES[name]));
