/** Reads the settings of Cargo, pytest and tox into plain data. */
import { stringify } from "smol-toml";
import { readToml, type Table } from "../../text/toml.ts";
import type { Versions } from "./types.ts";

export const isEmpty = (table: Table) => Object.keys(table).length === 0;
export const asList = (value: unknown): unknown[] => [value ?? []].flat();
export const linesIn = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

/** One spelling for a value, though INI has only text. */
export const spelled = (value: unknown): string =>
  String(typeof value === "object" ? stringify({ value }) : value).replace(/^(?:True|False)$/, (word) =>
    word.toLowerCase(),
  );

/** Of a file with a mistake in it, the other sections still count, so that mending it changes no setting. */
export const readSections = (text: string): Table =>
  readToml(text) ??
  readToml(
    text
      .split(/^(?=\[)/m)
      .filter(readToml)
      .join(""),
  ) ??
  {};

/** Such a change counts by itself, so that no setting can hide behind a quirk of one parser. */
export const breaksToml = ({ before, after }: Versions) =>
  before !== null && readToml(after ?? "") === null && readToml(before) !== null;

const INI_HEADER = /^\[([^\]]+)\]/;
const INI_ENTRY = /^([^=:]+)[=:](.*)/;

/** Python's kind of INI, where a value goes on over the lines that are indented deeper than its key. */
export function readIni(text: string): Table {
  const sections: Record<string, Record<string, string>> = Object.create(null);
  let section: Record<string, string> = {};
  let open: { key: string; indent: number } | undefined;
  for (const line of text.split(/\r\n?|\n/)) {
    const content = line.trim();
    const indent = line.search(/\S/);
    if (/^(?:[#;]|$)/.test(content)) continue;
    if (open && indent > open.indent) {
      section[open.key] += `\n${content}`;
      continue;
    }
    const [, header] = INI_HEADER.exec(content) ?? [];
    const [, key, value = ""] = header ? [] : (INI_ENTRY.exec(content) ?? []);
    if (header) section = sections[header] ??= Object.create(null);
    open = key ? { key: key.trim(), indent } : undefined;
    if (open) section[open.key] = value.trim();
  }
  return sections;
}
