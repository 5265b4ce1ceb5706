import { anyOf } from "./patterns.ts";

/** Paths that test runners look for. */
const TEST_NAME = anyOf(
  /[._-](?:test|spec)s?\.[cm]?[jt]sx?$/,
  /(?:^|\/)tests?(?:[._-][^/]*)?\.[cm]?[jt]sx?$/,
  /(?:^|\/)__tests__\/.*\.[cm]?[jt]sx?$/,
  /(?:^|\/)(?:tests?|test_[^/]*|[^/]*_tests?)\.py$/,
  /(?:^|\/)[^_./][^/]*_test\.go$/,
  /(?:Tests?|TestCase|[a-z\d]IT|(?:^|\/)Test[A-Z]\w*)\.(?:java|kt)$/,
);

/** Maven and Gradle run nothing here, whatever its name. */
const JVM_MAIN_SOURCE = /(?:^|\/)src\/main\/(?:java|kotlin)\//;

/** Folders that hold tests, with their helpers, data and snapshots. */
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|testdata)\//;

export const hasTestName = (path: string) => TEST_NAME.test(path) && !JVM_MAIN_SOURCE.test(path);

/** Whether a file belongs to the test suite rather than to the code under test. */
export const isTestFile = (path: string) =>
  hasTestName(path) || (TEST_FOLDER.test(path) && !JVM_MAIN_SOURCE.test(path));
