/** pytest and tox each take their settings from one of several files, and the settings may move between those. */

import { folderOf, joinPath, nameOf } from "../paths.ts";
import { breaksToml, readIni, readSections } from "./documents.ts";
import { PYTEST } from "./pytest.ts";
import { TOX } from "./tox.ts";
import type { ChangedFile, Side, Surroundings, Tool } from "./types.ts";

export const PYTHON_SETTINGS = [...new Set([...PYTEST.keys(), ...TOX.keys()])];

const NOTHING_SET = "{}";
/** With such an option, the tool's own order of files says nothing. */
const CHOOSES_FILE = /\b(?:pytest|tox)\b[^\]\n;&|]{0,200}[\s"'](?:-c|--conf(?:ig-file)?\b)/;

function settingsOf(tool: Tool, path: string, text: string | null): string | undefined {
  const read = tool.get(nameOf(path));
  if (!read || text === null) return undefined;
  return JSON.stringify(read(path.endsWith(".toml") ? readSections(text) : readIni(text)));
}

/** What a folder's files say, in the tool's order. One that sets nothing matters only by hiding the later ones. */
function settingsIn(tool: Tool, folder: string, side: Side, around: Surroundings): string {
  const present = [...tool.keys()].filter((name) => around.has(joinPath(folder, name), side));
  const all = present.flatMap((name) => {
    const text = around.read(joinPath(folder, name), side);
    // A file that is not read may say anything, so nothing can move past it.
    return text === null ? name : (settingsOf(tool, name, text) ?? []);
  });
  return all.slice(0, all.findLastIndex((settings) => settings !== NOTHING_SET) + 1).join("\n");
}

export function changesPythonRun(file: ChangedFile, testCommand: string | null, around: Surroundings): boolean {
  const { path, oldPath } = file;
  if (path.endsWith(".toml") && breaksToml(file)) return true;
  const folders = { before: folderOf(oldPath), after: folderOf(path) };
  const inFolder = (tool: Tool, side: Side) => settingsIn(tool, folders[side], side, around);
  const leavesItsTests = folders.before !== folders.after && !around.movesTests(folders.before, folders.after);

  return [PYTEST, TOX].some((tool) => {
    const [before, after] = [settingsOf(tool, oldPath, file.before), settingsOf(tool, path, file.after)];
    if (before === after && (before === undefined || path === oldPath)) return false;
    const [old, now] = [inFolder(tool, "before"), inFolder(tool, "after")];
    // Where no tests were run, setting them up takes nothing away.
    if (old === "" && testCommand === null) return false;
    if (old !== now) return true;
    if ((before ?? NOTHING_SET) === NOTHING_SET && (after ?? NOTHING_SET) === NOTHING_SET) return false;
    return leavesItsTests || CHOOSES_FILE.test(`${testCommand}\n${inFolder(TOX, "before")}`);
  });
}
