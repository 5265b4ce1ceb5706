import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { tryLock } from "../../process/lock.ts";
import { isWithin } from "../../process/paths.ts";
import { messageOf, Refusal } from "../../refusal.ts";
import { nameOf } from "../../review/paths.ts";
import { removeAll } from "../files.ts";
import type { Git } from "./git.ts";
import { type Listing, versionsIn } from "./listing.ts";
import { gitInFolder, type Repository } from "./repository.ts";
import { sweep } from "./sweep.ts";
import { writeThrowawayGitFolder } from "./throwaway.ts";

/** The folder that holds a checkout's slots. It is private, as they are copies of the user's code. */
export function openPool({ root, gitDir }: Repository, cacheDir: string): string {
  const pool = join(cacheDir, createHash("sha1").update(gitDir).digest("hex").slice(0, 16));
  const nextStep = "Set XDG_CACHE_HOME to a writable folder outside the project.";
  let existing = pool;
  while (!existsSync(existing)) existing = dirname(existing);
  if (isWithin(realpathSync(existing), root)) {
    throw new Refusal(`The cache ${cacheDir} is inside the project, where tests could import your files. ${nextStep}`);
  }
  try {
    mkdirSync(pool, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Refusal(`Cannot make the cache ${cacheDir} (${messageOf(error)}). ${nextStep}`);
  }
  return pool;
}

export const indexIn = (home: string) => join(home, "index");

/**
 * A scratch checkout, leased from a pool. It lives outside the project, where no test runner or import can confuse the
 * two, and its own ".git" is a throwaway, so git commands run in it cannot reach the user's branches.
 */
export class Slot {
  readonly dir: string;
  /** Git as Planbound runs it here, with an index that commands never see. */
  readonly git: Git;
  /** Beside the checkout, for the caches of its sandbox. */
  readonly sandboxDir: string;
  readonly release: () => void;
  readonly #repository: Repository;
  /** Holds the checkout, its index and the notes. */
  readonly #home: string;
  readonly #index: string;

  static async lease(repository: Repository, pool: string): Promise<Slot> {
    for (let number = 1; ; number++) {
      const release = tryLock(join(pool, `${number}.lock`));
      if (!release) continue;
      const home = join(pool, String(number));
      // Some tools take the project's name from its folder.
      const dir = join(home, "checkout", basename(repository.root));
      const git = await gitInFolder(repository, dir, indexIn(home)).catch((error) => {
        release();
        throw error;
      });
      return new Slot(repository, home, { dir, git, release });
    }
  }

  private constructor(repository: Repository, home: string, leased: Pick<Slot, "dir" | "git" | "release">) {
    this.dir = leased.dir;
    this.git = leased.git;
    this.release = leased.release;
    this.sandboxDir = join(home, "sandbox");
    this.#repository = repository;
    this.#home = home;
    this.#index = indexIn(home);
  }

  /** Makes the checkout hold exactly a tree, and the `kept` folders. */
  async reset(listing: Listing, kept: readonly string[]): Promise<void> {
    this.#reclaimFolder();
    sweep(this.dir, listing.entries, kept);
    // Git does not write an unchanged file again when only its line-ending rule has changed.
    const attributes = versionsIn(listing, (path) => nameOf(path) === ".gitattributes");
    if (attributes !== this.readNote("attributes")) {
      this.#forgetIndex();
      this.writeNote("attributes", attributes);
    }
    try {
      await this.restore(listing.tree);
    } catch {
      // A killed run can leave the index locked or cut short.
      this.#forgetIndex();
      await this.restore(listing.tree);
    }
    writeThrowawayGitFolder(this.#repository, join(this.dir, ".git"), listing.tree, this.#index);
  }

  /** Undoes changes to the files of a tree, and leaves all others alone. */
  async restore(tree: string): Promise<void> {
    await this.git.bytes(["read-tree", "--reset", "-u", tree]);
  }

  /** A value that an earlier holder of the slot left. Null if there is none, or its writing was cut short. */
  readNote<Note>(name: string): Note | null {
    try {
      return JSON.parse(readFileSync(join(this.#home, `${name}.json`), "utf8"));
    } catch {
      return null;
    }
  }

  writeNote(name: string, note: unknown): void {
    writeFileSync(join(this.#home, `${name}.json`), JSON.stringify(note));
  }

  /** A command may have removed its folder, put a link in its place, or left files beside it that tools look up to. */
  #reclaimFolder(): void {
    const holder = dirname(this.dir);
    mkdirSync(holder, { recursive: true });
    sweep(holder, new Map(), [basename(this.dir)]);
    mkdirSync(this.dir, { recursive: true });
  }

  /** Without an index, git writes every file afresh. */
  #forgetIndex(): void {
    removeAll(this.#index);
    removeAll(`${this.#index}.lock`);
  }
}
