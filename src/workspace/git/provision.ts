import { statBeneath } from "../files.ts";
import type { CommandResult } from "../types.ts";
import { copyInto } from "./copies.ts";
import { copyInstalled, discardCaches, fingerprint, hasRoomFor, installedFolders } from "./dependencies.ts";
import { describeInstall } from "./install.ts";
import type { Listing } from "./listing.ts";
import type { Repository } from "./repository.ts";
import type { Slot } from "./slot.ts";

/** Folders of installed packages, and text that tells where their contents come from. */
interface Packages {
  readonly origin: string;
  readonly folders: readonly string[];
  /** The setup made them, and they are no copy of the user's. */
  readonly isInstall?: boolean;
}

/** The note that a slot keeps on its packages, with their fingerprint from before any job could touch them. */
interface Stamp extends Packages {
  readonly fingerprint: string;
}

interface Setup {
  readonly command: string | null;
  /** The user's ignored files that must be there first. */
  readonly copies: readonly string[];
  run(command: string): Promise<CommandResult>;
}

const STAMP = "packages";

/** Readies one slot for one job after another. Packages are slow to get, so they stay for as long as they are right. */
export class Provisioner {
  readonly #repository: Repository;
  readonly #slot: Slot;
  /** The user's packages as last seen. A session looks through the same folders only once. */
  #seen: Packages | undefined;

  constructor(repository: Repository, slot: Slot) {
    this.#repository = repository;
    this.#slot = slot;
  }

  /** Makes the slot a clean checkout of a tree, set up. Resolves to the setup's result if that failed. */
  async provide(
    listing: Listing,
    { command: setup, copies, run: runSetup }: Setup,
    signal: AbortSignal,
  ): Promise<CommandResult | null> {
    const copy = () => copyInto(this.#slot.dir, listing, this.#repository.root, copies);
    const install = await describeInstall(this.#repository.git, setup, listing);
    if (install !== null && (await this.#resetKeeping(install, listing))) {
      copy();
      return null;
    }

    await this.#resetAsUser(listing, signal);
    copy();
    if (setup === null) return null;

    const result = await runSetup(setup);
    // What is tested must be what is delivered, whatever the setup did to it.
    await this.#slot.restore(listing.tree);
    if (result.exitCode !== 0) return result;
    if (install !== null) await this.#stampInstall(install, listing, copies);
    return null;
  }

  /** A reader runs nothing, so an earlier install will do, and is then still there for the next test. */
  async provideToRead(listing: Listing, copies: readonly string[], signal: AbortSignal): Promise<void> {
    const stamp = this.#slot.readNote<Stamp>(STAMP);
    const isKept = stamp?.isInstall && (await this.#resetKeeping(stamp.origin, listing));
    if (!isKept) await this.#resetAsUser(listing, signal);
    copyInto(this.#slot.dir, listing, this.#repository.root, copies);
  }

  async #resetAsUser(listing: Listing, signal: AbortSignal): Promise<void> {
    const packages = this.#usersPackages(listing);
    if (!(await this.#resetKeeping(packages.origin, listing))) await this.#resetCopying(packages, listing, signal);
  }

  #usersPackages(listing: Listing): Packages {
    const { root } = this.#repository;
    const folders = installedFolders(root, listing);
    if (this.#seen?.folders.join("\0") === folders.join("\0")) return this.#seen;
    this.#seen = { origin: `a copy of ${fingerprint(root, folders)}`, folders };
    return this.#seen;
  }

  /** Resets the slot around its packages, if they are from this origin and untouched. Resolves to whether it did. */
  async #resetKeeping(origin: string, listing: Listing): Promise<boolean> {
    const { dir } = this.#slot;
    const stamp = this.#slot.readNote<Stamp>(STAMP);
    if (stamp?.origin !== origin || !stamp.folders.every((folder) => hasRoomFor(listing, folder))) return false;
    await this.#slot.reset(listing, stamp.folders);
    const arePresent = stamp.folders.every((folder) => statBeneath(dir, folder));
    if (!arePresent || fingerprint(dir, stamp.folders) !== stamp.fingerprint) return false;
    discardCaches(dir, stamp.folders);
    return true;
  }

  async #resetCopying(packages: Packages, listing: Listing, signal: AbortSignal): Promise<void> {
    await this.#slot.reset(listing, []);
    for (const folder of packages.folders) {
      signal.throwIfAborted();
      await copyInstalled(this.#repository.root, this.#slot.dir, folder);
    }
    discardCaches(this.#slot.dir, packages.folders);
    this.#stamp(packages);
  }

  /** A reset would lose anything but packages, so an install that left more, such as a build, must run every time. */
  async #stampInstall(origin: string, listing: Listing, copies: readonly string[]): Promise<void> {
    const folders = installedFolders(this.#slot.dir, listing);
    const leftovers = await this.#slot.git.fields(["ls-files", "--others", "--directory", "-z"]);
    const expected = new Set([...folders.map((folder) => `${folder}/`), ...copies]);
    if (leftovers.every((path) => expected.has(path))) this.#stamp({ origin, folders, isInstall: true });
  }

  #stamp(packages: Packages): void {
    const stamp: Stamp = { ...packages, fingerprint: fingerprint(this.#slot.dir, packages.folders) };
    this.#slot.writeNote(STAMP, stamp);
  }
}
