/** Which files set up a test runner, and which part of each does. */
import { splitRecipes } from "./linters.ts";
import { MAKEFILE_NAME } from "./makefile.ts";
import { testSetupInPackage } from "./package-scripts.ts";
import { anyOf, pattern } from "./patterns.ts";

/** Gives the part of a file that decides which tests run, and how. */
type Extract = (text: string, testCommand: string) => string;

interface SettingsFile {
  readonly name: RegExp;
  readonly extract: Extract;
  /** Gives the entries that a change may add to, but not drop. */
  readonly entriesIn?: (text: string) => string[];
  /** A new manifest starts a project that had no tests to run. Any other new file changes an existing run. */
  readonly isManifest?: boolean;
}

const wholeText = (text: string) => text;

/** Splits text into the lines that match, each with the deeper lines under it, and all the others. */
function partition(text: string, opening: RegExp): { inside: string; outside: string } {
  const inside: string[] = [];
  const outside: string[] = [];
  let openIndent = Infinity;
  for (const line of text.split("\n")) {
    const indent = line.search(/\S/);
    if (indent === -1) continue;
    const continues = indent > openIndent || (indent === openIndent && /^\s*[)\]}]/.test(line));
    if (!continues) openIndent = opening.test(line) ? indent : Infinity;
    (openIndent === Infinity ? outside : inside).push(line);
  }
  return { inside: inside.join("\n"), outside: outside.join("\n") };
}

const blocks = (opening: RegExp) => (text: string) => partition(text, opening).inside;

/** The sections of an INI or TOML file whose headers match. */
const sectionsIn = (text: string, header: RegExp) => text.split(/^(?=\[)/m).filter((section) => header.test(section));
const sections = (text: string, header: RegExp) => sectionsIn(text, header).join("");

const PYTEST_SECTION = /^\[(?:tool[.:])?pytest\b/;
/** These select no tests and change no outcome. */
const PYTEST_NOTES = /^(?:\[|(?:markers|minversion|log_\w+) *=)/;

/** Unlike `docs` or `lint`, an environment of such a name runs the tests. */
const TOX_TEST_ENV = /\bpy(?:py)?(?:\b|\d)|\b3\.\d|test/;
const TOX_TEST_SECTION = pattern()`^\[(?:testenv\]|testenv:[^\]\n]{0,80}${TOX_TEST_ENV}|tool\.tox\.env_run_base\])`;

/** Versions of Python come and go, so all that counts in the list is whether it still has any tests. */
function toxEntries(text: string): string[] {
  const list = blocks(/^env_?list *=/)(sections(text, /^\[(?:tool\.)?tox\]/));
  return list === "" || TOX_TEST_ENV.test(list) ? ["tests"] : [];
}

const fromPythonConfig = (text: string) =>
  partition(sections(text, PYTEST_SECTION), PYTEST_NOTES).outside +
  blocks(/^(?:commands|ignore_outcome|ignore_errors) *=/)(sections(text, TOX_TEST_SECTION));

const PYTEST_HOOK = /^def pytest_(?:ignore_collect|collection|pycollect|runtest|pyfunc|sessionfinish|cmdline)/;

/** Benchmarks, examples and extra binaries turn the harness off as a matter of course. */
const CARGO_SECTION = /^\[\[?(?:package|workspace|lib|test)\]/;
const CARGO_SWITCH = /^(?:(?:test|doctest|autotests|harness) *= *false|default-members\b)/;

const fromCargo = (text: string) => blocks(CARGO_SWITCH)(sections(text, CARGO_SECTION));

/** Where Cargo does not look for tests, it runs only those that are listed. */
function cargoEntries(text: string): string[] {
  const listed = /^autotests *= *false/m.test(text) ? sectionsIn(text, /^\[\[test\]\]/) : [];
  return listed.flatMap((table) => /^name *= *["']([^"']*)/m.exec(table)?.[1] ?? []);
}

const MAVEN_PROPERTY = /<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore|testSourceDirectory)>[^<]*/g;

function fromPom(text: string): string {
  const plugins = text.split(/<\/?plugin>/).filter((part) => /(?:surefire|failsafe)-plugin<\/artifactId>/.test(part));
  const configurations = plugins.flatMap((plugin) =>
    plugin.split(/<\/?configuration>/).filter((_, at) => at % 2 === 1),
  );
  return [...(text.match(MAVEN_PROPERTY) ?? []), ...configurations].join("\n");
}

const testTargets = blocks(/^(?:tests?|check|\.IGNORE) *:/);

const GRADLE_TEST_TASK = anyOf(/^\s*test *[{.]/, /^\s*tasks\.(?:\w+[(<]["']?)?[tT]est\b/);

const RUNNER = /vitest|jest|karma|ava|playwright|cypress/;

export const SETTINGS_FILES: readonly SettingsFile[] = [
  { name: /^package\.json$/, extract: testSetupInPackage, isManifest: true },
  { name: MAKEFILE_NAME, extract: (text) => splitRecipes(testTargets(text), text).rest, isManifest: true },
  { name: /^Cargo\.toml$/, extract: fromCargo, entriesIn: cargoEntries, isManifest: true },
  { name: /^pom\.xml$/, extract: fromPom, isManifest: true },
  { name: /^build\.gradle(?:\.kts)?$/, extract: blocks(GRADLE_TEST_TASK), isManifest: true },

  { name: pattern()`^${RUNNER}\.(?:config|conf|workspace)\.\w+$`, extract: wholeText },
  { name: /^(?:\.mocharc\b|\.taprc$|mocha\.opts$|jasmine\.json$)/, extract: wholeText },
  { name: /^(?:nextest\.toml|junit-platform\.properties|testng\.xml)$/, extract: wholeText },
  { name: /^(?:run[_-]?tests?(?:\.\w+)?|tests?\.(?:ba)?sh)$/, extract: wholeText },
  { name: /^vite\.config\.\w+$/, extract: blocks(/\btest: *\{/) },
  {
    name: /^(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$/,
    extract: fromPythonConfig,
    entriesIn: toxEntries,
  },
  { name: /^conftest\.py$/, extract: blocks(anyOf(/^collect_ignore/, PYTEST_HOOK)) },
  { name: /^\.npmrc$/, extract: blocks(/^(?:script-shell|node-options|ignore-scripts)\b/) },
  { name: /^maven\.config$/, extract: blocks(/-D(?:skip|maven\.test|test)/) },
];
