import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { searchPath } from "../../src/process/environment.ts";
import { findProgram } from "../../src/process/paths.ts";
import { listProcesses } from "../../src/process/table.ts";

const TOOLS = ["git", "sh", "bash", "env", "cat", "sleep"];

/**
 * A user with nothing: an empty home, an empty repository root, an empty checkout, and a PATH that holds a few
 * tools and `programs`. No test that uses its `env` can find the agents or credentials of whoever runs it.
 */
export function emptyPlace(programs: Record<string, string> = {}, parent = tmpdir()) {
  const base = realpathSync(mkdtempSync(join(parent, "planbound-test-")));
  const [home, root, dir, bin] = ["home", "root", "checkout", "bin"].map((name) => join(base, name));
  for (const folder of [home, root, dir, bin]) mkdirSync(folder);
  const tools = Object.fromEntries(TOOLS.map((tool) => [tool, findProgram(tool, searchPath(process.env))]));
  for (const [name, path] of Object.entries({ ...tools, node: process.execPath, ...programs })) {
    symlinkSync(path, join(bin, name));
  }
  const env: NodeJS.ProcessEnv = { HOME: home, PATH: bin };
  return { base, home, root, dir, bin, env, remove: () => rmSync(base, { recursive: true, force: true }) };
}

export const isRunning = (pid: number): boolean => listProcesses().some((process) => process.pid === pid);
