import { nameOf } from "../paths.ts";
import { languageOf } from "../source/languages.ts";
import { withoutComments } from "../source/syntax.ts";
import { CARGO_MANIFEST, changesCargoRun } from "./cargo.ts";
import { splitRecipes } from "./linters.ts";
import { reachedRecipes } from "./makefile.ts";
import { reachedCommands } from "./package-scripts.ts";
import { changesPythonRun, PYTHON_SETTINGS } from "./python.ts";
import { isRunner } from "./runners.ts";
import { SETTINGS_FILES } from "./settings.ts";
import type { ChangedFile, Surroundings } from "./types.ts";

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

/** The settings that are compared by what they mean. */
function changesMeaning(file: ChangedFile, testCommand: string | null, around: Surroundings): boolean {
  const names = [file.oldPath, file.path].filter((path) => !TEST_DATA.test(path)).map(nameOf);
  if (names.includes(CARGO_MANIFEST)) return file.before !== null && changesCargoRun(file, around);
  return names.some((name) => PYTHON_SETTINGS.includes(name)) && changesPythonRun(file, testCommand, around);
}

/** Whether a change alters which tests are run, or how. */
export function changesTestRun(file: ChangedFile, testCommand: string | null, around: Surroundings): boolean {
  const { path, oldPath, before, after } = file;
  if (before === null && settingsFileAt(path)?.isManifest) return false;
  if (changesMeaning(file, testCommand, around)) return true;
  const command = testCommand ?? "";
  // What a file was decides, so that a change can neither make it a runner nor stop it being one.
  const setupOf = (at: string, text: string | null) =>
    testSetupOf(at, text, command, isRunner(at, before ?? after ?? "", command));
  const oldSetup = setupOf(oldPath, before);
  // Where no tests were run, setting them up takes nothing away.
  if (oldSetup === "" && testCommand === null) return false;
  return oldSetup !== setupOf(path, after);
}
