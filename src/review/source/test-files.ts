/** Names that test runners look for. */
const TEST_NAME =
  /(?:[._-](?:test|spec)s?|(?:^|\/)tests?(?:[._-][^/]*)?)\.[cm]?[jt]sx?$|(?:(?:^|\/)test[^/]*|_tests?)\.py$|_test\.go$|(?:Tests?|IT|TestCase|(?:^|\/)Test[A-Z]\w*)\.(?:java|kt)$/;

/** Folders that hold tests, with their helpers, data and snapshots. */
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|__snapshots__|testdata)\//;

export const hasTestName = (path: string) => TEST_NAME.test(path);

/** Whether a file belongs to the test suite rather than to the code under test. */
export const isTestFile = (path: string) => TEST_FOLDER.test(path) || hasTestName(path);
