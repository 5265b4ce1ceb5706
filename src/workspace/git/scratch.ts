import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives `work` an empty folder that git ignores, since the folder for temporary files may lie within the project. */
export async function inScratchFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  using folder = mkdtempDisposableSync(join(tmpdir(), "planbound-"));
  writeFileSync(join(folder.path, ".gitignore"), "*\n");
  return await work(folder.path);
}
