import { type GitObject, ObjectStore } from "../objects/store.ts";
import { listFiles, writeTree } from "../objects/tree.ts";
import { Refusal } from "../refusal.ts";
import { isEnvironmentFile } from "../review/fence.ts";
import { isLockfile } from "../review/lockfiles.ts";
import { describeUnsafeName, foldersAbove, MODE, withoutDotSlash } from "../review/paths.ts";
import { decodeText } from "../review/text.ts";
import type { TreeEntry } from "../review/types.ts";
import { afterFailedSetup, throwFailedSetup } from "./failed-setup.ts";
import { isConfigName } from "./project.ts";
import type { CommandResult, StepJob, Workspace } from "./types.ts";

export type MemoryFile = string | Uint8Array | { readonly executable: string | Uint8Array } | { readonly link: string };
export type MemoryFiles = Readonly<Record<string, MemoryFile>>;

/** Stands in for the shell. It returns under `files` any file that the command writes. */
export type MemoryShell = (
  command: string,
  files: MemoryFiles,
  variables: Variables,
) => MemoryShellResult | Promise<MemoryShellResult>;
type Variables = StepJob["variables"];
type MemoryShellResult = Pick<CommandResult, "exitCode"> & { readonly output?: string; readonly files?: MemoryFiles };

export interface MemoryWorkspace extends Workspace {
  /** The files of a tree that a run here wrote, such as the one that it delivered. */
  files(tree: string): Promise<MemoryFiles>;
}

function storedForm(file: MemoryFile): { mode: string; bytes: Uint8Array } {
  if (typeof file === "string" || file instanceof Uint8Array) return { mode: MODE.file, bytes: Buffer.from(file) };
  if ("link" in file) return { mode: MODE.symlink, bytes: Buffer.from(file.link) };
  return { mode: MODE.executable, bytes: Buffer.from(file.executable) };
}

function givenForm({ mode }: TreeEntry, bytes: Uint8Array): MemoryFile {
  if (mode === MODE.symlink) return { link: Buffer.from(bytes).toString() };
  const content = decodeText(bytes) ?? bytes;
  return mode === MODE.executable ? { executable: content } : content;
}

function checkPaths(paths: readonly string[]): void {
  const folders = new Set(paths.flatMap(foldersAbove));
  for (const path of paths) {
    const why = describeUnsafeName(path) ?? (folders.has(path) && "is also a folder");
    if (why) throw new Refusal(`The workspace's path ${JSON.stringify(path)} ${why}. Give plain paths from the root.`);
  }
}

function collectFrom(files: MemoryFiles, paths: readonly string[]): Map<string, Uint8Array> {
  const collected = new Map<string, Uint8Array>();
  for (const path of paths.filter((wanted) => Object.hasOwn(files, wanted))) {
    const { mode, bytes } = storedForm(files[path] as MemoryFile);
    if (mode !== MODE.symlink) collected.set(path, bytes);
  }
  return collected;
}

/** A workspace with no disk behind it, for tests and simulations. Its tree ids are those that git would give. */
export function memoryWorkspace(
  files: MemoryFiles = {},
  { shell }: { readonly shell?: MemoryShell } = {},
): MemoryWorkspace {
  const initial = Object.entries(files).map(([path, file]) => ({ path: withoutDotSlash(path), ...storedForm(file) }));
  checkPaths(initial.map(({ path }) => path));
  const stored = new Map<string, GitObject>();
  const objects = new ObjectStore("sha1", (ids) => Promise.reject(new Error(`The workspace lacks ${ids[0]}.`)), stored);
  const entries = initial.map(({ path, mode, bytes }) => ({ path, after: { mode, id: objects.put(bytes) } }));
  const base = writeTree(objects, null, entries);

  async function filesOf(tree: string): Promise<MemoryFiles> {
    const listed = await listFiles(objects, tree);
    return Object.fromEntries(Array.from(listed, ([path, entry]) => [path, givenForm(entry, objects.get(entry.id))]));
  }

  async function execute(command: string, tree: string, variables: Variables = {}) {
    if (!shell)
      throw new Refusal(`A memory workspace cannot run "${command}". Give it a "shell" function, or use gitWorkspace.`);
    const before = await filesOf(tree);
    const { exitCode, output = "", files: written = {} } = await shell(command, before, variables);
    return { exitCode, output, written, after: { ...before, ...written } };
  }

  async function failedSetup(setup: string | null, tree: string): Promise<CommandResult | null> {
    if (setup === null) return null;
    const { exitCode, output } = await execute(setup, tree);
    return exitCode === 0 ? null : { exitCode, output };
  }

  return {
    files: filesOf,
    open: async () => ({
      root: process.cwd(),
      confine: async () => [],
      base: await base,
      lockfiles: initial.map(({ path }) => path).filter(isLockfile),
      configs: new Map(initial.filter(({ path }) => isConfigName(path)).map(({ path, bytes }) => [path, bytes])),
      environmentFiles: initial
        .filter(({ path }) => isEnvironmentFile(path))
        .map(({ bytes }) => Buffer.from(bytes).toString()),
      detectedTest: shell ? "test" : null,
      warnings: [],
      async read(ids) {
        await objects.load(ids);
        return ids.map((id) => stored.get(id) as GitObject);
      },
      async keep(_run, _tree, added) {
        for (const [id, object] of added) stored.set(id, object);
      },
      prepare: ({ setup, tree }) => failedSetup(setup, tree),
      async run({ command, setup, tree, collect }) {
        const failure = await failedSetup(setup, tree);
        if (failure) return afterFailedSetup(failure);
        const { after, exitCode, output } = await execute(command, tree);
        return { exitCode, output, files: collectFrom(after, collect) };
      },
      async execute({ command, setup, tree, variables }) {
        const failure = await failedSetup(setup, tree);
        if (failure) return throwFailedSetup(failure);
        const { exitCode, output, written } = await execute(command, tree, variables);
        const before = await listFiles(objects, tree);
        const changes = Object.entries(written).map(([path, file]) => {
          const { mode, bytes } = storedForm(file);
          return { path, before: before.get(path) ?? null, after: { mode, id: objects.put(bytes) } };
        });
        return { exitCode, stdout: output, stderr: "", changes, ignored: [] };
      },
      uncommitted: async () => [],
      readFile: (wanted) => initial.find(({ path }) => path === wanted)?.bytes ?? null,
      close: async () => {},
    }),
  };
}
