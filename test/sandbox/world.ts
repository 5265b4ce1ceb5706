import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export function write(root: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** A decoy home that holds a user's checkout and a scratch one. It is removed when the test ends. */
export function makeWorld() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "planbound-sandbox-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const home = join(root, "home");
  const userRoot = join(home, "project");
  const gitObjects = join(userRoot, ".git/objects");
  const cwd = join(home, ".cache/planbound/checkout");
  for (const folder of [gitObjects, cwd]) mkdirSync(folder, { recursive: true });
  return { root, home, userRoot, gitObjects, cwd, stateDir: join(home, ".cache/planbound/state") };
}
