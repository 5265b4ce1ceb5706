import { parse } from "smol-toml";

export type Table = Readonly<Record<string, unknown>>;

export const asTable = (value: unknown): Table => Object(value);

/** Null if the text is not TOML. */
export function readToml(text: string): Table | null {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch {
    return null;
  }
}
