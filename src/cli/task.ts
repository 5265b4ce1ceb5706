import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { badPath, Refusal } from "../refusal.ts";
import { decodeUserText } from "../runtime/settings/document.ts";

const MAX_TASK_BYTES = 100_000;
/** A program that starts this one may leave its input open and empty for ever. */
const SILENCE_MS = 3000;

const NO_TASK = 'There is no task. Say what should change: planbound run "Fix the typo".';

async function readFrom(stream: Readable, name: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > MAX_TASK_BYTES) throw new Refusal(`${name} holds over ${MAX_TASK_BYTES} bytes, the limit of a task.`);
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw badPath("read", name, error);
  }
  return decodeUserText(Buffer.concat(chunks), name).replace(/\r\n?/g, "\n").trim();
}

async function readPiped(): Promise<string> {
  const { stdin } = process;
  const giveUp = () =>
    stdin.destroy(new Refusal(`${NO_TASK} To wait for one on standard input, give "-" as the task.`));
  const timer = setTimeout(giveUp, SILENCE_MS);
  stdin.once("readable", () => clearTimeout(timer));
  return readFrom(stdin, "Standard input").finally(() => clearTimeout(timer));
}

/** The task as it was given, or from a file, or from standard input. Only a named workflow may go without one. */
export async function readTask(
  given: string | undefined,
  { taskFile, workflow }: { readonly taskFile?: string; readonly workflow?: string },
): Promise<string | undefined> {
  if (given !== undefined && taskFile !== undefined) throw new Refusal("Give a task or --task-file, but not both.");
  if ((given ?? taskFile) === "-") return readFrom(process.stdin, "Standard input");
  if (taskFile !== undefined) return readFrom(createReadStream(taskFile), taskFile);
  if (given !== undefined || workflow !== undefined) return given;
  const piped = !process.stdin.isTTY && (await readPiped());
  if (!piped) throw new Refusal(NO_TASK);
  return piped;
}
