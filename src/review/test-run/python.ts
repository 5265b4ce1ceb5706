/** pytest and tox each take their settings from one of several files, and the settings may move between those. */

import { readToml } from "../../text/toml.ts";
import { folderOf, joinPath, nameOf } from "../paths.ts";
import { breaksToml, readIni } from "./documents.ts";
import { PYTEST } from "./pytest.ts";
import { TOX } from "./tox.ts";
import type { ChangedFile, Surroundings, Tool, Versions } from "./types.ts";

export const PYTHON_SETTINGS = [...new Set([...PYTEST.keys(), ...TOX.keys()])];

const NOTHING_SET = "{}";
/** With such an option, the tool's own order of files says nothing. */
const CHOOSES_FILE = /\b(?:pytest|tox)\b.{0,200}[\s"'](?:-c|--conf)/;

function settingsOf(tool: Tool, path: string, text: string | null): string | undefined {
  const read = tool.get(nameOf(path));
  if (!read || text === null) return undefined;
  return JSON.stringify(read(path.endsWith(".toml") ? readToml(text) : readIni(text)));
}

/** What a folder's files say, in the tool's order. One that sets nothing matters only by hiding the later ones. */
function settingsIn(tool: Tool, folder: string, side: keyof Versions, around: Surroundings): string {
  const all = [...tool.keys()].flatMap((name) => {
    const versions = around.versionsOf(joinPath(folder, name));
    // A fenced file may say anything, so nothing can move past it.
    return versions ? (settingsOf(tool, name, versions[side]) ?? []) : name;
  });
  return all.slice(0, all.findLastIndex((settings) => settings !== NOTHING_SET) + 1).join("\n");
}

export function changesPythonRun(file: ChangedFile, testCommand: string | null, around: Surroundings): boolean {
  const { path, oldPath } = file;
  if (path.endsWith(".toml") && breaksToml(file)) return true;
  const inFolder = (tool: Tool, side: keyof Versions) =>
    settingsIn(tool, folderOf(side === "before" ? oldPath : path), side, around);

  return [PYTEST, TOX].some((tool) => {
    const [before, after] = [settingsOf(tool, oldPath, file.before), settingsOf(tool, path, file.after)];
    // Where no tests were run, setting them up takes nothing away.
    if (before === after || (testCommand === null && inFolder(tool, "before") === "")) return false;
    if (inFolder(tool, "before") !== inFolder(tool, "after")) return true;
    const isFileChosen = CHOOSES_FILE.test(`${testCommand}\n${inFolder(TOX, "before")}`);
    return isFileChosen && (before ?? NOTHING_SET) !== (after ?? NOTHING_SET);
  });
}
