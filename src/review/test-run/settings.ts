/** The files whose part in running tests is compared as text, and which part of each that is. */

import { anyOf, pattern } from "../source/patterns.ts";
import { splitRecipes } from "./linters.ts";
import { MAKEFILE_NAME } from "./makefile.ts";
import { testSetupInPackage } from "./package-scripts.ts";

/** Gives the part of a file that decides which tests run, and how. */
type Extract = (text: string, testCommand: string) => string;

interface SettingsFile {
  readonly name: RegExp;
  readonly extract: Extract;
  /** A new manifest starts a project that had no tests to run. Any other new file changes an existing run. */
  readonly isManifest?: boolean;
}

const wholeText = (text: string) => text;

/** The lines that match, each with the deeper lines under it. */
const blocks = (opening: RegExp) => (text: string) => {
  const inside: string[] = [];
  let openIndent = Infinity;
  for (const line of text.split("\n")) {
    const indent = line.search(/\S/);
    if (indent === -1) continue;
    const continues = indent > openIndent || (indent === openIndent && /^\s*[)\]}]/.test(line));
    if (!continues) openIndent = opening.test(line) ? indent : Infinity;
    if (openIndent !== Infinity) inside.push(line);
  }
  return inside.join("\n");
};

const PYTEST_HOOK = /^def pytest_(?:ignore_collect|collection|pycollect|runtest|pyfunc|sessionfinish|cmdline)/;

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
  { name: /^pom\.xml$/, extract: fromPom, isManifest: true },
  { name: /^build\.gradle(?:\.kts)?$/, extract: blocks(GRADLE_TEST_TASK), isManifest: true },

  { name: pattern()`^${RUNNER}\.(?:config|conf|workspace)\.\w+$`, extract: wholeText },
  { name: /^(?:\.mocharc\b|\.taprc$|mocha\.opts$|jasmine\.json$)/, extract: wholeText },
  { name: /^(?:nextest\.toml|junit-platform\.properties|testng\.xml)$/, extract: wholeText },
  { name: /^(?:run[_-]?tests?(?:\.\w+)?|tests?\.(?:ba)?sh)$/, extract: wholeText },
  { name: /^vite\.config\.\w+$/, extract: blocks(/\btest: *\{/) },
  { name: /^conftest\.py$/, extract: blocks(anyOf(/^collect_ignore/, PYTEST_HOOK)) },
  { name: /^\.npmrc$/, extract: blocks(/^(?:script-shell|node-options|ignore-scripts)\b/) },
  { name: /^maven\.config$/, extract: blocks(/-D(?:skip|maven\.test|test)/) },
];
