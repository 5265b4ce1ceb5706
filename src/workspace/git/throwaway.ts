import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync } from "node:zlib";
import { type HashName, hashNameOf } from "../../objects/store.ts";
import type { Repository } from "./repository.ts";
import { copyIndex } from "./snapshot.ts";

const SIGNATURE = "Planbound <planbound@localhost> 946684800 +0000";

const CONFIG = {
  sha1: "[core]\n\trepositoryformatversion = 0\n",
  sha256: "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n",
};

/** It is written directly, which saves git processes on every job. */
export function writeGitFolder(folder: string, hash: HashName, files: Record<string, string | Buffer>): void {
  for (const [path, content] of Object.entries({ ...files, config: CONFIG[hash] + (files.config ?? "") })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  mkdirSync(join(folder, "refs"));
}

/**
 * Makes a git folder for commands to use and spoil, with a tree as its only commit. It borrows the user's objects, but
 * has none of their refs or remotes.
 */
export function writeThrowawayGitFolder({ commonDir }: Repository, dotGit: string, tree: string, index: string): void {
  const hash = hashNameOf(tree);
  const body = `tree ${tree}\nauthor ${SIGNATURE}\ncommitter ${SIGNATURE}\n\nPlanbound\n`;
  const commit = `commit ${body.length}\0${body}`;
  const id = createHash(hash).update(commit).digest("hex");
  writeGitFolder(dotGit, hash, {
    HEAD: `${id}\n`,
    "objects/info/alternates": `${join(commonDir, "objects")}\n`,
    [`objects/${id.slice(0, 2)}/${id.slice(2)}`]: deflateSync(commit),
  });
  copyIndex(index, join(dotGit, "index"));
}
