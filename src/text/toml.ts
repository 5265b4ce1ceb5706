import { parse } from "smol-toml";

export type Table = Readonly<Record<string, unknown>>;

export const asTable = (value: unknown): Table => Object(value);

export const UNREADABLE: Table = {};

/** What is not TOML sets nothing, since no tool could read it either. */
export function readToml(text: string | null): Table {
  try {
    return parse(text ?? "", { integersAsBigInt: "asNeeded" });
  } catch {
    return UNREADABLE;
  }
}
