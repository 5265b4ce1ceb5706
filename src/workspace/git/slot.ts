import { createHash } from "node:crypto";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { hashNameOf } from "../../objects/store.ts";
import { MODE } from "../../review/paths.ts";
import { Git } from "./git.ts";
import { tryLock } from "./lock.ts";
import { type Repository, scratchCommit } from "./repository.ts";
import { copyIndex } from "./snapshot.ts";

/**
 * A scratch checkout, leased from a repository's pool. It lives outside the project, where no test runner or import
 * can confuse the two, and its own ".git" is a throwaway, so git commands run in it cannot reach the user's branches.
 */
export class Slot {
  /** Holds the checkout and what is known about it. */
  readonly home: string;
  readonly dir: string;
  /** Git as Planbound runs it here: on the user's objects and settings, with an index that commands never see. */
  readonly git: Git;
  readonly release: () => void;
  readonly #repository: Repository;
  readonly #index: string;

  static async lease(repository: Repository, cacheDir: string): Promise<Slot> {
    const pool = join(cacheDir, createHash("sha1").update(repository.gitDir).digest("hex").slice(0, 16));
    for (let number = 1; ; number++) {
      const release = await tryLock(join(pool, `${number}.lock`));
      if (release) return new Slot(repository, join(pool, String(number)), release);
    }
  }

  private constructor(repository: Repository, home: string, release: () => void) {
    this.home = home;
    // Some tools take the project's name from its folder.
    this.dir = join(home, "checkout", basename(repository.root));
    this.release = release;
    this.#repository = repository;
    this.#index = join(home, "index");
    const settings = [
      "core.sparseCheckout=false",
      "index.sparse=false",
      "core.trustctime=true",
      "core.checkStat=default",
    ];
    const leading = [
      `--git-dir=${repository.gitDir}`,
      `--work-tree=${this.dir}`,
      ...settings.flatMap((s) => ["-c", s]),
    ];
    this.git = new Git(this.dir, leading, { GIT_INDEX_FILE: this.#index });
  }

  /** Makes the checkout hold exactly a tree, and the `kept` folders. */
  async reset(tree: string, kept: readonly string[]): Promise<void> {
    try {
      await this.#reset(tree, kept);
    } catch {
      // A killed run or a command can leave anything behind, a locked index included. Nothing here is worth saving.
      rmSync(this.home, { recursive: true, force: true });
      await this.#reset(tree, kept);
    }
  }

  /** Undoes changes to the files of a tree, and leaves all others alone. */
  async restore(tree: string): Promise<void> {
    await this.git.bytes(["read-tree", "--reset", "-u", tree]);
  }

  async #reset(tree: string, kept: readonly string[]): Promise<void> {
    rmSync(join(this.dir, ".git"), { recursive: true, force: true });
    mkdirSync(this.dir, { recursive: true });
    const [commit] = await Promise.all([scratchCommit(this.#repository, tree), this.restore(tree)]);
    const exceptions = kept.flatMap((folder) => ["-e", `/${folder.replace(/[\\*?[]/g, "\\$&")}`]);
    await Promise.all([this.git.bytes(["clean", "-ffdxq", ...exceptions]), this.#emptySubmodules()]);
    await this.#makeThrowawayGitFolder(commit);
  }

  /** Cleaning does not look inside them. */
  async #emptySubmodules(): Promise<void> {
    if (!existsSync(join(this.dir, ".gitmodules"))) return;
    for (const line of await this.git.fields(["ls-files", "-s", "-z"])) {
      if (!line.startsWith(MODE.submodule)) continue;
      const folder = join(this.dir, line.slice(line.indexOf("\t") + 1));
      rmSync(folder, { recursive: true, force: true });
      mkdirSync(folder);
    }
  }

  async #makeThrowawayGitFolder(commit: string): Promise<void> {
    const { commonDir } = this.#repository;
    const dotGit = join(this.dir, ".git");
    await new Git(this.dir).bytes(["init", "-q", "--template=", `--object-format=${hashNameOf(commit)}`]);
    writeFileSync(join(dotGit, "objects", "info", "alternates"), `${join(commonDir, "objects")}\n`);
    writeFileSync(join(dotGit, "HEAD"), `${commit}\n`);
    copyIndex(this.#index, join(dotGit, "index"));
  }
}
