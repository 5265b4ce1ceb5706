import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCommand } from "../command.ts";
import type { CommandResult, Job } from "../types.ts";
import { copyInstalled, discardCaches, fingerprint, installedFolders } from "./dependencies.ts";
import type { Slot } from "./slot.ts";
import { PACKAGE_FILES } from "./snapshot.ts";

/** The packages that the user has installed. */
export interface Installed {
  readonly root: string;
  readonly folders: readonly string[];
  readonly fingerprint: string;
}

/** Says where a slot's installed packages came from, and what they were like then. */
interface Stamp {
  readonly source: string;
  readonly folders: readonly string[];
  readonly fingerprint: string;
}

/** Any other setup may build or install the project itself, and would go stale with the first edit. */
const PLAIN_INSTALL = /^(?:(?:npm|pnpm|yarn|bun) (?:ci|i|install)|yarn)(?: --?[\w=-]+)*$/;
const INSTALL_INPUTS = [...PACKAGE_FILES, ".npmrc", "patches", ":(glob)**/*.prisma"];

function readStamp(file: string): Stamp | null {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return null;
  }
}

/** Makes a slot a clean checkout of a tree with the project's dependencies. Resolves to the setup's result if it failed. */
export async function provision(
  slot: Slot,
  installed: Installed,
  { tree, setup, timeoutMs }: Pick<Job, "tree" | "setup" | "timeoutMs">,
  signal: AbortSignal,
): Promise<CommandResult | null> {
  const stampFile = join(slot.home, "installed.json");
  const stamp = readStamp(stampFile);
  await slot.reset(tree, stamp?.folders ?? []);
  const isIntact = (source: string) =>
    stamp?.source === source && stamp.fingerprint === fingerprint(slot.dir, stamp.folders);
  const writeStamp = (source: string, folders: readonly string[]) =>
    writeFileSync(stampFile, JSON.stringify({ source, folders, fingerprint: fingerprint(slot.dir, folders) }));
  discardCaches(slot.dir, stamp?.folders ?? []);

  const isPlainInstall = setup !== null && PLAIN_INSTALL.test(setup);
  const install = isPlainInstall && `${setup}\n${await slot.git.text(["ls-files", "-s", "--", ...INSTALL_INPUTS])}`;
  if (install && isIntact(install)) return null;

  if (!isIntact(installed.fingerprint)) {
    if (stamp?.folders.length) await slot.reset(tree, []);
    // Installed packages that are committed arrive with the tree.
    const folders = installed.folders.filter((folder) => !existsSync(join(slot.dir, folder)));
    await copyInstalled(installed.root, slot.dir, folders);
    discardCaches(slot.dir, folders);
    writeStamp(installed.fingerprint, folders);
  }
  if (setup === null) return null;

  const result = await runCommand(setup, slot.dir, timeoutMs, signal);
  if (result.exitCode !== 0) return result;
  // What is tested must be what is delivered, whatever the setup did to it.
  await slot.restore(tree);
  if (install) {
    const folders = await foldersIfNothingElse(slot);
    if (folders) writeStamp(install, folders);
  }
  return null;
}

/** The folders of installed packages, provided that the install left nothing else, such as a build. */
async function foldersIfNothingElse({ git, dir }: Slot): Promise<string[] | null> {
  const folders = installedFolders(dir, await git.fields(["ls-files", "-z", "--", ...PACKAGE_FILES]));
  const leftovers = await git.fields(["ls-files", "-o", "--directory", "-z"]);
  return leftovers.every((path) => folders.includes(path.slice(0, -1)))
    ? leftovers.map((path) => path.slice(0, -1))
    : null;
}
