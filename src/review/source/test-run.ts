import { nameOf, withoutDotSlash } from "../paths.ts";
import { languageOf } from "./languages.ts";
import { withoutComments } from "./syntax.ts";
import { hasTestName } from "./test-files.ts";
import { SETTINGS_FILES, wholeText } from "./test-settings.ts";

/** Null text is a file that does not exist. */
interface ChangedFile {
  readonly path: string;
  readonly oldPath: string;
  readonly before: string | null;
  readonly after: string | null;
}

/** A project in one of these is something that tests read. */
const TEST_DATA = /(?:^|\/)(?:fixtures?|__fixtures__|testdata)\//;

const CHECK_SCRIPT = /(?:^|[._-])(?:tests?|checks?|verify|ci)[._-](?:[\w-]+\.)?(?:sh|bash|[cm]?js|py)$/;
const INTERPRETER = /^(?:sh|bash|node|python3?)$/;

/** A script that the test command calls, and whose name says that it is there to run checks. */
function isRunnerScript(path: string, testCommand: string): boolean {
  if (!CHECK_SCRIPT.test(nameOf(path)) || hasTestName(path)) return false;
  return testCommand.split(/[;&|]/).some((command) => {
    const words = command.trim().split(/\s+/).map(withoutDotSlash);
    return words.find((word) => !INTERPRETER.test(word)) === path;
  });
}

const settingsFileAt = (path: string) => SETTINGS_FILES.find(({ name }) => name.test(nameOf(path)));

/** Drops what a formatter may change: spacing, quotation marks, and the last comma or semicolon of a list or line. */
const withoutStyle = (text: string) =>
  text
    .replace(/;\r?$/gm, "")
    .replace(/[\s"']+/g, "")
    .replace(/,(?=[)\]}])/g, "");

function testSetupOf(path: string, text: string | null, testCommand: string): string {
  if (text === null || TEST_DATA.test(path)) return "";
  const extract = isRunnerScript(path, testCommand) ? wholeText : settingsFileAt(path)?.extract;
  return extract ? withoutStyle(extract(withoutComments(text, languageOf(path)), testCommand)) : "";
}

/** Whether a change alters which tests are run, or how. */
export function changesTestRun({ path, oldPath, before, after }: ChangedFile, testCommand: string | null): boolean {
  if (before === null && settingsFileAt(path)?.isManifest) return false;
  const oldSetup = testSetupOf(oldPath, before, testCommand ?? "");
  // Where no tests were run, setting them up takes nothing away.
  if (oldSetup === "" && testCommand === null) return false;
  return oldSetup !== testSetupOf(path, after, testCommand ?? "");
}
