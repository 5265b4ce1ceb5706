import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "../support/files.ts";

/** A decoy home that holds a user's checkout and a scratch one. It is removed when the test ends. */
export function makeWorld() {
  const root = tempFolder();
  const home = join(root, "home");
  const userRoot = join(home, "project");
  const gitObjects = join(userRoot, ".git/objects");
  const cwd = join(home, ".cache/planbound/checkout");
  for (const folder of [gitObjects, cwd]) mkdirSync(folder, { recursive: true });
  return { root, home, userRoot, gitObjects, cwd, stateDir: join(home, ".cache/planbound/state") };
}
