type Manifest = Readonly<Record<string, unknown>>;

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "vitest"];

/** Only such a command's words can name other scripts. */
const SCRIPT_RUNNER = /\b(?:p?npm|yarn|bun|run-[sp]|concurrently|turbo|nx|lerna)\b|--run\b/;

/** What `npm init` writes. */
const NO_TESTS_YET = /^echo .Error: no test specified/;

/** "test:unit" and "test:*" both belong to "test:*". */
const familyOf = (name: string) => `${name.split(":", 1)[0]}:*`;

const NPM_TEST_ALIAS = /\bp?npm (?:t|tst|it|cit)(?![\w:-])/g;

function scriptsNamedIn(text: string): string[] {
  const commands = text
    .replace(/\\\r?\n/g, " ")
    .replace(NPM_TEST_ALIAS, "npm test")
    .split(/[;&|\n]/);
  return commands
    .filter((command) => SCRIPT_RUNNER.test(command))
    .flatMap((command) => command.replace(/\bnpm:/g, "").split(/[^\w:./*@-]+/))
    .map((word) => (word.includes(":*") ? familyOf(word) : word));
}

/** The scripts that some names lead to, with their commands. */
function reachedScripts(manifest: Manifest, names: readonly string[]): [string, string][] {
  const scripts = new Map(Object.entries(Object(manifest.scripts)));
  const families = new Map<string, string[]>();
  for (const name of scripts.keys()) {
    const family = families.get(familyOf(name)) ?? [];
    if (name.includes(":")) family.push(name);
    families.set(familyOf(name), family);
  }

  const found: [string, string][] = [];
  // A set's iterator also visits what is added on the way.
  const reached = new Set(names);
  for (const name of reached) {
    for (const member of families.get(name) ?? []) reached.add(member);
    const command = scripts.get(name);
    if (typeof command !== "string" || NO_TESTS_YET.test(command)) continue;
    found.push([name, command]);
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

/** The part of a package.json that runs tests: scripts, and the settings that runners keep there. */
export function testSetupInPackage(text: string, testCommand: string): string {
  const manifest = readManifest(text);
  const scripts = reachedScripts(manifest, ["test", ...scriptsNamedIn(testCommand)]);
  const settings = RUNNER_KEYS.filter((key) => key in manifest).map((key) => [key, manifest[key]]);
  return [...scripts, ...settings].map((entry) => JSON.stringify(entry)).join("\n");
}
