/** Tells the scripts that run the tests from the tests themselves, and from the code under test. */
import { nameOf } from "../paths.ts";
import { hasTestName, isTestFile } from "../source/test-files.ts";
import { declaresTests } from "../source/tests.ts";
import { commandsIn, executedBy } from "./commands.ts";

const SHELL_NAME = /\.(?:ba|k|z)?sh$/;
const SHELL_SHEBANG = /^#!.{0,80}\b(?:ba|da|k|z)?sh\b/;

const SOURCE_FOLDER = /(?:^|\/)(?:src|lib)\//;
const RUNNER_FOLDER = /(?:^|\/)(?:scripts?|tools|tasks|\.?ci)\//;
const CHECK_NAME = /(?:^|[._-])(?:tests?|checks?|verify|ci)(?:[._-]|$)/;
const RUN_NAME = /(?:^|[._-])(?:run|runner|harness)(?:[._-]|$)/;
/** Such a name is that of a test, wherever it lies. */
const SUFFIXED_TEST = /.[._](?:test|spec)\.\w+$/;

function hasRunnerPath(path: string): boolean {
  const name = nameOf(path);
  if (SOURCE_FOLDER.test(path) || SUFFIXED_TEST.test(name)) return false;
  if (RUNNER_FOLDER.test(path)) return true;
  if (RUN_NAME.test(name) && (isTestFile(path) || CHECK_NAME.test(name))) return true;
  return CHECK_NAME.test(name) && !hasTestName(path);
}

/** Whether the test command executes a file in order to run checks. */
export function isRunner(path: string, text: string, testCommand: string): boolean {
  const isShellScript = SHELL_NAME.test(path) || SHELL_SHEBANG.test(text);
  let isExecuted = false;
  for (const command of commandsIn(testCommand)) {
    const executed = executedBy(command);
    if (executed?.path !== path) continue;
    if ((executed.byShell || isShellScript) && !command.isExamined) return true;
    isExecuted = true;
  }
  return isExecuted && hasRunnerPath(path) && !declaresTests({ path, text });
}
