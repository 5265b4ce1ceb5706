import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { dirname, join } from "node:path";

let root;

export const remove = (path) => rmSync(path, { recursive: true, force: true, maxRetries: 3 });

/** An empty folder that lasts until this process ends. */
export function temporaryFolder() {
  if (!root) {
    root = mkdtempSync(join(tmpdir(), "planbound-bench-"));
    process.on("exit", () => remove(root));
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => process.exit(128 + constants.signals[name]));
  }
  return mkdtempSync(join(root, "t"));
}

export function writeFiles(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}
