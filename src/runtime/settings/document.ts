import { readFileSync } from "node:fs";
import { badPath, messageOf, Refusal } from "../../refusal.ts";

// Reading the files that users write.

export function readUserFile(path: string): Uint8Array {
  try {
    return readFileSync(path);
  } catch (error) {
    throw badPath("read", path, error);
  }
}

export function decodeUserText(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Reads JSON from a file named so, and YAML from any other. */
export async function parseDocument(bytes: Uint8Array, name: string): Promise<unknown> {
  const text = decodeUserText(bytes, name);
  if (!/\.json$/i.test(name)) return (await import("../../text/yaml.ts")).readYaml(text, name).value;
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = messageOf(error).replace(/:?[\r\n][\s\S]*/, "");
    throw new Refusal(`${name} is not valid JSON: ${cause}. Correct it and try again.`);
  }
}
