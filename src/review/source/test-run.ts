import { nameOf } from "../paths.ts";
import { languageOf, withoutComments } from "./syntax.ts";
import { hasTestName } from "./test-files.ts";

/** The part of a file that decides which tests run, and how. */
type Extract = (text: string, testCommand: string) => string;

const matchesOf = (pattern: RegExp) => (text: string) => (text.match(pattern) ?? []).join("\n");

/** The named sections of an INI or TOML file. */
const sections = (header: RegExp) => (text: string) =>
  text
    .split(/^(?=\[)/m)
    .filter((section) => header.test(section))
    .join("");

const wordsOf = (command: string) => command.match(/[\w:./*@-]+/g) ?? [];

/** The scripts that the test command reaches, and the settings that runners keep in the manifest. */
const fromPackageJson: Extract = (text, testCommand) => {
  let manifest: Record<string, unknown>;
  try {
    manifest = Object(JSON.parse(text));
  } catch {
    // No runner could read it either, which the tests will show.
    return "";
  }
  const scripts = new Map(Object.entries(Object(manifest.scripts)));
  const reached = new Set(["test", ...wordsOf(testCommand)]);
  const parts: unknown[] = [];
  for (const name of reached) {
    // Script runners accept "test:*" for every script with that prefix.
    if (name.endsWith(":*")) for (const key of scripts.keys()) if (key.startsWith(name.slice(0, -1))) reached.add(key);
    if (!scripts.has(name)) continue;
    parts.push(name, scripts.get(name));
    for (const word of [`pre${name}`, `post${name}`, ...wordsOf(String(scripts.get(name)))]) reached.add(word);
  }
  for (const runner of ["jest", "mocha", "ava", "tap", "vitest"]) if (runner in manifest) parts.push(manifest[runner]);
  return parts.length > 0 ? JSON.stringify(parts) : "";
};

/** The `test` block of a Vite or Gradle file: from its opening line to the brace at the same indentation. */
const TEST_BLOCK = /^([ \t]*)(?:test:?|tasks\.\w*[(<]?\W?[tT]est\b.{0,80}?)[ \t]*\{(?:.*\},?\r?$|[\s\S]*?^\1\})/gm;

/** Files that set up a test runner among other things. One that is new sets up a project that had no tests to run. */
const SHARED: readonly (readonly [name: RegExp, extract: Extract])[] = [
  [/^package\.json$/, fromPackageJson],
  [/^(?:GNUm|M|m)akefile$/, matchesOf(/^(?:tests?|check)[ \t]*:.*(?:\r?\n\t.*)*/gm)],
  [/^Cargo\.toml$/, matchesOf(/^(?:(?:test|doctest|autotests)[ \t]*=[ \t]*false|default-members.*)/gm)],
  [
    /^pom\.xml$/,
    matchesOf(
      /<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore|testSourceDirectory)>[^<]*|(?<=(?:surefire|failsafe)-plugin<\/artifactId>\s{0,200}(?:<version>[^<]{0,80}<\/version>\s{0,200})?)<configuration>[\s\S]*?(?:<\/configuration>|$)/g,
    ),
  ],
  [
    /^build\.gradle(?:\.kts)?$/,
    matchesOf(new RegExp(`${TEST_BLOCK.source}|\\btest\\.(?:enabled|onlyIf|exclude|ignoreFailures).*`, "gm")),
  ],
];

/** Files that a runner picks up by their name, so that adding one changes the run too. */
const DISCOVERED: readonly (readonly [name: RegExp, extract: Extract])[] = [
  [
    /^(?:(?:vitest|jest|karma|ava|playwright|cypress)\.(?:config|conf|workspace)\.\w+|\.(?:mocharc|taprc)\b.*)$/,
    String,
  ],
  [/^(?:\.?pytest\.(?:ini|toml)|mocha\.opts|nextest\.toml|junit-platform\.properties|testng\.xml)$/, String],
  [/^(?:run[_-]?tests?(?:\.\w+)?|tests?\.(?:ba)?sh)$/, String],
  [/^vite\.config\.\w+$/, matchesOf(TEST_BLOCK)],
  [/^(?:pyproject\.toml|setup\.cfg|tox\.ini)$/, sections(/^\[(?:tool[.:])?(?:pytest|testenv\])/)],
  [
    /^conftest\.py$/,
    matchesOf(
      /^(?:collect_ignore.*|def pytest_(?:ignore_collect|collection|pycollect|runtest|pyfunc|sessionfinish|cmdline).*)(?:\r?\n(?:[ \t].*)?)*/gm,
    ),
  ],
  [
    /^(?:\.npmrc|maven\.config)$/,
    matchesOf(/^(?:script-shell|node-options|ignore-scripts).*|-D(?:skip|maven\.test|test)\S*/gm),
  ],
];

/** A script that the test command calls, and whose name says that it is there to run checks. */
const isRunnerScript = (path: string, testCommand: string) =>
  /(?:^|[._-])(?:tests?|checks?|verify|ci)[._-](?:[\w-]+\.)?(?:sh|bash|[cm]?js|py)$/.test(nameOf(path)) &&
  !hasTestName(path) &&
  new RegExp(
    `(?:^|[;&|]\\s*|\\b(?:sh|bash|node|python3?)\\s+)(?:\\./)?${path.replace(/\W/g, "\\$&")}(?:$|[\\s;&|])`,
  ).test(testCommand);

function testSetupOf(path: string, text: string | null, testCommand: string): string {
  if (text === null) return "";
  const known = [...SHARED, ...DISCOVERED].find(([name]) => name.test(nameOf(path)));
  const extract = known?.[1] ?? (isRunnerScript(path, testCommand) ? String : undefined);
  // Comments, spacing and the style of quotation marks change nothing that runs.
  return extract?.(withoutComments(text, languageOf(path)), testCommand).replace(/[\s"']+/g, "") ?? "";
}

/** Whether a change alters which tests are run, or how. Null text is a file that does not exist. */
export function changesTestRun(
  file: {
    readonly path: string;
    readonly oldPath: string;
    readonly before: string | null;
    readonly after: string | null;
  },
  testCommand: string | null,
): boolean {
  const name = nameOf(file.path);
  if (file.before === null && SHARED.some(([shared]) => shared.test(name))) return false;
  const before = testSetupOf(file.oldPath, file.before, testCommand ?? "");
  // Where no tests were run, setting them up takes nothing away.
  if (before === "" && testCommand === null) return false;
  return before !== testSetupOf(file.path, file.after, testCommand ?? "");
}
