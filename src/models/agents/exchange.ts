import { stripVTControlCharacters } from "node:util";
import type { Exit } from "../../process/supervise.ts";
import type { Fault } from "../failure.ts";
import type { Checkout, Message, ModelRequest } from "../types.ts";

const LAST_LINES = 12;

export function checkoutOf({ checkout }: ModelRequest): Checkout {
  if (checkout) return checkout;
  throw new TypeError("This adapter works in a checkout, so its request must have one.");
}

/** A program takes one prompt, so the model's earlier replies are quoted in it. */
export const asPrompt = (messages: readonly Message[]): string =>
  messages
    .map(({ role, content }) =>
      role === "assistant" ? `<your-earlier-reply>\n${content}\n</your-earlier-reply>` : content,
    )
    .join("\n\n");

/** The fault of a program that left only its exit status and its last words. */
export function crash(program: string, exitCode: Exit["exitCode"], output: string): Fault {
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .filter((line) => line.trim() && !/^\s+at /.test(line));
  const summary = `${program} exited with status ${exitCode}${exitCode === 0 ? ", but gave no reply" : ""}.`;
  return { message: [summary, ...lines.slice(-LAST_LINES)].join("\n") };
}
