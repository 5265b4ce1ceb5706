import { joinContinued } from "./commands.ts";
import { checksIn, withoutLint } from "./linters.ts";

type Manifest = Readonly<Record<string, unknown>>;
type Script = readonly [name: string, command: string];

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "vitest"];

/** Only such a command's words can name other scripts. */
const SCRIPT_RUNNER = /\b(?:p?npm|yarn|bun|run-[sp]|concurrently|turbo|nx|lerna)\b|--run\b/;

/** Through how many scripts a call is followed to see that it only lints. */
const MAX_LINT_DEPTH = 4;

/** What `npm init` writes only says that there are no tests. */
export const NO_TESTS_YET = /^echo .Error: no test specified/;

/** "test:unit" and "test:*" both belong to "test:*". */
const familyOf = (name: string) => `${name.split(":", 1)[0]}:*`;

const QUIET_CALL = /\b(p?npm run(?:-script)?) (?:-s|--silent) /g;

const NPM_TEST_ALIAS = /\bp?npm (?:t|tst|it|cit)(?![\w:-])/g;

function scriptsNamedIn(text: string): string[] {
  const commands = joinContinued(text)
    .replace(NPM_TEST_ALIAS, "npm test")
    .split(/[;&|\n]/);
  return commands
    .filter((command) => SCRIPT_RUNNER.test(command))
    .flatMap((command) => command.replace(/\bnpm:/g, "").split(/[^\w:./*@-]+/))
    .map((word) => (word.includes(":*") ? familyOf(word) : word));
}

/** The scripts that some names lead to, with their commands. */
function reachedScripts(manifest: Manifest, names: readonly string[]): Script[] {
  const scripts = new Map(Object.entries(Object(manifest.scripts)));
  const families = Map.groupBy(
    scripts.keys().filter((name) => name.includes(":")),
    familyOf,
  );

  const found: Script[] = [];
  // A set's iterator also visits what is added on the way.
  const reached = new Set(names);
  for (const name of reached) {
    for (const member of families.get(name) ?? []) reached.add(member);
    const command = scripts.get(name);
    if (typeof command !== "string" || NO_TESTS_YET.test(command)) continue;
    found.push([name, command.replace(QUIET_CALL, "$1 ")]);
    for (const next of [`pre${name}`, `post${name}`, ...scriptsNamedIn(command)]) reached.add(next);
  }
  return found.sort(([a], [b]) => (a < b ? -1 : 1));
}

function readManifest(text: string): Manifest {
  try {
    return Object(JSON.parse(text || "{}"));
  } catch {
    // No runner could read it either.
    return {};
  }
}

/** The commands of the scripts that the test command leads to. */
export const reachedCommands = (text: string, testCommand: string): string[] =>
  reachedScripts(readManifest(text), scriptsNamedIn(testCommand)).map(([, command]) => command);

const testScriptsIn = (manifest: Manifest, testCommand: string) =>
  reachedScripts(manifest, ["test", ...scriptsNamedIn(testCommand)]);

/** Linting is no part of running tests, except in a project that has no other check. */
function apartFromLint(scripts: readonly Script[]): readonly Script[] {
  let rest = new Map(scripts);
  for (let depth = 0; depth < MAX_LINT_DEPTH; depth++) {
    const onlyLints = (name: string) => rest.get(name) === "";
    rest = new Map(scripts.map(([name, command]) => [name, withoutLint(command, onlyLints)]));
  }
  const runsMore = [...rest.values()]
    .join("&&")
    .split("&&")
    .some((step) => step !== "" && !SCRIPT_RUNNER.test(step));
  return runsMore ? [...rest].filter(([, steps]) => steps !== "") : scripts;
}

/** The part of a package.json that runs tests: scripts, and the settings that runners keep there. */
export function testSetupInPackage(text: string, testCommand: string): string {
  const manifest = readManifest(text);
  const scripts = apartFromLint(testScriptsIn(manifest, testCommand));
  // The further lines are the scripts that the command used to reach, and would name a check that nothing calls now.
  const [firstLine = ""] = testCommand.split("\n", 1);
  const checks = checksIn(testScriptsIn(manifest, firstLine).map(([, command]) => command));
  const settings = RUNNER_KEYS.filter((key) => key in manifest).map((key) => [key, manifest[key]]);
  return [...scripts, ...settings].map((entry) => JSON.stringify(entry)).join("\n") + checks;
}
