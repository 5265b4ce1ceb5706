import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { stringify } from "yaml";
import { Refusal } from "../refusal.ts";
import { statOf } from "../workspace/files.ts";
import { Git } from "../workspace/git/git.ts";
import { readConfigs } from "../workspace/project.ts";
import { detectPackageCommands, detectTestCommand, LOCKFILES } from "../workspace/toolchains/detect.ts";
import { projectAt } from "../workspace/toolchains/project.ts";
import { CONFIG_FOR_EDITORS } from "./settings/config.ts";
import { listModels } from "./settings/models.ts";
import { findPreset } from "./settings/presets.ts";

const CONFIG_FILE = "planbound.yaml";
/** It lies in the repository, so that the path to it holds on every machine and needs no network. */
const SCHEMA_FILE = ".planbound/config.schema.json";

/** A setting, or an example of it in a comment if there is no value. */
const setting = (key: string, value: unknown, example: string) =>
  value === undefined ? `# ${key}: ${example}` : stringify({ [key]: value }, { lineWidth: 0 }).trimEnd();

async function draftConfig(root: string, env: NodeJS.ProcessEnv, chosen: string | undefined): Promise<string> {
  const usable = (await listModels({}, { root, env })).filter(({ problem }) => problem === null);
  const programs = usable.filter(({ kind }) => kind === "program").map(({ name }) => name);
  const agent = chosen ?? programs[0];
  const reviewer = chosen === undefined ? programs[1] : undefined;
  const { stdout } = await new Git(root).attempt(["check-ignore", ...LOCKFILES]);
  const project = projectAt(root, stdout.toString().split("\n"));
  const { test = detectTestCommand(project), setup, lock } = detectPackageCommands(project);
  // The path of a virtual environment holds on this machine alone, and each run finds it again.
  const isPortable = test !== null && !test.includes(root);

  return `# yaml-language-server: $schema=${SCHEMA_FILE}

# claude, codex, gemini, opencode, PROVIDER/MODEL, or a preset under "agents".
${setting("defaultAgent", agent, usable[0]?.name ?? "claude")}
# A second model is the better judge of the first one's work.
${setting("steps", reviewer && { "senior-reviewer": reviewer }, "{ senior-reviewer: codex }")}

# Nothing is delivered unless this passes on it.${test !== null && !isPortable ? " Left unset, it is pytest in your virtual environment." : ""}
${setting("test", isPortable ? test : undefined, test === null ? "make test" : "python3 -m pytest")}
# Readies a clean checkout, with the network. Without it, your installed packages are used.
${setting("setup", setup, "make install")}
# Brings the lockfile up to date when a change touches a manifest.
${setting("lock", lock, "make lock")}
# Files that git ignores, and that the tests need all the same.
# copy: [src/generated/**]

# These outrank any plan. CI files, git hooks and .env files are protected already.
# allow: ["src/**", "test/**"]
# protect: ["migrations/**"]
# budget: { dollars: 5, wallclock: 30m }
`;
}

/** Writes the schema afresh, and a configuration if there is none. Gives the paths that it wrote. */
export async function initialise(root: string, env: NodeJS.ProcessEnv, agent: string | undefined): Promise<string[]> {
  const [existing] = readConfigs(root).keys();
  if (existing && agent !== undefined) throw new Refusal(`${existing} exists already. Set "defaultAgent" in it.`);
  if (agent !== undefined) findPreset(agent);
  const schemaFile = join(root, SCHEMA_FILE);
  // Writing through a link that came with a clone could replace any file of the user's.
  if (statOf(dirname(schemaFile))?.isDirectory() === false)
    throw new Refusal(`${dirname(SCHEMA_FILE)} is not a plain folder. Move it aside.`);

  const settings = toJsonSchema(CONFIG_FOR_EDITORS, { typeMode: "input", errorMode: "ignore" });
  // A file of nothing but comments is null.
  const schema = { ...settings, type: ["object", "null"] };
  mkdirSync(dirname(schemaFile), { recursive: true });
  rmSync(schemaFile, { force: true });
  writeFileSync(schemaFile, `${JSON.stringify(schema, null, 2)}\n`);
  if (existing) return [SCHEMA_FILE];
  writeFileSync(join(root, CONFIG_FILE), await draftConfig(root, env, agent), { flag: "wx" });
  return [CONFIG_FILE, SCHEMA_FILE];
}
