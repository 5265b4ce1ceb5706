import { readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as v from "valibot";
import { shippedFile } from "../../installation.ts";
import type { StepSpec } from "../../kernel/types.ts";
import { isFile, isWithin } from "../../process/paths.ts";
import { Refusal } from "../../refusal.ts";
import { describeUnsafeName } from "../../review/paths.ts";
import { checked } from "../../schema/checked.ts";
import { suggest } from "../../schema/errors.ts";
import { name as text } from "../../schema/values.ts";
import { isFlow } from "../../workflows/flow/define.ts";
import type { AnyFlow } from "../../workflows/flow/types.ts";
import type { Defaults, Workflow } from "../../workflows/types.ts";
import { decodeUserText, parseDocument, readUserFile } from "../settings/document.ts";

// Finding a workflow, and reading it. Each format's code is loaded only when a file needs it.

const BUILT_IN = fileURLToPath(shippedFile("phases/workflows/"));
const FOLDERS = [".planbound/workflows", ".zenflow/workflows"];
const ENDINGS = [".md", ".flow.yaml", ".flow.yml", ".yaml", ".yml", ".flow.ts", ".flow.mts", ".flow.js", ".flow.mjs"];
const ENDING = /(?:\.flow)?\.(?:(?<markdown>md|markdown)|(?<yaml>ya?ml|json)|[cm]?[jt]s)$/i;

export const MAX_MARKDOWN_BYTES = 1024 * 1024;
const MAX_BYTES = 2 * 1024 * 1024;

/** A name, the path of a file, a flow, or the text of a file whose name says its format. */
export type WorkflowReference = string | AnyFlow | { readonly file: string; readonly text: string };

/** Where the user's workflows are, and what they may refer to. */
export interface Shelf {
  readonly root: string;
  readFile(path: string): Uint8Array | null;
  readonly presets: readonly string[];
}

/** `path` is the file's place on disk, if it was read from one. */
export type Loaded = Workflow & { readonly path: string | null; readonly isBuiltIn: boolean };

export async function loadWorkflow(reference: WorkflowReference, shelf: Shelf): Promise<Loaded> {
  if (isFlow(reference)) return adoptFlow(reference, {});
  if (typeof reference !== "string") {
    const { file, text: given } = checked(v.object({ file: text, text: v.string() }), reference, "Bad workflow");
    return { ...(await read(resolve(shelf.root, file), Buffer.from(given), shelf)), path: null };
  }
  const isPath = ENDING.test(reference) || isAbsolute(reference) || /^\.\.?\//.test(reference);
  return isPath ? loadFile(resolve(reference), shelf) : loadNamed(reference, shelf);
}

/** A name is looked for among those that the parent lists in `use`, then as any other, then beside the parent. */
export async function loadChild(
  wanted: string | AnyFlow,
  parent: Loaded & { format: "flow" },
  shelf: Shelf,
): Promise<Loaded> {
  if (typeof wanted !== "string") return { ...(await adoptFlow(wanted, parent.defaults)), path: parent.path };
  const folder = parent.path === null ? shelf.root : dirname(parent.path);
  for (const file of parent.flow.header.use ?? []) {
    const listed = await loadFile(resolve(folder, file), shelf);
    if (listed.name === wanted || file === wanted) return listed;
  }
  return loadNamed(wanted, shelf, folder);
}

async function adoptFlow(flow: AnyFlow, defaults: Defaults): Promise<Loaded> {
  const { loadFlow } = await import("../../workflows/flow/load.ts");
  return { ...(await loadFlow(flow, flow.name, null, defaults)), path: null, isBuiltIn: false };
}

function loadFile(path: string, shelf: Shelf): Promise<Loaded> {
  const size = isFile(path) ? statSync(path).size : 0;
  refuseOversize(size, path, MAX_BYTES);
  return read(path, readUserFile(path), shelf);
}

/** `alsoIn` is a further folder to look in, after the usual ones. */
async function loadNamed(name: string, shelf: Shelf, alsoIn?: string): Promise<Loaded> {
  // The built-in pipelines are known to MCP clients with underscores.
  const spellings = new Set(describeUnsafeName(name) ? [] : [name, name.replaceAll("_", "-")]);
  const files = [...spellings].flatMap((spelling) => ENDINGS.map((ending) => spelling + ending));
  const onDisk = (path: string) => (isFile(path) ? readUserFile(path) : null);
  for (const folder of [...FOLDERS, BUILT_IN, ...(alsoIn ? [alsoIn] : [])]) {
    const found = files.flatMap((file) => {
      const path = join(folder, file);
      const bytes = isAbsolute(path) ? onDisk(path) : shelf.readFile(path);
      return bytes ? { path, bytes } : [];
    });
    const [first, second] = found;
    if (second) throw new Refusal(`Both ${first?.path} and ${second.path} are the workflow "${name}". Keep one.`);
    if (first) return read(resolve(shelf.root, first.path), first.bytes, shelf);
  }
  const hint = suggest(
    name,
    listWorkflows(shelf.root).map((found) => found.name),
  );
  throw new Refusal(`There is no workflow "${name}" in ${FOLDERS.join(" or ")}, and none is built in. ${hint}`);
}

/** The workflows that can be run by name, with the one that a name leads to first. No file is read. */
export function listWorkflows(root: string): { name: string; file: string; isBuiltIn: boolean }[] {
  const all = [...FOLDERS, BUILT_IN].flatMap((folder) => {
    const isThere = statSync(resolve(root, folder), { throwIfNoEntry: false })?.isDirectory();
    const files = isThere ? readdirSync(resolve(root, folder), { recursive: true, encoding: "utf8" }).sort() : [];
    return files
      .filter((file) => ENDINGS.some((ending) => file.endsWith(ending)))
      .map((file) => ({ name: file.replace(ENDING, ""), file: join(folder, file), isBuiltIn: folder === BUILT_IN }));
  });
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index);
}

