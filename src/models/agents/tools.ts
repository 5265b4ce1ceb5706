import type { Checkout, CliPreset } from "../types.ts";
import type { Toolbox } from "./program.ts";

/** Claude Code narrows a tool with a pattern in brackets, as in `Bash(npm test *)`. */
export const toolName = (tool: string): string => tool.replace(/\(.*/s, "");

export function toolsFor(
  { read, edit, run, web }: Toolbox,
  preset: CliPreset,
  { mayEdit, isOffline }: Pick<Checkout, "mayEdit" | "isOffline">,
): readonly string[] {
  const tools = preset.tools ?? [...read, ...edit, ...(preset.approval === "commands" ? run : [])];
  if (mayEdit && !isOffline) return tools;
  // A tool that is not known here might write or reach the network, so a step with limits goes without it.
  const harmless = [...read, ...(mayEdit ? edit : []), ...(isOffline ? [] : web)];
  return tools.filter((tool) => harmless.includes(toolName(tool)));
}

export function toolObjection({ run }: Toolbox, { tools, approval }: CliPreset): string | undefined {
  const shell = tools?.find((tool) => run.includes(toolName(tool)));
  if (!shell || approval === "commands") return undefined;
  return `lists the tool "${shell}", which runs commands. Add "approval: commands", or remove that tool.`;
}

/** Every program exits 0 when all of its edits were denied, and its model may well claim to have made them. */
export class EditWatch {
  readonly #toolbox: Toolbox;
  #hasEdited = false;
  #error: string | undefined;

  constructor(toolbox: Toolbox) {
    this.#toolbox = toolbox;
  }

  /** Why an edit failed, if none succeeded and no later command can have made up for it. */
  get error(): string | undefined {
    return this.#hasEdited ? undefined : this.#error;
  }

  note(tool: string, error?: string): void {
    if (this.#toolbox.edit.includes(tool)) {
      this.#hasEdited ||= error === undefined;
      this.#error = error;
    } else if (this.#toolbox.run.includes(tool) && error === undefined) {
      this.#error = undefined;
    }
  }
}

/** The arguments that say most about a use of a tool, in the words of each program. */
const TELLING_ARGUMENTS = ["command", "file_path", "filePath", "pattern", "path", "dir_path", "url", "query"];

export function describeToolUse(name: string, input: unknown, dir: string): string {
  const subject = TELLING_ARGUMENTS.map((key) => Object(input)[key]).find((value) => typeof value === "string");
  return subject ? `${name} ${subject.replaceAll(`${dir}/`, "")}` : name;
}
