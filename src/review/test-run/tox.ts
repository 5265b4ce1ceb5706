/** Reads what tox runs in its test environments, which is the same in INI and in TOML. */

import type { Table } from "../../text/toml.ts";
import { asTable } from "../../text/toml.ts";
import { joinContinued, wordsIn } from "./commands.ts";
import { asList, isEmpty, linesIn, readIni, spelled } from "./documents.ts";
import type { Reader, Tool } from "./types.ts";

/** Unlike `docs` or `lint`, an environment of such a name runs the tests. */
const TEST_ENV = /\bpy(?:py)?(?:\b|\d)|\b3\.\d|test|unit|integration|e2e/;
const OUTCOME_KEYS = ["ignore_outcome", "ignore_errors"];
/** Another way to list dependencies, whose versions do not count. */
const INSTALLS = /^(?:uv |python -m )?pip install /;

/** TOML has a table for what INI writes as `{posargs:default}`. */
function wordsOf(argument: unknown): string[] {
  const { replace, default: fallback } = asTable(argument);
  if (replace !== "posargs") return [spelled(argument)];
  return wordsIn(`{posargs:${asList(fallback).map(spelled).join(" ")}}`.replace(":}", "}"));
}

/** `{env_tmp_dir}` is also spelled `{envtmpdir}`. */
const withPlainNames = (word: string) => word.replace(/\{\w+\}/g, (name) => name.replaceAll("_", ""));

function commandsOf(written: unknown): string {
  const commands =
    typeof written === "string"
      ? linesIn(joinContinued(written.replace(/[ \t]#.*/g, "").replaceAll("{posargs: ", "{posargs:"))).map(wordsIn)
      : asList(written).map((command) => asList(command).flatMap(wordsOf));
  const kept = commands.filter((words) => !INSTALLS.test(words.join(" ")));
  return kept.map((words) => JSON.stringify(words.map(withPlainNames))).join();
}

const leniencyOf = (env: Table, base: Table) =>
  OUTCOME_KEYS.filter((key) => spelled(env[key] ?? base[key] ?? false) !== "false").join();

/** An environment counts only where it departs from the base, and by a name without versions, which come and go. */
function meaningOf(core: Table, base: Table, envs: readonly [name: string, env: unknown][]): Table {
  const [commands, leniency] = [commandsOf(base.commands), leniencyOf(base, {})];
  const departures = envs.flatMap(([name, written]) => {
    const env = asTable(written);
    const own = env.commands === undefined ? commands : commandsOf(env.commands);
    if (!TEST_ENV.test(name) || (own === commands && leniencyOf(env, base) === leniency)) return [];
    return [name.replace(/[^a-z]/gi, ""), own === commands ? "as usual" : own, leniencyOf(env, base)].join(" ");
  });
  const list = core.env_list ?? core.envlist;
  return {
    ...(commands + leniency !== "" && { commands, leniency }),
    ...(departures.length > 0 && { departures: departures.sort() }),
    ...(list !== undefined && !TEST_ENV.test(spelled(list)) && { listsNoTests: true }),
  };
}

function fromIni(sections: Table, core = "tox"): Table {
  const envs = Object.entries(sections).filter(([header]) => header.startsWith("testenv:"));
  const named = envs.map(([header, env]): [string, unknown] => [header.slice("testenv:".length), env]);
  return meaningOf(asTable(sections[core]), asTable(sections.testenv), named);
}

const fromToml = (table: Table) => meaningOf(table, asTable(table.env_run_base), Object.entries(asTable(table.env)));

const fromPyproject: Reader = ({ tool }) => {
  const { legacy_tox_ini, ...native } = asTable(asTable(tool).tox);
  const legacy = typeof legacy_tox_ini === "string" ? fromIni(readIni(legacy_tox_ini)) : undefined;
  // Given both, tox obeys the one or the other by its version.
  return isEmpty(native) ? legacy : { ...fromToml(native), legacy };
};

export const TOX: Tool = new Map<string, Reader>([
  ["tox.ini", (sections) => fromIni(sections)],
  ["setup.cfg", (sections) => ("tox:tox" in sections ? fromIni(sections, "tox:tox") : undefined)],
  ["pyproject.toml", fromPyproject],
  ["tox.toml", fromToml],
]);
