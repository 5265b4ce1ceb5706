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
  // The parser takes a lone carriage return for text, so one leading comment would swallow such a file whole.
  const text = decodeUserText(bytes, name).replace(/\r\n?/g, "\n");
  const format = /\.json$/i.test(name) ? "JSON" : "YAML";
  try {
    return format === "JSON"
      ? JSON.parse(text)
      : (await import("yaml")).parse(text, { logLevel: "error", merge: true });
  } catch (error) {
    const cause = messageOf(error).replace(/:?\n[\s\S]*/, "");
    throw new Refusal(`${name} is not valid ${format}: ${cause}. Correct it and try again.`);
  }
}
