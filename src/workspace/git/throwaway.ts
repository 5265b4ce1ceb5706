import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { hashNameOf } from "../../objects/store.ts";
import type { Repository } from "./repository.ts";
import { copyIndex } from "./snapshot.ts";

const SIGNATURE = "Planbound <planbound@localhost> 946684800 +0000";

const CONFIG = {
  sha1: "[core]\n\trepositoryformatversion = 0\n",
  sha256: "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n",
};

/**
 * Makes a git folder for commands to use and spoil, with a tree as its only commit. It borrows the user's objects, but
 * has none of their refs or remotes. It is written directly, which saves two git processes on every job.
 */
export function writeThrowawayGitFolder({ commonDir }: Repository, dotGit: string, tree: string, index: string): void {
  const hash = hashNameOf(tree);
  const body = `tree ${tree}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nPlanbound\n`;
  const commit = `commit ${body.length}\0${body}`;
  const id = createHash(hash).update(commit).digest("hex");
  const files = {
    HEAD: `${id}\n`,
    config: CONFIG[hash],
    "objects/info/alternates": `${join(commonDir, "objects")}\n`,
    [`objects/${id.slice(0, 2)}/${id.slice(2)}`]: deflateSync(commit),
  };
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dotGit, path)), { recursive: true });
    writeFileSync(join(dotGit, path), content);
  }
  mkdirSync(join(dotGit, "refs"));
  copyIndex(index, join(dotGit, "index"));
}