/** The workflow as it runs with this input. */
export async function withInput(workflow: Loaded, input: unknown, isWanted = (_: StepSpec) => true): Promise<Loaded> {
  if (workflow.format !== "markdown" || workflow.flags.length === 0) return workflow;
  return (await import("../../workflows/markdown/load.ts")).forInput(workflow, input, isWanted);
}

function refuseOversize(size: number, source: string, limit: number): void {
  if (size > limit) throw new Refusal(`${source} has ${size} bytes, and such a workflow may have ${limit}. Split it.`);
}

async function read(path: string, bytes: Uint8Array, shelf: Shelf): Promise<Loaded> {
  const isBuiltIn = isWithin(path, BUILT_IN);
  const source = isBuiltIn ? basename(path) : isWithin(path, shelf.root) ? relative(shelf.root, path) : path;
  const format = ENDING.exec(path)?.groups;
  if (!format) throw new Refusal(`${source} is no workflow. Its name must end in .md, .yaml or .flow.ts.`);
  refuseOversize(bytes.length, source, format.markdown ? MAX_MARKDOWN_BYTES : MAX_BYTES);
  const content = decodeUserText(bytes, source);
  if (content.trim() === "") throw new Refusal(`${source} is empty. Give it some steps.`);
  const name = basename(path).replace(ENDING, "");
  const found = { path, isBuiltIn };
  if (format.markdown) {
    return { ...(await import("../../workflows/markdown/load.ts")).loadMarkdown(content, name, source), ...found };
  }
  const defaults = await defaultsFor(path, shelf.root);
  if (format.yaml) {
    const { loadYaml } = await import("../../workflows/yaml/load.ts");
    return { ...loadYaml(content, name, source, { presets: shelf.presets, defaults }), ...found };
  }
  const [{ importFlow }, { loadFlow }] = await Promise.all([
    import("./import-flow.ts"),
    import("../../workflows/flow/load.ts"),
  ]);
  return { ...(await loadFlow(await importFlow(content, path, source), source, content, defaults)), ...found };
}

const FlowsFile = v.object({ cli: v.optional(text), models: v.optional(v.array(text, "write a list of models.")) });

/** From the nearest `flows.json`, at or below the repository's root. */
async function defaultsFor(path: string, root: string): Promise<Defaults> {
  const folder = dirname(path);
  const file = join(folder, "flows.json");
  if (isFile(file)) return checked(FlowsFile, await parseDocument(readUserFile(file), file), file);
  return folder !== root && isWithin(folder, root) ? defaultsFor(folder, root) : {};
}
