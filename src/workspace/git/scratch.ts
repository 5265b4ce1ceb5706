import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives `work` an empty folder that git ignores, since the folder for temporary files may lie within the project. */
export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "planbound-"));
  try {
    writeFileSync(join(folder, ".gitignore"), "*\n");
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
