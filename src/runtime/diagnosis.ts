import { mkdtempDisposableSync } from "node:fs";
import { join, resolve } from "node:path";
import { durableJournal } from "../journal/durable.ts";
import { searchPath } from "../process/environment.ts";
import { findProgram, isExecutable } from "../process/paths.ts";
import { supervise } from "../process/supervise.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { Git } from "../workspace/git/git.ts";
import { findRepository, type Repository, refuseUnfinishedOperation } from "../workspace/git/repository.ts";
import { openPool } from "../workspace/git/slot.ts";
import { cacheDirOf } from "../workspace/git/workspace.ts";
import { readConfigs } from "../workspace/project.ts";
import { detectTestCommand } from "../workspace/toolchains/detect.ts";
import { projectAt } from "../workspace/toolchains/project.ts";
import { type Config, loadConfig } from "./settings/config.ts";
import { type ListedModel, listModel, listModels } from "./settings/models.ts";
import { findPreset } from "./settings/presets.ts";

// Whether a run can work here. Each check is the one that a run would make, so its complaint comes with its fix.

const OLDEST_GIT = "2.38";
const VERSION_TIMEOUT_MS = 20_000;

export interface Check {
  readonly name: string;
  /** A warning stops no run. */
  readonly status: "ok" | "warning" | "failed";
  /** What was found or, for any other status, what is wrong and how to mend it. */
  readonly message: string;
}

async function check(name: string, probe: () => Promise<string> | string): Promise<Check> {
  try {
    return { name, status: "ok", message: await probe() };
  } catch (error) {
    return { name, status: "failed", message: messageOf(error) };
  }
}

function requireGit(found: string): string {
  const [version = "unknown"] = /\d+(?:\.\d+)+/.exec(found) ?? [];
  if (version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) return version;
  throw new Refusal(`This is git ${version}. Install ${OLDEST_GIT} or later.`);
}

/** It stops at the first failure that the later checks depend on. It calls no model and runs no project command. */
export async function diagnose(dir: string, env: NodeJS.ProcessEnv): Promise<Check[]> {
  const checks = [await check("git", async () => requireGit(await new Git(dir).text(["version"])))];
  if (checks.at(-1)?.status === "failed") return checks;

  const repository = await findRepository(dir).catch(messageOf);
  if (typeof repository === "string") return [...checks, { name: "repository", status: "failed", message: repository }];
  checks.push(await check("repository", () => probeRepository(repository)));

  const { root } = repository;
  const files = readConfigs(root);
  const config = await loadConfig(files, {}).catch(messageOf);
  if (typeof config === "string") return [...checks, { name: "config", status: "failed", message: config }];
  const [file] = files.keys();
  return [
    ...checks,
    file
      ? { name: "config", status: "ok", message: file }
      : { name: "config", status: "warning", message: 'There is no planbound.yaml. Write one with "planbound init".' },
    ...(await checkCommands(config, root, env)),
    ...(await checkAgents(config, root, env)),
    await checkSandbox(config, repository, env),
  ];
}

async function probeRepository(repository: Repository): Promise<string> {
  await refuseUnfinishedOperation(repository);
  openPool(repository, cacheDirOf(undefined));
  const journal = durableJournal(repository.root);
  await journal.list({ limit: 1 }).finally(journal.close);
  return repository.root;
}

const NO_TESTS = 'No test command was found, so nothing will be tested. Set "test" in planbound.yaml.';
/** What a shell does itself, with no program to find. */
const BUILT_INS = /^(?:cd|set|export|exec|exit|if|for|while|case|source|command|eval|unset|umask|ulimit|trap|\.)$/;

function checkCommands(config: Config, root: string, env: NodeJS.ProcessEnv): Promise<Check[]> {
  const { test = detectTestCommand(projectAt(root)), setup, lock } = config;
  function probe(name: string, command: string): string {
    const [, program] = /^(?:\w+=[^\s"'`$]* +)*([\w./-]+)(?:\s|$)/.exec(command) ?? [];
    if (program === undefined || BUILT_INS.test(program)) return command;
    const folders = [join(root, "node_modules/.bin"), ...searchPath(env)];
    if (program.includes("/") ? isExecutable(resolve(root, program)) : findProgram(program, folders)) return command;
    throw new Refusal(`It starts with ${program}, which is not found. Install that, or change "${name}".`);
  }
  const excuse = (found: Check): Check =>
    found.name === "test" && found.status === "failed" && setup
      ? { ...found, status: "warning", message: `${found.message} If "setup" installs it, all is well.` }
      : found;
  return Promise.all([
    ...(test === null ? [{ name: "test", status: "warning", message: NO_TESTS } as const] : []),
    ...Object.entries({ test, setup, lock }).flatMap(([name, command]) =>
      command ? check(name, () => probe(name, command)).then(excuse) : [],
    ),
  ]);
}

async function checkAgents(config: Config, root: string, env: NodeJS.ProcessEnv): Promise<Check[]> {
  const place = { root, env };
  const named = new Set(
    [config.defaultAgent ?? [], Object.values(config.steps ?? {}), Object.keys(config.agents ?? {})].flat(2),
  );
  const checks = Array.from(named, (name) =>
    check(`agent ${name}`, async () => {
      const { runs, problem } = await listModel(name, config, place);
      if (problem !== null) throw new Refusal(problem);
      const preset = findPreset(name, config.agents);
      return "cli" in preset ? `${runs}, version ${await versionOf(preset.cli, env)}` : runs;
    }),
  );
  if (config.defaultAgent !== undefined) return Promise.all(checks);
  const usable = (await listModels(config, place)).filter(({ problem }) => problem === null);
  return Promise.all([...checks, describeVacancy(usable)]);
}

function describeVacancy(usable: readonly ListedModel[]): Check {
  const names = usable.map(({ name }) => name).join(", ");
  const message =
    usable.length > 0
      ? `No "defaultAgent" is set. Set it in planbound.yaml, or give each run --agent. These are here: ${names}.`
      : 'No agent program or key was found. Install one, as with "npm install -g @anthropic-ai/claude-code", or set a key such as OPENAI_API_KEY. Then name it as "defaultAgent".';
  return { name: "agent", status: usable.length > 0 ? "warning" : "failed", message };
}

/** A program can be on PATH and still not start, for want of its interpreter or its native part. */
async function versionOf(program: string, env: NodeJS.ProcessEnv): Promise<string> {
  const argv = [findProgram(program, searchPath(env)) as string, "--version"] as const;
  const signal = AbortSignal.timeout(VERSION_TIMEOUT_MS);
  const { exitCode, stdout, stderr } = await supervise({ argv, cwd: "/", env, signal });
  if (exitCode === 0) return /\d+(?:\.\d+)+/.exec(stdout)?.[0] ?? "unknown";
  throw new Refusal(`"${program} --version" fails. Install it again. ${stderr.trim().slice(-300)}`);
}

async function checkSandbox({ sandbox }: Config, repository: Repository, env: NodeJS.ProcessEnv): Promise<Check> {
  if (sandbox === false) {
    return { name: "sandbox", status: "warning", message: "It is off, so the tests run a model's code as you." };
  }
  return check("sandbox", async () => {
    const { openSandbox } = await import("../sandbox/sandbox.ts");
    using state = mkdtempDisposableSync(join(openPool(repository, cacheDirOf(undefined)), "probe-"));
    const gitObjects = join(repository.commonDir, "objects");
    await openSandbox({ env, userRoot: repository.root, gitObjects, stateDir: state.path });
    return "works";
  });
}
