import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Workspace } from "../types.ts";

const defaultCacheDir = () => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "planbound");

/** The git repository that holds `dir`. Its scratch checkouts are pooled in `cacheDir`. */
export const gitWorkspace = (dir: string, { cacheDir }: { readonly cacheDir?: string } = {}): Workspace => ({
  open: async () => (await import("./session.ts")).openSession(dir, resolve(cacheDir ?? defaultCacheDir())),
});
