/** Reads pytest's settings for what they mean, which is the same in INI and in TOML. */

import type { Table } from "../../text/toml.ts";
import { asTable } from "../../text/toml.ts";
import { wordsIn } from "./commands.ts";
import { asList, isEmpty, linesIn, spelled } from "./documents.ts";
import type { Reader, Tool } from "./types.ts";

/** These select no tests and change no outcome. */
const NOTE = /^(?:markers|minversion|log_\w+)$/;
/** Given as text, these are split as a shell would. Other lists have an item on each line. */
const WORD_LIST =
  /^(?:addopts|testpaths|pythonpath|python_\w+|norecursedirs|usefixtures|required_plugins|doctest_optionflags)$/;

function meaningOf(section: unknown): Table | undefined {
  if (section === undefined) return undefined;
  const table = asTable(section);
  const keys = Object.keys(table).filter((key) => !NOTE.test(key));
  return Object.fromEntries(keys.sort().map((key) => [key, itemsOf(key, table[key]).map(spelled)]));
}

function itemsOf(key: string, value: unknown): unknown[] {
  if (typeof value !== "string") return asList(value);
  return WORD_LIST.test(key) ? wordsIn(value) : linesIn(value);
}

/** A file of its own counts even when it is empty. */
const fromOwnFile: Reader = ({ pytest = {} }) => meaningOf(pytest);

const fromPyproject: Reader = ({ tool }) => {
  const { ini_options, ...native } = asTable(asTable(tool).pytest);
  if (isEmpty(native)) return meaningOf(ini_options);
  // Given both, pytest 8 obeys the older table, and pytest 9 neither.
  return ini_options === undefined ? meaningOf(native) : { ...meaningOf(ini_options), native: meaningOf(native) };
};

export const PYTEST: Tool = new Map<string, Reader>([
  ["pytest.toml", fromOwnFile],
  [".pytest.toml", fromOwnFile],
  ["pytest.ini", fromOwnFile],
  [".pytest.ini", fromOwnFile],
  ["pyproject.toml", fromPyproject],
  ["tox.ini", (sections) => meaningOf(sections.pytest)],
  ["setup.cfg", (sections) => meaningOf(sections["tool:pytest"])],
]);
