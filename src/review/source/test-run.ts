import { nameOf } from "../paths.ts";
import { languageOf } from "./languages.ts";
import { splitRecipes } from "./linters.ts";
import { reachedRecipes } from "./makefile.ts";
import { reachedCommands } from "./package-scripts.ts";
import { isRunner } from "./runners.ts";
import { withoutComments } from "./syntax.ts";
import { SETTINGS_FILES } from "./test-settings.ts";

/** Null text is a file that does not exist. */
interface ChangedFile {
  readonly path: string;
  readonly oldPath: string;
  readonly before: string | null;
  readonly after: string | null;
}

/** A project in one of these is something that tests read. */
const TEST_DATA = /(?:^|\/)(?:fixtures?|__fixtures__|testdata)\//;

const SHEBANG = /^#!.*/;

/** How often a package script may hand over to Make and back. */
const MAX_HANDOVERS = 4;

/** The command, and then the package scripts and Make recipes that it reaches, each on a line of its own. */
export function expandTestCommand(
  command: string,
  { packageJson = "", makefile = "" }: { packageJson?: string | undefined; makefile?: string | undefined },
): string {
  let expanded = command;
  for (let round = 0; round < MAX_HANDOVERS; round++) {
    const reached = [...reachedCommands(packageJson, expanded), reachedRecipes("Makefile", makefile, expanded)];
    const further = [command, ...reached.filter(Boolean)].join("\n");
    if (further === expanded) break;
    expanded = further;
  }
  return expanded;
}

const settingsFileAt = (path: string) => SETTINGS_FILES.find(({ name }) => name.test(nameOf(path)));

/** Drops what a formatter may change: spacing, quotation marks, and the last comma or semicolon of a list or line. */
const withoutStyle = (text: string) =>
  text
    .replace(/;\r?$/gm, "")
    .replace(/[\s"']+/g, "")
    .replace(/,(?=[)\]}])/g, "");

function testSetupOf(path: string, text: string | null, testCommand: string, isRunnerScript: boolean): string {
  if (text === null || TEST_DATA.test(path)) return "";
  const code = () => withoutComments(text, languageOf(path));
  if (isRunnerScript) return withoutStyle((SHEBANG.exec(text)?.[0] ?? "") + code());
  const settings = settingsFileAt(path)?.extract(code(), testCommand) ?? "";
  const { rest, checks } = splitRecipes(reachedRecipes(path, text, testCommand), text);
  return withoutStyle(settings + rest + checks);
}

function entriesOf(path: string, text: string | null): string[] {
  const entriesIn = TEST_DATA.test(path) ? undefined : settingsFileAt(path)?.entriesIn;
  return entriesIn?.(withoutComments(text ?? "", languageOf(path))) ?? [];
}

/** Whether a change alters which tests are run, or how. */
export function changesTestRun({ path, oldPath, before, after }: ChangedFile, testCommand: string | null): boolean {
  if (before === null && settingsFileAt(path)?.isManifest) return false;
  const command = testCommand ?? "";
  // What a file was decides, so that a change can neither make it a runner nor stop it being one.
  const setupOf = (at: string, text: string | null) =>
    testSetupOf(at, text, command, isRunner(at, before ?? after ?? "", command));
  const oldSetup = setupOf(oldPath, before);
  // Where no tests were run, setting them up takes nothing away.
  if (oldSetup === "" && testCommand === null) return false;
  const kept = new Set(entriesOf(path, after));
  return oldSetup !== setupOf(path, after) || entriesOf(oldPath, before).some((entry) => !kept.has(entry));
}
