import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { remove, temporaryFolder } from "./folders.js";
import { options } from "./options.js";
import { benchPath, execute, flushDisks } from "./programs.js";

/**
 * The folder that the builder of this name in fixtures.js has filled. A process of its own does that, which keeps the
 * work out of profiles and peak memory. With `--keep` it is done once for all measurements.
 */
export function fixture(name, settings, { endsBy } = {}) {
  const shelf = options.keep ? resolve(options.keep) : temporaryFolder();
  const dir = join(shelf, [name, ...Object.entries(settings).flat()].join("-"));
  const mark = `${dir}.built`;
  if (!existsSync(mark)) {
    remove(dir);
    mkdirSync(dir, { recursive: true });
    const flags = options.smoke ? ["--smoke"] : [];
    execute(process.execPath, [benchPath("fixtures.js"), name, dir, JSON.stringify(settings), ...flags], { endsBy });
    writeFileSync(mark, "");
    if (!options.smoke) flushDisks();
  }
  return dir;
}
