/** Reads what tox runs in its test environments, which is the same in INI and in TOML. */

import type { Table } from "../../text/toml.ts";
import { asTable } from "../../text/toml.ts";
import { joinContinued, wordsIn } from "./commands.ts";
import { asList, isEmpty, linesIn, readIni, spelled } from "./documents.ts";
import type { Reader, Tool } from "./types.ts";

/** Unlike `docs` or `lint`, an environment of such a name runs the tests. */
const TEST_ENV = /\bpy(?:py)?(?:\b|\d)|\b3\.\d|test/;
const OUTCOME_KEYS = ["ignore_outcome", "ignore_errors"];
/** Another way to list dependencies, whose versions do not count. */
const INSTALLS = /^(?:uv |python -m )?pip install /;

/** TOML has a table for what INI writes as `{posargs:default}`. */
function wordsOf(argument: unknown): string[] {
  const { replace, default: fallback } = asTable(argument);
  if (replace !== "posargs") return [spelled(argument)];
  return wordsIn(`{posargs:${asList(fallback).join(" ")}}`.replace(":}", "}"));
}

/** `{env_tmp_dir}` is also spelled `{envtmpdir}`. */
const withPlainNames = (word: string) => word.replace(/\{\w+\}/g, (name) => name.replaceAll("_", ""));

function commandsOf(written: unknown): string[][] {
  const commands =
    typeof written === "string"
      ? linesIn(joinContinued(written.replace(/[ \t]#.*/g, ""))).map(wordsIn)
      : asList(written).map((command) => asList(command).flatMap(wordsOf));
  return commands.filter((words) => !INSTALLS.test(words.join(" "))).map((words) => words.map(withPlainNames));
}

const runOf = (env: Table) =>
  JSON.stringify([commandsOf(env.commands), OUTCOME_KEYS.map((key) => spelled(env[key] ?? false))]);

/** Versions of Python come and go, so environments count by what they run, and not by their names. */
function settingsIn(core: Table, base: Table, envs: readonly [name: string, env: unknown][]): Table {
  const usual = runOf(base);
  const others = envs
    .filter(([name]) => TEST_ENV.test(name))
    .map(([, env]) => runOf({ ...base, ...asTable(env) }))
    .filter((run) => run !== usual);
  const list = core.env_list ?? core.envlist;
  return {
    ...(usual !== runOf({}) && { usual }),
    ...(others.length > 0 && { others: others.sort() }),
    ...(list !== undefined && !TEST_ENV.test(spelled(list)) && { listsNoTests: true }),
  };
}

function fromIni(sections: Table, core = "tox"): Table {
  const envs = Object.entries(sections).filter(([header]) => header.startsWith("testenv:"));
  const named = envs.map(([header, env]): [string, unknown] => [header.slice("testenv:".length), env]);
  return settingsIn(asTable(sections[core]), asTable(sections.testenv), named);
}

const fromToml = (table: Table) => settingsIn(table, asTable(table.env_run_base), Object.entries(asTable(table.env)));

const fromPyproject: Reader = ({ tool }) => {
  const { legacy_tox_ini, ...native } = asTable(asTable(tool).tox);
  if (!isEmpty(native)) return fromToml(native);
  return typeof legacy_tox_ini === "string" ? fromIni(readIni(legacy_tox_ini)) : undefined;
};

export const TOX: Tool = new Map<string, Reader>([
  ["tox.ini", (sections) => fromIni(sections)],
  ["setup.cfg", (sections) => ("tox:tox" in sections ? fromIni(sections, "tox:tox") : undefined)],
  ["pyproject.toml", fromPyproject],
  ["tox.toml", fromToml],
]);
