import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as v from "valibot";
import { isFile } from "../../process/paths.ts";
import { Refusal } from "../../refusal.ts";
import { checked } from "../../schema/checked.ts";
import { globs, optional } from "../../schema/values.ts";
import { MAX_ARTIFACTS } from "../effects/artifacts.ts";
import { parseDocument, readUserFile } from "../settings/document.ts";
import type { Loaded, Shelf } from "./catalog.ts";

// What a Markdown workflow finds around it in the ".zenflow" folder.

const SETTINGS = ".zenflow/settings.json";
export const TASKS = ".zenflow/tasks";

/** The application that writes this file leaves a script that is not set as empty text. */
const script = optional(
  v.pipe(
    v.string("write a shell command."),
    v.transform((text) => text.trim() || undefined),
  ),
);

const Settings = v.object(
  { setup_script: script, verification_script: script, copy_files: optional(globs) },
  "write keys and values.",
);

export type ZenflowSettings = v.InferOutput<typeof Settings>;

/** They are for the user's own Markdown workflows. A built-in one runs as plain "planbound run" does. */
export async function readSettings(
  { format, isBuiltIn }: Pick<Loaded, "format" | "isBuiltIn">,
  { readFile }: Pick<Shelf, "readFile">,
): Promise<ZenflowSettings> {
  const bytes = format === "markdown" && !isBuiltIn && readFile(SETTINGS);
  return bytes ? checked(Settings, await parseDocument(bytes, SETTINGS), SETTINGS) : {};
}

/** A task that was begun elsewhere keeps its folder, and the files that lie beside its plan. */
export function readTask(path: string | null, root: string): { folder: string; files: Map<string, Uint8Array> } | null {
  const folder = path?.endsWith("/plan.md") ? relative(root, dirname(path)) : "";
  if (dirname(folder) !== TASKS) return null;
  const paths = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .map((name) => `${folder}/${name}`)
    .filter((file) => isFile(join(root, file)));
  if (paths.length > MAX_ARTIFACTS) throw new Refusal(`${folder} holds more than ${MAX_ARTIFACTS} files. Move some.`);
  return { folder, files: new Map(paths.map((file) => [file, readUserFile(join(root, file))])) };
}
