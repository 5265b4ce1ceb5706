import { createInterface } from "node:readline/promises";
import { plain } from "../text/display.ts";

export const readYesOrNo = (word: string) =>
  /^\s*y(?:es)?\s*$/i.test(word) ? true : /^\s*no?\s*$/i.test(word) ? false : null;

/** Null if the person leaves without answering. */
export async function askPerson(question: string): Promise<boolean | null> {
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "Answer yes or no: " });
  process.stdout.write(`\n${plain(question)}\n`);
  lines.prompt();
  try {
    for await (const line of lines) {
      const isYes = readYesOrNo(line);
      if (isYes !== null) return isYes;
      lines.prompt();
    }
    return null;
  } finally {
    lines.close();
  }
}
