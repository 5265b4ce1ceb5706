import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findProgram } from "../../src/process/environment.ts";
import { listProcesses } from "../../src/process/table.ts";

const TOOLS = ["git", "sh", "bash", "env", "cat", "sleep"];

/** Writes files by their paths from `dir`. One that starts with "#!" is executable. */
export function writeFiles(dir: string, files: Record<string, string>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content, { mode: content.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/**
 * A user with nothing: an empty home, an empty repository root, an empty checkout, and a PATH that holds a few
 * tools and `programs`. No test that uses its `env` can find the agents or credentials of whoever runs it.
 */
export function emptyPlace(programs: Record<string, string> = {}, parent = tmpdir()) {
  const base = realpathSync(mkdtempSync(join(parent, "planbound-test-")));
  const [home, root, dir, bin] = ["home", "root", "checkout", "bin"].map((name) => join(base, name));
  for (const folder of [home, root, dir, bin]) mkdirSync(folder);
  const tools = Object.fromEntries(TOOLS.map((tool) => [tool, findProgram(tool, process.env)]));
  for (const [name, path] of Object.entries({ ...tools, node: process.execPath, ...programs })) {
    symlinkSync(path, join(bin, name));
  }
  const env: NodeJS.ProcessEnv = { HOME: home, PATH: bin };
  return { base, home, root, dir, bin, env, remove: () => rmSync(base, { recursive: true, force: true }) };
}

export const isRunning = (pid: number): boolean => listProcesses().some((process) => process.pid === pid);
