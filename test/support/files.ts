import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { removeAll } from "../../src/workspace/files.ts";

/** A folder that is removed when the test ends. */
export function tempFolder() {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "planbound-test-")));
  onTestFinished(() => removeAll(dir));
  return dir;
}

/** A file is its text or bytes, { link }, { executable }, or null for none. Text that starts with "#!" is executable. */
export function writeFiles(dir, files) {
  for (const [path, file] of Object.entries(files)) {
    const target = join(dir, path);
    if (file === null) {
      removeAll(target);
      continue;
    }
    fs.mkdirSync(dirname(target), { recursive: true });
    if (typeof file.link === "string") {
      fs.symlinkSync(file.link, target);
      continue;
    }
    const isExecutable = file.executable !== undefined || String(file).startsWith("#!");
    fs.writeFileSync(target, file.executable ?? file, isExecutable ? { mode: 0o755 } : {});
  }
}
