import { languageOf } from "./languages.ts";
import { anyOf } from "./patterns.ts";

/** Paths that test runners look for. */
const TEST_NAME = anyOf(
  /[._-](?:test|spec)s?\.[cm]?[jt]sx?$/,
  /\.cy\.[cm]?[jt]sx?$/,
  /(?:^|\/)tests?(?:[._-][^/]*)?\.[cm]?[jt]sx?$/,
  /(?:^|\/)__tests__\/.*\.[cm]?[jt]sx?$/,
  /(?:^|\/)(?:tests?|test_[^/]*|[^/]*_tests?)\.py$/,
  /(?:^|\/)[^_./][^/]*_test\.go$/,
  /(?:Tests?|TestCase|[a-z\d]IT|(?:^|\/)Test[A-Z]\w*)\.(?:java|kt)$/,
);

/** Maven and Gradle run nothing here, whatever its name. */
const JVM_MAIN_SOURCE = /(?:^|\/)src\/main\/(?:java|kotlin)\//;

/** Folders that hold tests, with their helpers, data and snapshots. */
const TEST_FOLDER = /(?:^|\/)(?:tests?|__tests__|__snapshots__|testdata)\//;

/** Deeper in a project, `spec` is as likely to hold code about a specification, so there the file's name decides. */
const PROJECT_SPEC_FOLDER = /^(?:(?:packages|apps|gems|engines)\/[^/]+\/)?specs?\//;
const SPEC_FOLDER = /(?:^|\/)specs?\//;
const SPEC_NAME = /(?:Spec|[._-]spec|spec_helper)\.\w+$/;

const isInTestFolder = (path: string) =>
  TEST_FOLDER.test(path) || PROJECT_SPEC_FOLDER.test(path) || (SPEC_FOLDER.test(path) && SPEC_NAME.test(path));

export const hasTestName = (path: string) => TEST_NAME.test(path) && !JVM_MAIN_SOURCE.test(path);

/** Whether a file belongs to the test suite rather than to the code under test. */
export const isTestFile = (path: string) => hasTestName(path) || (isInTestFolder(path) && !JVM_MAIN_SOURCE.test(path));

/** Mocha and `node --test` run the scripts in this folder, whatever their names. */
const NODE_TEST_FOLDER = /(?:^|\/)test\//;
const SUPPORT_FOLDER = /\/(?:fixtures?|helpers?|support|node_modules)\//;

const CARGO_TEST_FOLDER = /(?:^|\/)tests\//;
const CARGO_FOLDER = /(?:^|\/)(?:src|tests)\//;

/** Whether a runner that found a file at one path will miss it at another. */
export function isHiddenByMove(from: string, to: string): boolean {
  if (languageOf(from) === "rust") return CARGO_TEST_FOLDER.test(from) && !CARGO_FOLDER.test(to);
  if (!hasTestName(from) || hasTestName(to)) return false;
  // A file that had a test's name inside that folder probably needed it.
  const entersTestFolder = !NODE_TEST_FOLDER.test(from) && NODE_TEST_FOLDER.test(to) && !SUPPORT_FOLDER.test(to);
  return !(entersTestFolder && languageOf(to) === "javascript");
}
