import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Workspace } from "../types.ts";

function defaultCacheDir(): string {
  // The XDG specification has a relative path ignored.
  const { XDG_CACHE_HOME: cacheHome = "" } = process.env;
  return join(isAbsolute(cacheHome) ? cacheHome : join(homedir(), ".cache"), "planbound");
}

export const cacheDirOf = (given: string | undefined) => resolve(given ?? defaultCacheDir());

/** The git repository that holds `dir`. Its scratch checkouts are pooled in `cacheDir`. */
export const gitWorkspace = (dir: string, { cacheDir }: { readonly cacheDir?: string } = {}): Workspace => ({
  open: async () => (await import("./session.ts")).openSession(dir, cacheDirOf(cacheDir)),
});
